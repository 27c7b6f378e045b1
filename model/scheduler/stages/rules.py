"""What a stage decides after it has scheduled a region. All of it is plain arithmetic.

Follows each stage's `shouldRevertScheduling`, and for the limits `GCNSchedStrategy::initialize`.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..picking.tracker import Limits
from ..registers.budgets import Budgets, vgpr_granule
from ..registers.pressure import RegisterPressure
from ..registers.targets import is_lower

ERROR_MARGIN = 3
HIGH_PRESSURE_MARGIN = ERROR_MARGIN + 7
_MEMORY_BOUND_WAVES = 4


class Verdict(NamedTuple):
    reverts: bool
    reason: str


def pick_limits(
    budgets: Budgets, waves: int, margin: int, is_known_to_spill: bool, vgpr_percent: int = 0
) -> Limits:
    cpu = budgets.cpu
    sgprs, vgprs = cpu.sgpr_budgets[waves - 1], cpu.vgpr_budgets[waves - 1]
    if is_known_to_spill:
        granule = vgpr_granule(cpu)
        vgprs = max(cpu.capacity.addressable_vgprs // waves // granule, 1) * granule

    def for_vgprs(count: int) -> int:
        return (vgpr_percent * count + 99) // 100 if vgpr_percent else max(count - margin, 0)

    return Limits(
        max(min(sgprs, budgets.allocatable_sgprs) - margin, 0),
        for_vgprs(min(vgprs, budgets.allocatable_vgprs)),
        max(budgets.allocatable_sgprs - margin, 0),
        for_vgprs(budgets.allocatable_vgprs),
    )


def least_allowed_occupancy(occupancy: int, tolerates_low_occupancy: bool) -> int:
    return min(occupancy, _MEMORY_BOUND_WAVES) if tolerates_low_occupancy else occupancy


def lowered_occupancy(minimum: int, waves_before: int, waves_after: int, least_allowed: int) -> int:
    """The better of the two orders counts, unless the function accepts the new one's loss."""
    if least_allowed <= waves_after < min(waves_before, minimum):
        return waves_after
    return min(minimum, max(waves_before, waves_after))


@dataclass(frozen=True, slots=True)
class Change:
    """A new order whose pressure is beyond the critical limits."""

    budgets: Budgets
    before: RegisterPressure
    after: RegisterPressure
    waves_before: int
    waves_after: int
    """Capped by the target and by the workgroup size, like `waves_before`."""
    minimum_occupancy: int
    """Already lowered for this region."""
    is_excess: bool

    @property
    def loses_occupancy(self) -> bool:
        return self.waves_after < self.minimum_occupancy

    @property
    def may_spill(self) -> bool:
        return (
            self.waves_after <= self.budgets.least_waves
            and self.is_excess
            and not is_lower(self.after, self.before, self.budgets)
        )


def revert_on_spills(change: Change) -> Verdict:
    if change.may_spill:
        return Verdict(True, "the new order spills no less")
    return Verdict(False, "the new order adds no spills")


def revert_on_lost_occupancy(change: Change) -> Verdict:
    if change.loses_occupancy:
        return Verdict(True, f"the new order lowers the occupancy to {change.waves_after}")
    return Verdict(False, f"the new order allows an occupancy of {change.waves_after}")


def revert_on_either(change: Change) -> Verdict:
    if change.after == change.before:
        return Verdict(False, "the pressure is unchanged")
    if change.may_spill and not change.loses_occupancy:
        return revert_on_spills(change)
    return revert_on_lost_occupancy(change)


def revert_unless_profitable(change: Change, profit: int) -> Verdict:
    """Giving up the clusters must gain more in occupancy than it loses in stalls."""
    if change.loses_occupancy:
        return revert_on_lost_occupancy(change)
    gains_occupancy = change.waves_after > change.before.occupancy(change.budgets.cpu)
    if change.may_spill and not gains_occupancy:
        return revert_on_spills(change)
    if change.is_excess:
        return Verdict(False, "the region spills, so its stalls are not weighed")
    return Verdict(profit < 100, f"the profit is {profit}, and 100 breaks even")


def stall_metric(stalled_cycles: int, length: int) -> int:
    return max(100 * stalled_cycles // length, 1)


def profit(waves_before: int, waves_after: int, old_metric: int, new_metric: int, bias: int) -> int:
    return 100 * waves_after // waves_before * (100 * (old_metric + bias)) // new_metric // 100
