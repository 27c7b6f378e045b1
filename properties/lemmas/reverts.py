"""Lemmas about one attempt at a region: the limits, the lowering of occupancy and the revert."""

from collections.abc import Callable

from ...model.scheduler.registers.budgets import Budgets
from ...model.scheduler.stages import rules
from ...model.scheduler.stages.rules import Change, Verdict
from ...model.scheduler.stages.run import by_rule
from .attempts import Aftermath, Situation, attempt
from .inputs import any_budgets, any_pressure, widest_budgets
from .lemma import CPUS, Given, Outcome, lemma

_MOST_PROFIT = 1 << 32
_LEAST_ACCEPTED_WAVES = 4
"""Not imported from the rules, so that a change there breaks the lemmas."""


def _situation(given: Given, budgets: Budgets, has_tuples: bool = True) -> Situation:
    """The region allows the minimum occupancy, and so do the header and the workgroup size."""
    occupancy = given.integer("occupancy", 1, given.cpu.max_waves)
    minimum = given.integer("minimum_occupancy", 1, given.cpu.max_waves)
    flags = given.flag("is_memory_bound"), given.flag("has_spilled")
    before, after = (any_pressure(given, name, has_tuples) for name in ("before", "after"))
    given.assume(minimum <= occupancy <= budgets.workgroup_waves)
    given.assume(before.occupancy(given.cpu) >= minimum)
    return Situation(budgets, occupancy, minimum, *flags, before, after)


def _keeps_minimum(
    given: Given, rule: Callable[[Change], Verdict], is_aggressive: bool = False
) -> bool:
    situation = _situation(given, any_budgets(given))
    aftermath = attempt(situation, by_rule(rule), is_aggressive)
    given.show(**aftermath._asdict())
    return (aftermath.waves >= aftermath.minimum_occupancy) & _lowers_by_right(situation, aftermath)


def _lowers_by_right(situation: Situation, aftermath: Aftermath) -> bool:
    minimum = aftermath.minimum_occupancy
    is_accepted_loss = situation.is_memory_bound & (minimum >= _LEAST_ACCEPTED_WAVES)
    return (minimum == situation.minimum_occupancy) | is_accepted_loss


@lemma(Outcome.PROVED, CPUS)
def initial_stage_keeps_minimum(given: Given) -> bool:
    """A region that allows the minimum occupancy still does after OccInitialSchedule or
    ClusteredLowOccupancyReschedule, whatever order they find. The minimum falls only in a
    memory-bound or wave-limited function, and not below 4."""
    return _keeps_minimum(given, rules.revert_on_either)


@lemma(Outcome.PROVED, CPUS)
def unclustered_stage_keeps_minimum(given: Given) -> bool:
    """A region that allows the minimum occupancy still does after UnclusteredHighRPReschedule,
    whatever the order and its profit. The minimum falls only in a memory-bound or wave-limited
    function, and not below 4."""
    profit = given.integer("profit", 0, _MOST_PROFIT)
    return _keeps_minimum(
        given, lambda change: rules.revert_unless_profitable(change, profit), is_aggressive=True
    )


@lemma(Outcome.PROVED, CPUS)
def rewrite_stage_keeps_minimum(given: Given) -> bool:
    """A region that allows the minimum occupancy still does after the rescheduling that follows
    the MFMA rewrite. The minimum falls only in a memory-bound or wave-limited function, and not
    below 4."""
    return _keeps_minimum(given, rules.revert_on_lost_occupancy)


@lemma(Outcome.REFUTED, CPUS)
def ilp_stage_keeps_minimum(given: Given) -> bool:
    """A region that allows the minimum occupancy still does after ILPInitialSchedule or
    MemoryClauseInitialSchedule."""
    situation = _situation(given, widest_budgets(given), has_tuples=False)
    given.assume(situation.occupancy == situation.minimum_occupancy == given.cpu.max_waves)
    aftermath = attempt(situation, by_rule(rules.revert_on_spills))
    given.show(**aftermath._asdict())
    return aftermath.waves >= aftermath.minimum_occupancy


LEMMAS = (
    initial_stage_keeps_minimum,
    unclustered_stage_keeps_minimum,
    rewrite_stage_keeps_minimum,
    ilp_stage_keeps_minimum,
)
