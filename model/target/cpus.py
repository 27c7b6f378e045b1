"""Occupancy steps and register budgets of every GCN CPU that the embedded LLVM knows.

Follows `GCNSubtarget`, and the `IsaInfo` functions of `AMDGPUBaseInfo.cpp`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from .tables import tables

Steps = tuple[tuple[int, int], ...]
"""Ascending pairs: the most registers that reach an occupancy, and that occupancy."""


def occupancy_at(steps: Steps, registers: int) -> int:
    return next((waves for most, waves in steps if registers <= most), steps[-1][1])


@dataclass(frozen=True, slots=True)
class Capacity:
    """What a compute unit shares out. The first three go by occupancy, from 1."""

    sgpr_allocations: tuple[int, ...]
    """Unlike the budgets, these count the special registers that a wave cannot address."""
    least_sgprs: tuple[int, ...]
    least_vgprs: tuple[int, ...]
    addressable_vgprs: int
    lds_bytes: int
    lds_granule: int
    execution_units: int
    workgroups: tuple[int, ...]
    """How many fit if each has 1, 2, 3 and so on waves."""


@dataclass(frozen=True, slots=True)
class Cpu:
    name: str
    wave_size: int
    has_trap_handler: bool
    features: frozenset[str]
    arch_vgprs: int
    vgpr_steps: Steps
    sgpr_steps: Steps
    vgpr_budgets: tuple[int, ...]
    """The VGPRs that a wave may use at an occupancy of 1, 2, 3 and so on."""
    sgpr_budgets: tuple[int, ...]
    capacity: Capacity

    @property
    def max_waves(self) -> int:
        return len(self.vgpr_budgets)

    @property
    def has_agprs(self) -> bool:
        return "mai-insts" in self.features

    @property
    def unified_vgprs(self) -> bool:
        """Whether VGPRs and AGPRs share one file."""
        return "gfx90a-insts" in self.features

    @property
    def aligns_vgprs(self) -> bool:
        """Whether a wide vector register must start at an even number."""
        return "vgpr-align2" in self.features

    def vector_registers(self, arch_vgprs: int, agprs: int) -> int:
        """The count that decides occupancy."""
        if self.unified_vgprs and agprs:
            return (arch_vgprs + 3 & ~3) + agprs
        return max(arch_vgprs, agprs)

    def occupancy(self, sgprs: int, arch_vgprs: int, agprs: int = 0) -> int:
        return min(
            occupancy_at(self.sgpr_steps, sgprs),
            occupancy_at(self.vgpr_steps, self.vector_registers(arch_vgprs, agprs)),
        )


def cpu_names() -> Iterable[str]:
    return tables()["cpus"].keys()


@cache
def find_cpu(name: str, wave_size: int | None = None, trap_handler: bool = True) -> Cpu | None:
    """None for a CPU of a newer LLVM, or a wave size that the CPU lacks."""
    for row in tables()["cpus"].get(name, ()):
        if wave_size in (None, row["wave_size"]) and row["trap_handler"] == trap_handler:
            capacity: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value
                for key, value in row["capacity"].items()
            }
            return Cpu(
                name,
                row["wave_size"],
                trap_handler,
                frozenset(row["features"]),
                row["arch_vgprs"],
                tuple(map(tuple, row["vgpr_steps"])),
                tuple(map(tuple, row["sgpr_steps"])),
                tuple(row["vgpr_budgets"]),
                tuple(row["sgpr_budgets"]),
                Capacity(**capacity),
            )
    return None
