"""The properties that compare a schedule with that of another scheduler."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache, partial
from typing import NamedTuple

from ...model import BACK_END, PRE_RA, SCHEDULERS, Failed, Outcome, Scheduled
from ..checking import QUICK, Property, check_schedule
from ..costs import Costs, compared_costs
from ..schedule import Run, Schedule
from ..verdicts import Finding, LeftOut, Undecided, Verdict
from .differences import Names, find_difference, has_same_code
from .regressions import deciding_measure, is_slower, loss, regression, slowdown

AGREEMENT, NO_REGRESSION = COMPARISONS = ("agreement", "no_regression")
_NO_CPU = "the tables lack this CPU, so costs cannot be compared"
_PASSES = (*SCHEDULERS, BACK_END)


class Standing(StrEnum):
    """How a function fares, beside the older build."""

    SAME = "unchanged"
    ALIKE = "changed at about the same cost"
    BETTER = "better"
    WORSE = "worse"
    FIXED = "no longer failing"
    BROKEN = "newly failing"
    FAILING = "failing on both"
    UNKNOWN = "not compared"


class Comparison(NamedTuple):
    standing: Standing
    costs: tuple[Costs, Costs] | None = None
    """The new and the old."""
    measure: str = ""
    """The one that decides."""


def agreement(names: Names, model: str = "", is_asked: bool = True) -> Property:
    """`model` is the side that is one, if any. What nobody asked for gives only notes."""
    return Property(AGREEMENT, partial(_agrees, names, model, is_asked), (Run.OLD,), _PASSES)


def no_regression(names: Names) -> Property:
    return Property(NO_REGRESSION, partial(_is_no_worse, names), (Run.OLD,), _PASSES)


def refusal(outcome: Outcome | None, name: str) -> str | None:
    """Why there is nothing to compare with."""
    if not isinstance(outcome, Failed):
        return None
    rejection = f"{name} rejects the input: {outcome.message}"
    return {"invalid-input": rejection, "not-modelled": outcome.message}.get(outcome.kind)


@lru_cache(maxsize=1)
def compare(schedule: Schedule) -> Comparison:
    """For a function that the new build schedules."""
    theirs = schedule.run(Run.OLD)
    if not theirs or refusal(theirs, ""):
        return Comparison(Standing.UNKNOWN)
    if isinstance(theirs, Failed):
        return Comparison(Standing.FIXED)
    is_same = has_same_code(Scheduled(schedule.after), theirs)
    is_same = is_same and schedule.resources == theirs.resources
    costs = compared_costs(schedule, theirs) if schedule.resources or not is_same else None
    if is_same or not costs:
        return Comparison(Standing.SAME if is_same else Standing.UNKNOWN, costs)
    if None in (costs[0].waves, costs[1].waves):
        return Comparison(Standing.UNKNOWN, costs)
    if not (measure := deciding_measure(*costs)):
        return Comparison(Standing.ALIKE, costs)
    if loss(measure, *costs) < 0:
        return Comparison(Standing.BETTER, costs, measure)
    # A fix may cost something.
    broken = _broken_rules(schedule.steps(True))
    is_fixed = broken and broken - _broken_rules(schedule.steps(False))
    return Comparison(Standing.FIXED if is_fixed else Standing.WORSE, costs, measure)


def _agrees(names: Names, model: str, is_asked: bool, schedule: Schedule) -> Iterator[Verdict]:
    """Both schedulers give the same instructions in the same order, and the same occupancy.

    Register names do not count. Where both have a trace, the finding names the first pick or
    decision that differs.
    """
    ours, theirs = Scheduled(schedule.after, schedule.trace), schedule.run(Run.OLD)
    if reason := refusal(theirs, names[1]):
        yield (Undecided if is_asked else LeftOut)(reason)
    elif schedule.config.scheduler != PRE_RA and theirs and has_same_code(ours, theirs):
        # Only that pass records an occupancy.
        if isinstance(theirs, Scheduled) and schedule.resources != theirs.resources:
            message = f"{names[0]} gives {schedule.resources}, but {names[1]} {theirs.resources}"
            yield Finding("divergence", "differs from the other build", message)
    elif not theirs or not (found := find_difference(ours, theirs, names)):
        return
    elif not model and has_same_code(ours, theirs) and _start_apart(schedule):
        yield LeftOut("the recorded occupancy, which differs before either build schedules")
    else:
        if ours.trace and (traced := schedule.run(Run.OLD_TRACED)):
            found = find_difference(ours, traced, names) or found
        rule = f"differs from {model if model == names[1] else 'the other build'}"
        yield Finding("divergence" if is_asked else "note", rule, found.text, stage=found.stage)


def _start_apart(schedule: Schedule) -> bool:
    """Versions of LLVM derive different occupancies from the same attributes."""
    readings = map(schedule.run, (Run.READ_BACK, Run.OLD_READ_BACK))
    return len({r.function.occupancy for r in readings if isinstance(r, Scheduled)}) > 1


def _is_no_worse(names: Names, schedule: Schedule) -> Iterator[Verdict]:
    """The function loses no wave, gains no spills or scratch, and is not clearly longer or slower
    to compile."""
    (standing, costs, measure), theirs = compare(schedule), schedule.run(Run.OLD)
    if standing is Standing.UNKNOWN:
        reason = refusal(theirs, names[1])
        yield Undecided(
            reason or ("the assembly gives no number of registers" if costs else _NO_CPU)
        )
    elif costs and standing is Standing.FIXED:
        yield LeftOut(f"{names[1]} does better only with a schedule that is illegal")
    elif costs and standing is Standing.WORSE:
        yield regression(measure, *costs, names)
    if schedule.resources and isinstance(theirs, Scheduled) and theirs.seconds:
        if is_slower(schedule.seconds, theirs.seconds):
            yield slowdown(schedule.seconds, theirs.seconds, names)


def _broken_rules(schedules: Iterable[Schedule]) -> set[tuple[str, str]]:
    verdicts = (verdict for schedule in schedules for verdict in check_schedule(schedule, QUICK))
    return {(v.pass_name, v.rule) for v in verdicts if isinstance(v, Finding) and v.kind != "note"}
