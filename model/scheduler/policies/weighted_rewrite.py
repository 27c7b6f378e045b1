"""225372: the MFMA rewrite weighs spills above copies, and earns a credit for AGPRs.

Follows that pull request's change to `RewriteMFMAFormStage::getRewriteCost`.
"""

from typing import NamedTuple

from ..stages import rewrite
from ..stages.rewrite_costs import Estimate, copy_cost, rewrite_cost, spill_cost
from ..stages.run import Run
from .reference import Policy

_COPIES_PER_SPILL = 10
_CREDIT_PER_AGPR = 4


class Cost(NamedTuple):
    spills: int
    copies: int
    credit: int
    """Zero or less, like a saving."""

    @property
    def total(self) -> int:
        return self.spills + self.copies + self.credit


def agpr_credit(peak_agprs: int, agpr_budget: int) -> int:
    """Beyond 7/8 of the budget it does not stop growing: it vanishes."""
    return -_CREDIT_PER_AGPR * peak_agprs if peak_agprs <= agpr_budget * 7 // 8 else 0


def weighted_cost(estimate: Estimate, agpr_budget: int) -> Cost:
    entry = estimate.entry_frequency
    by_region = [
        spill_cost(_COPIES_PER_SPILL * before, _COPIES_PER_SPILL * after, frequency, entry)
        for before, after, frequency, _ in estimate.regions
    ]
    spills = rewrite_cost(by_region, 0)
    if spills > 0:
        # More spills in any region reject the rewrite before the credit is looked at.
        return Cost(spills, 0, 0)
    peak_agprs = max(region.agprs_after for region in estimate.regions)
    return Cost(spills, copy_cost(estimate.copies, entry), agpr_credit(peak_agprs, agpr_budget))


class WeightedRewrite(Policy):
    def rewrite_mfmas(self, run: Run) -> None:
        def price(estimate: Estimate) -> int:
            cost = weighted_cost(estimate, run.info.budgets.agpr_share)
            run.decide(f"spills cost {cost.spills}, copies {cost.copies} and AGPRs {cost.credit}")
            return cost.total

        rewrite.rewrite_mfmas(run, price)
