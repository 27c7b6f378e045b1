"""Lemmas about the cost by which the MFMA rewrite is accepted, at 0 or less, or rejected."""

from ...model.scheduler.stages import rewrite_costs
from ...model.scheduler.stages.rewrite_costs import Copy
from .executor import merged
from .inputs import MOST_FREQUENCY, MOST_REGISTERS, any_budgets, any_pressure, assume_no_higher
from .lemma import CPUS, Given, Outcome, lemma

_DEAREST_COPY = 32
_MOST_SPILL_COST = 1 << 80
"""Above any product of a spill count, its weight and a frequency."""


def _frequency(given: Given, name: str) -> int:
    return given.integer(f"{name}_frequency", 1, MOST_FREQUENCY)


def _spills(given: Given, name: str) -> int:
    return given.integer(f"spills_{name}", 0, MOST_REGISTERS)


def _spill_cost(given: Given, spills_after: int) -> int:
    frequencies = _frequency(given, "region"), _frequency(given, "entry")
    return merged(rewrite_costs.spill_cost)(_spills(given, "before"), spills_after, *frequencies)


def _copy(given: Given, name: str) -> Copy:
    return Copy(given.integer(f"{name}_cost", 1, _DEAREST_COPY), _frequency(given, name))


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
    fewer, more = _spills(given, "after"), _spills(given, "after_worse")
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
    fewer, more = _spills(given, "after"), _spills(given, "after_worse")
    given.assume(fewer <= more)
    copies = given.integer("copies", 0, MOST_REGISTERS)
    total, worse_total = (
        rewrite_costs.rewrite_cost([_spill_cost(given, spills)], copies) for spills in (fewer, more)
    )
    given.show(total=total, worse_total=worse_total)
    return total <= worse_total


@lemma(Outcome.PROVED)
def added_hot_spills_are_rejected(given: Given) -> bool:
    """A rewrite is rejected if it adds spills to a region that runs at least as often as the
    entry, whatever it saves in another."""
    given.assume(_frequency(given, "region") >= _frequency(given, "entry"))
    given.assume(_spills(given, "after") > _spills(given, "before"))
    other = given.integer("other_region_cost", -_MOST_SPILL_COST, _MOST_SPILL_COST)
    return rewrite_costs.rewrite_cost([other, _spill_cost(given, _spills(given, "after"))], 0) > 0


@lemma(Outcome.REFUTED)
def added_spills_are_rejected(given: Given) -> bool:
    """A rewrite is rejected if it adds spills to the only region that spills."""
    given.assume(0 < _spills(given, "before") < _spills(given, "after"))
    total = rewrite_costs.rewrite_cost([_spill_cost(given, _spills(given, "after"))], 0)
    given.show(total=total)
    return total > 0


@lemma(Outcome.REFUTED)
def copies_are_never_free(given: Given) -> bool:
    """A copy costs something if its block runs between 99% and 100% as often as the entry."""
    copy, entry = _copy(given, "copy"), _frequency(given, "entry")
    given.assume(99 * entry <= 100 * copy.frequency <= 100 * entry)
    cost = rewrite_costs.copy_cost([copy], entry)
    given.show(total=cost)
    return cost > 0


@lemma(Outcome.REFUTED)
def copy_cost_is_monotone(given: Given) -> bool:
    """A second copy never lowers the cost of the copies."""
    first, second, entry = _copy(given, "first"), _copy(given, "second"), _frequency(given, "entry")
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
