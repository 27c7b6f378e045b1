"""What moving MFMAs to AGPRs saves in spills and costs in copies. All of it is plain arithmetic.

Follows `RewriteMFMAFormStage::getRewriteCost` in `GCNSchedStrategy.cpp`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..registers.budgets import Budgets
from ..registers.pressure import RegisterPressure

SPILL_WEIGHT = 2
"""A store and a reload."""
_COPY_COST_RANGE = 1 << 32


class Copy(NamedTuple):
    cost: int
    frequency: int


class RegionChange(NamedTuple):
    spills_before: int
    spills_after: int
    frequency: int
    agprs_after: int


class Estimate(NamedTuple):
    """What the rewrite would do to the regions with too many arch VGPRs, and what it would add."""

    regions: Sequence[RegionChange]
    copies: Sequence[Copy]
    entry_frequency: int


def spilled_vectors(pressure: RegisterPressure, budgets: Budgets) -> int:
    arch_vgprs = max(pressure.arch_vgprs - budgets.arch_vgpr_share, 0)
    agprs = max(pressure.agprs - budgets.agpr_share, 0)
    return max(pressure.vector_registers(budgets.cpu) - budgets.vgprs, arch_vgprs + agprs)


def spill_cost(spills_before: int, spills_after: int, frequency: int, entry_frequency: int) -> int:
    """Of one region. The ratio of the frequencies is a whole number, and so is the result."""
    cost = (spills_after - spills_before) * SPILL_WEIGHT
    if frequency >= entry_frequency:
        return cost * (frequency // entry_frequency)
    ratio = entry_frequency // frequency if frequency else 1
    return cost // ratio if cost >= 0 else -(-cost // ratio)


def copy_cost(copies: Iterable[Copy], entry_frequency: int) -> int:
    """A copy in a block that is colder than the entry is free, and the sum is 32 bits wide."""
    return (
        sum(cost * (frequency // entry_frequency) for cost, frequency in copies) % _COPY_COST_RANGE
    )


def rewrite_cost(spill_costs: Iterable[int], copies: int) -> int:
    """The rewrite is done unless this is positive. Only the best region's saving counts."""
    best = 0
    for cost in spill_costs:
        if cost > 0:
            return cost
        best = min(best, cost)
    return best + copies


def price(estimate: Estimate) -> int:
    entry = estimate.entry_frequency
    spills = (
        spill_cost(r.spills_before, r.spills_after, r.frequency, entry) for r in estimate.regions
    )
    return rewrite_cost(spills, copy_cost(estimate.copies, entry))
