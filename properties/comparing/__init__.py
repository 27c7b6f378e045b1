"""The properties that compare a schedule with that of another scheduler."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache, partial

from ...model import Failed, Outcome, Scheduled
from ..checking import QUICK, Property, check_schedule
from ..costs import Costs, compared_costs
from ..reading import as_read
from ..schedule import Run, Schedule
from ..verdicts import Finding, LeftOut, Undecided, Verdict
from .differences import Names, find_difference, has_same_code
from .regressions import deciding_measure, loss, regression

AGREEMENT, NO_REGRESSION = COMPARISONS = ("agreement", "no_regression")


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


def agreement(names: Names, model: str = "", is_asked: bool = True) -> Property:
    """`model` is the side that is one, if any. What nobody asked for gives only notes."""
    return Property(AGREEMENT, partial(_agrees, names, model, is_asked), (Run.OLD,))


def no_regression(names: Names) -> Property:
    return Property(NO_REGRESSION, partial(_is_no_worse, names), (Run.OLD,))


def refusal(outcome: Outcome | None, name: str) -> str | None:
    """Why there is nothing to compare with."""
    if not isinstance(outcome, Failed):
        return None
    rejection = f"{name} rejects the input: {outcome.message}"
    return {"invalid-input": rejection, "not-modelled": outcome.message}.get(outcome.kind)


def standing(schedule: Schedule) -> Standing:
    """Of a function that the new build schedules."""
    return _compared(schedule)[0]


def _agrees(names: Names, model: str, is_asked: bool, schedule: Schedule) -> Iterator[Verdict]:
    """Both schedulers give the same instructions in the same order, and the same occupancy.

    Register names do not count. Where both have a trace, the finding names the first pick or
    decision that differs.
    """
    ours, theirs = Scheduled(schedule.after, schedule.trace), schedule.run(Run.OLD)
    if reason := refusal(theirs, names[1]):
        yield (Undecided if is_asked else LeftOut)(reason)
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
    """The first measure that clearly differs is no worse, so one may pay for a later one."""
    result, costs = _compared(schedule)
    if result is Standing.UNKNOWN:
        reason = refusal(schedule.run(Run.OLD), names[1])
        yield Undecided(reason or "the tables lack this CPU, so costs cannot be compared")
    elif costs and result is Standing.FIXED:
        yield LeftOut(f"{names[1]} does better only with a schedule that is illegal")
    elif costs:
        yield regression(*costs, names)


@lru_cache(maxsize=1)
def _compared(schedule: Schedule) -> tuple[Standing, tuple[str, Costs, Costs] | None]:
    """With the measure and both costs, if the other schedule is the cheaper one."""
    theirs = schedule.run(Run.OLD)
    if not theirs or refusal(theirs, ""):
        return Standing.UNKNOWN, None
    if isinstance(theirs, Failed):
        return Standing.FIXED, None
    if has_same_code(Scheduled(schedule.after), theirs):
        return Standing.SAME, None
    if not (costs := compared_costs(schedule, theirs.function)):
        return Standing.UNKNOWN, None
    if not (measure := deciding_measure(*costs)):
        return Standing.ALIKE, None
    if loss(measure, *costs) < 0:
        return Standing.BETTER, None
    return Standing.FIXED if _is_illegal(schedule, theirs) else Standing.WORSE, (measure, *costs)


def _is_illegal(schedule: Schedule, theirs: Scheduled) -> bool:
    """A fix may cost something."""

    def breaks_a_rule(judged: Schedule) -> bool:
        verdicts = check_schedule(judged, QUICK)
        return any(isinstance(v, Finding) and v.kind != "note" for v in verdicts)

    other = Schedule(schedule.module, schedule.before, theirs.function, schedule.config)
    # It may seem so only because the builds spell the input differently.
    return breaks_a_rule(other) and breaks_a_rule(
        replace(other, before=as_read(schedule.before, schedule.run(Run.OLD_READ_BACK)))
    )
