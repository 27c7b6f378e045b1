"""Judges a pressure against limits, and against another pressure. All of it is plain arithmetic.

Follows `GCNRPTarget` and `GCNRegPressure::less` in `GCNRegPressure.cpp`.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ...target import Cpu, occupancy_at
from .budgets import Budgets, divide_up
from .pressure import RegisterPressure


class Excess(NamedTuple):
    """Registers beyond each limit. The vector counts include the VGPRs that spilled SGPRs take."""

    sgprs: int
    unified: int
    arch_vgprs: int
    agprs: int

    @property
    def vectors(self) -> int:
        return self.unified + self.arch_vgprs + self.agprs


@dataclass(frozen=True, slots=True)
class PressureTarget:
    """LLVM's GCNRPTarget."""

    cpu: Cpu
    sgprs: int
    vgprs: int
    """With the AGPRs, where they share a file."""

    @classmethod
    def without_spills(cls, budgets: Budgets) -> "PressureTarget":
        return cls(budgets.cpu, budgets.cautious_sgprs, budgets.vgprs)

    @classmethod
    def for_occupancy(cls, cpu: Cpu, waves: int) -> "PressureTarget":
        sgprs = min(cpu.capacity.sgpr_allocations[waves - 1], cpu.sgpr_budgets[0])
        return cls(cpu, sgprs, cpu.vgpr_budgets[waves - 1])

    def is_met(self, pressure: RegisterPressure) -> bool:
        return (
            pressure.sgprs <= self.sgprs
            and max(pressure.arch_vgprs, pressure.agprs) <= min(self.cpu.arch_vgprs, self.vgprs)
            and pressure.vector_registers(self.cpu) <= self.vgprs
        )

    def excess(self, pressure: RegisterPressure) -> Excess:
        cpu = self.cpu
        sgprs = max(pressure.sgprs - self.sgprs, 0)
        holding_sgprs = divide_up(sgprs, cpu.wave_size)
        per_bank = cpu.arch_vgprs if cpu.unified_vgprs else self.vgprs
        return Excess(
            sgprs,
            max(pressure.vector_registers(cpu) + holding_sgprs - self.vgprs, 0),
            max(pressure.arch_vgprs + holding_sgprs - per_bank, 0),
            max(pressure.agprs - per_bank, 0),
        )

    def benefit(self, pressure: RegisterPressure, saving: RegisterPressure) -> int:
        """How many of the saved registers were in excess."""
        excess = self.excess(pressure)
        vectors = min(excess.arch_vgprs, saving.arch_vgprs) + min(excess.agprs, saving.agprs)
        if self.cpu.unified_vgprs:
            vectors += min(excess.unified, saving.arch_vgprs + saving.agprs - vectors)
        return min(excess.sgprs, saving.sgprs) + vectors


def exceeds_budgets(pressure: RegisterPressure, budgets: Budgets) -> bool:
    return not PressureTarget(budgets.cpu, budgets.sgprs, budgets.vgprs).is_met(pressure)


def is_lower(one: RegisterPressure, other: RegisterPressure, budgets: Budgets) -> bool:
    """LLVM's GCNRegPressure::less: by occupancy, then spills, then wide registers, then count."""
    cpu = budgets.cpu
    if one.occupancy(cpu) != other.occupancy(cpu):
        return one.occupancy(cpu) > other.occupancy(cpu)
    target = PressureTarget.without_spills(budgets)
    mine, theirs = target.excess(one), target.excess(other)
    if mine.vectors != theirs.vectors:
        return mine.vectors < theirs.vectors
    if mine.sgprs != theirs.sgprs:
        # With equal vector spills, those that only hold SGPRs are the cheaper ones.
        if _true_vector_excess(one, budgets) != _true_vector_excess(other, budgets):
            return mine.sgprs > theirs.sgprs
        return mine.sgprs < theirs.sgprs

    def rank(pressure: RegisterPressure) -> tuple[int, int, int]:
        if _is_sgpr_bound(one, cpu) and _is_sgpr_bound(other, cpu):
            return pressure.sgpr_tuples, pressure.vector_tuples, pressure.sgprs
        return pressure.vector_tuples, pressure.sgpr_tuples, pressure.vector_registers(cpu)

    return rank(one) < rank(other)


def _true_vector_excess(pressure: RegisterPressure, budgets: Budgets) -> int:
    beyond_bank = max(pressure.arch_vgprs, pressure.agprs) - budgets.cpu.arch_vgprs
    return max(pressure.vector_registers(budgets.cpu) - budgets.vgprs, 0) + max(beyond_bank, 0)


def _is_sgpr_bound(pressure: RegisterPressure, cpu: Cpu) -> bool:
    by_vectors = occupancy_at(cpu.vgpr_steps, pressure.vector_registers(cpu))
    return occupancy_at(cpu.sgpr_steps, pressure.sgprs) < by_vectors
