"""Lemmas about the cost by which the MFMA rewrite is accepted, at 0 or less, or rejected."""

from ...model.scheduler.stages import rewrite_costs
from .executor import merged
from .inputs import any_budgets, any_copy, any_count, any_frequency, any_pressure, assume_no_higher
from .lemma import CPUS, Given, Outcome, lemma

_MOST_SPILL_COST = 1 << 80
"""Above any product of a spill count, its weight and a frequency."""


def _spill_cost(given: Given, spills_after: int) -> int:
    frequencies = any_frequency(given, "region"), any_frequency(given, "entry")
    spills_before = any_count(given, "spills_before")
    return merged(rewrite_costs.spill_cost)(spills_before, spills_after, *frequencies)


@lemma(Outcome.PROVED, CPUS)
def spills_are_monotone(given: Given) -> bool:
    """More live registers, of any kind, never count as fewer spills."""
    lower, higher = any_pressure(given, "lower"), any_pressure(given, "higher")
    assume_no_higher(given, lower, higher)
    budgets, spilled = any_budgets(given), rewrite_costs.spilled_vectors
    return spilled(lower, budgets) <= spilled(higher, budgets)


@lemma(Outcome.PROVED)
def region_cost_is_monotone(given: Given) -> bool:
    """A region's cost never falls when the rewrite leaves more spills in it, however hot or cold
    the region is."""
    fewer, more = any_count(given, "spills_after"), any_count(given, "spills_after_worse")
    given.assume(fewer <= more)
    return _spill_cost(given, fewer) <= _spill_cost(given, more)


@lemma(Outcome.PROVED)
def accepted_cost_is_monotone(given: Given) -> bool:
    """If a rewrite is accepted, then so is one with the same copies that costs no more in any of
    four regions, and its total is no higher."""
    better, worse = (
        [given.integer(f"{name}{i}", -_MOST_SPILL_COST, _MOST_SPILL_COST) for i in range(4)]
        for name in ("better", "worse")
    )
    for ours, theirs in zip(better, worse, strict=True):
        given.assume(ours <= theirs)
    copies, total = given.integer("copies", 0, _MOST_SPILL_COST), merged(rewrite_costs.rewrite_cost)
    given.assume(total(worse, copies) <= 0)
    return total(better, copies) <= total(worse, copies)


@lemma(Outcome.REFUTED)
def rejected_cost_is_monotone(given: Given) -> bool:
    """The total never falls when the rewrite leaves more spills, even if it is rejected."""
    fewer, more = any_count(given, "spills_after"), any_count(given, "spills_after_worse")
    given.assume(fewer <= more)
    copies = any_count(given, "copies")
    total, worse_total = (
        rewrite_costs.rewrite_cost([_spill_cost(given, spills)], copies) for spills in (fewer, more)
    )
    given.show(total=total, worse_total=worse_total)
    return total <= worse_total


@lemma(Outcome.PROVED)
def added_hot_spills_are_rejected(given: Given) -> bool:
    """A rewrite is rejected if it adds spills to a region that runs at least as often as the
    entry, whatever it saves in another."""
    given.assume(any_frequency(given, "region") >= any_frequency(given, "entry"))
    given.assume(any_count(given, "spills_after") > any_count(given, "spills_before"))
    other = given.integer("other_region_cost", -_MOST_SPILL_COST, _MOST_SPILL_COST)
    own = _spill_cost(given, any_count(given, "spills_after"))
    return rewrite_costs.rewrite_cost([other, own], 0) > 0


@lemma(Outcome.REFUTED)
def added_spills_are_rejected(given: Given) -> bool:
    """A rewrite is rejected if it adds spills to the only region that spills."""
    given.assume(0 < any_count(given, "spills_before") < any_count(given, "spills_after"))
    total = rewrite_costs.rewrite_cost([_spill_cost(given, any_count(given, "spills_after"))], 0)
    given.show(total=total)
    return total > 0


@lemma(Outcome.REFUTED)
def copies_are_never_free(given: Given) -> bool:
    """A copy costs something if its block runs between 99% and 100% as often as the entry."""
    copy, entry = any_copy(given, "copy"), any_frequency(given, "entry")
    given.assume(99 * entry <= 100 * copy.frequency <= 100 * entry)
    cost = rewrite_costs.copy_cost([copy], entry)
    given.show(total=cost)
    return cost > 0


@lemma(Outcome.REFUTED)
def copy_cost_is_monotone(given: Given) -> bool:
    """A second copy never lowers the cost of the copies."""
    first, second = any_copy(given, "first"), any_copy(given, "second")
    entry = any_frequency(given, "entry")
    alone = rewrite_costs.copy_cost([first], entry)
    together = rewrite_costs.copy_cost([first, second], entry)
    given.show(alone=alone, together=together)
    return alone <= together


LEMMAS = (
    spills_are_monotone,
    region_cost_is_monotone,
    accepted_cost_is_monotone,
    rejected_cost_is_monotone,
    added_hot_spills_are_rejected,
    added_spills_are_rejected,
    copies_are_never_free,
    copy_cost_is_monotone,
)
