"""What decides the cases and the findings of a campaign."""

import math
from dataclasses import dataclass

from ...generators import CPUS, CaseSource, campaign_configs
from ...model import Config, InputError
from ..inputs import run_line
from ..llvm import Limits, Llvm

# Measured: a deep batch costs about this many times what the checks on every case cost.
_DEEP_COST = 7


@dataclass(frozen=True, slots=True)
class Settings:
    seed: int | None = None
    """None takes the seed of the campaign that is resumed, or else a random one."""
    llvm: str = "embedded"
    cpu: str | None = None
    flags: tuple[str, ...] | None = None
    deep: float = 0.3
    properties: tuple[str, ...] = ()
    limits: Limits = Limits()  # noqa: RUF009 - it is frozen
    against: str | None = None
    """A scheduler that must agree on every case."""

    def is_deep(self, batch: int) -> bool:
        """By number and not by the clock, so that a seed gives the same findings on any machine."""
        rate = 1.0 if self.deep == 1 else min(1.0, self.deep / (1 - self.deep) / _DEEP_COST)
        return math.ceil((batch + 1) * rate) > math.ceil(batch * rate)


def case_source(
    seed: int, cpu: str | None, flags: tuple[str, ...] | None, *llvms: Llvm
) -> CaseSource:
    """What the user names, the LLVMs must have. Of the rest, we use what they all have."""
    if cpu is not None and cpu not in CPUS:
        raise InputError(f"the generator does not cover {cpu}: choose from {', '.join(CPUS)}")

    def is_accepted(config: Config) -> bool:
        return all(llvm.accepts(config) for llvm in llvms)

    cpus = [cpu] if cpu else [name for name in CPUS if is_accepted(Config(name))]
    for llvm in llvms:
        llvm.require(Config(cpus[0] if cpus else CPUS[0], flags or ()))
    if flags is not None:
        return CaseSource(seed, [Config(name, flags) for name in cpus])
    configs = [config for name in cpus for config in campaign_configs(name)]
    return CaseSource(seed, [c for c in configs if is_accepted(Config(cpus[0], c.flags))])


def case_text(source: CaseSource, index: int) -> str:
    return run_line(source.config(index)) + str(source.case(index))
