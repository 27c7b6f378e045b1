"""The attributes that limit a function's waves and registers, and the registers that they leave."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..model.target import Cpu
from .building.builder import Builder
from .options import Feature

_WORKGROUP_SIZES = ((1, 256), (64, 64), (1, 256), (512, 512), (1, 1024))
_REQUESTS = ((32, 64, 100, 128), (48, 64, 96), (0, 32, 128))
"""For VGPRs, SGPRs and AGPRs."""


class Budget(NamedTuple):
    sgprs: int
    vgprs: int
    agprs: int


@dataclass(slots=True)
class Limits:
    workgroup_size: tuple[int, int]
    waves: tuple[int, int] | None
    vgprs: int | None = None
    sgprs: int | None = None
    agprs: int | None = None

    def attributes(self) -> str:
        values = {
            "flat-work-group-size": "{},{}".format(*self.workgroup_size),
            "waves-per-eu": self.waves and "{},{}".format(*self.waves),
            "num-vgpr": self.vgprs,
            "num-sgpr": self.sgprs,
            "agpr-alloc": self.agprs,
        }
        return " ".join(f'"amdgpu-{name}"="{v}"' for name, v in values.items() if v is not None)

    def leaving(self, cpu: Cpu, vgprs: int, agprs: int) -> "Limits":
        """Without any request that leaves fewer registers: no spill can make up for that."""
        for limits in (self, replace(self, agprs=None), replace(self, vgprs=None)):
            budget = budget_of(cpu, limits)
            if budget.vgprs >= vgprs and budget.agprs >= agprs:
                return limits
        return replace(self, vgprs=None, agprs=None)


def draw_limits(b: Builder) -> Limits:
    choices, waves = b.choices, None
    size = choices.pick(_WORKGROUP_SIZES[:3] if b.options.spills else _WORKGROUP_SIZES)
    if choices.percent(30):
        least = 1 if b.options.spills else choices.pick((1, 1, 2, 4))
        waves = least, choices.between(least, b.cpu.max_waves)
    requests: list[int | None] = []
    for values in _REQUESTS if Feature.REGISTER_LIMITS in b.features else ():
        value = choices.pick(values)
        requests.append(value if choices.percent(50) else None)
    return Limits(size, waves, *requests)


def budget_of(cpu: Cpu, limits: Limits) -> Budget:
    """Never more than LLVM gives, for the limits that are drawn.

    The modelled scheduler knows this exactly, but Atheris must be the first to import it.
    """
    capacity = cpu.capacity
    needed = math.ceil(limits.workgroup_size[1] / (cpu.wave_size * capacity.execution_units))
    waves = limits.waves
    least, most = waves if waves and waves[0] >= needed else (needed, cpu.max_waves)
    sgprs = capacity.sgpr_allocations[least - 1]
    if limits.sgprs and limits.sgprs >= capacity.least_sgprs[most - 1]:
        sgprs = min(sgprs, limits.sgprs)
    # VCC, and before gfx10 the XNACK mask and the flat scratch address, lie at the end.
    sgprs = min(sgprs - (2 if "gfx10-insts" in cpu.features else 6), cpu.sgpr_budgets[least - 1])
    vgprs = cpu.vgpr_budgets[least - 1]
    if limits.vgprs:
        asked = limits.vgprs * (2 if cpu.unified_vgprs else 1)
        vgprs = min(vgprs, max(asked, capacity.least_vgprs[most - 1]))
    if not cpu.unified_vgprs:
        return Budget(sgprs, vgprs, vgprs * cpu.has_agprs)
    agprs = vgprs // 2 if limits.agprs is None else min(limits.agprs, vgprs)
    arch_vgprs = min(vgprs - agprs, cpu.arch_vgprs)
    return Budget(sgprs, arch_vgprs, vgprs - arch_vgprs)
