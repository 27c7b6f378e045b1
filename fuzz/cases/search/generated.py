"""Generated cases, for the CPUs, flags and opcodes that the LLVMs under test have."""

from dataclasses import dataclass

from ....generators import CPUS, CaseSource, campaign_configs, samples
from ....model import Config, InputError
from ...llvm import Dialect, Llvm, is_model
from .batches import Group


@dataclass(frozen=True, slots=True)
class Generated:
    source: CaseSource
    indices: range

    def groups(self) -> list[Group]:
        cases = dict(zip(self.indices, self.source.drawn(self.indices), strict=True))
        return [Group.of(cases, self.source.config(self.indices[0]))]


def case_source(
    seed: int, cpu: str | None, flags: tuple[str, ...] | None, *llvms: Llvm
) -> CaseSource:
    """What the user names, the LLVMs must have. Of the rest, we use what they all have."""
    if cpu is not None and cpu not in CPUS:
        raise InputError(f"the generator does not cover {cpu}: choose from {', '.join(CPUS)}")
    others = [llvm for llvm in llvms if not llvm.has_our_tables]
    cpus = [cpu] if cpu else [name for name in CPUS if all(o.accepts(Config(name)) for o in others)]
    for llvm in llvms if flags else others:
        llvm.require(Config(cpus[0] if cpus else CPUS[0], flags or ()))
    if flags is None:
        configs = [config for name in cpus for config in usable_configs(name, cpus[0], *llvms)]
    else:
        configs = [config for name in cpus if (config := Config(name, flags)).target({})]
    if not configs:
        raise InputError("--flags: the generator covers no CPU with these features")
    dialects = list(map(Dialect, others))
    return CaseSource(seed, configs, {name: _refused(name, dialects) for name in cpus})


def usable_configs(cpu: str, asked_for: str, *llvms: Llvm) -> list[Config]:
    """An LLVM has a flag for all CPUs or for none, so it is asked for one."""
    is_modelled = any(is_model(llvm.name) for llvm in llvms)
    return [
        config
        for config in campaign_configs(cpu)
        if not (is_modelled and config.strategy({}).startswith("iterative"))
        if all(
            llvm.has_our_tables or llvm.accepts(Config(asked_for, config.flags)) for llvm in llvms
        )
    ]


def _refused(name: str, dialects: list[Dialect]) -> frozenset[str]:
    cpu = Config(name).target({})
    assert cpu
    return frozenset[str]().union(*(d.refused(Config(name), samples(cpu)) for d in dialects))
