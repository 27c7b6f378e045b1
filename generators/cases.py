"""Numbered cases: a seed and an index give one function, whatever else is generated."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model import Config, InputError, Module
from .choices import RandomChoices
from .functions import generate_function
from .options import draw_options

BATCH_SIZE = 100
"""Cases of one batch share a CPU and flags, so that one LLVM process can take them all."""

_REWRITE = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
_TRACKERS = "-amdgpu-use-amdgpu-trackers"
_COEXEC = "-amdgpu-sched-strategy=coexec"
_FLAG_SETS: tuple[tuple[tuple[str, ...], int], ...] = (
    ((), 8),
    ((_REWRITE,), 6),
    ((_TRACKERS,), 2),
    (("-amdgpu-sched-strategy=max-ilp",), 1),
    (("-amdgpu-sched-strategy=max-memory-clause",), 1),
    ((_COEXEC,), 2),
    (("-misched=gcn-iterative-ilp",), 1),
    (("-misched=gcn-iterative-minreg",), 1),
    (("-misched=gcn-iterative-max-occupancy-experimental",), 1),
)


def campaign_configs(cpu: str) -> list[Config]:
    """The flags worth trying on a CPU, each as often as it should be drawn."""
    target = Config(cpu).target({})
    can_rewrite = target is not None and target.unified_vgprs
    return [
        Config(cpu, flags)
        for flags, weight in _FLAG_SETS
        if (_REWRITE not in flags or can_rewrite) and (_COEXEC not in flags or cpu == "gfx1250")
        for _ in range(weight)
    ]


@dataclass(frozen=True, slots=True)
class CaseSource:
    seed: int
    configs: Sequence[Config]

    def config(self, index: int) -> Config:
        return RandomChoices(f"{self.seed} batch {index // BATCH_SIZE}").pick(self.configs)

    def case(self, index: int) -> Module:
        return self.cases(range(index, index + 1))

    def cases(self, indices: range) -> Module:
        """Some cases of one batch, as one module."""
        config = self.config(indices[0])
        cpu = config.target({})
        if cpu is None:
            raise InputError(f"cannot generate cases for {config.cpu}")
        rewrites = config.rewrites_mfma and cpu.unified_vgprs
        modules = []
        for index in indices:
            choices = RandomChoices(f"{self.seed} case {index}")
            options = draw_options(choices, favour_spills=rewrites)
            modules.append(generate_function(choices, cpu, options, case_name(index)))
        ir = "".join(module.ir or "" for module in modules)
        return Module(ir, [module.functions[0] for module in modules])


def case_name(index: int) -> str:
    return f"case_{index}"
