"""The properties, and how they are run on a schedule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..model import PRE_RA, SCHEDULERS, Failed, Outcome, Pass
from .equivalence import same_meaning
from .invariants.best_order import best_order
from .invariants.boundaries import barrier_masks, region_boundaries
from .invariants.flags import truthful_flags
from .invariants.metamorphic import debug_invariance, determinism
from .invariants.rollback import rollback
from .invariants.targets import pressure_targets
from .schedule import Run, Schedule
from .stages import failing_stage, guilty_stage
from .verdicts import Evidence, Finding, Undecided, Verdict

NO_CRASH, VALID_OUTPUT = "no_crash", "valid_output"
"""These two are about a run that gave no schedule."""
SLOW, DETERMINISM = "slow", "determinism"


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    check: Callable[[Schedule], Iterable[Verdict]]
    """Its docstring states the property."""
    needs: tuple[Run, ...] = ()
    """The runs beside the plain one that it asks for, which can then be made in batches."""
    passes: tuple[Pass, ...] = (PRE_RA,)
    """Those whose schedules it is about."""


MEANING = (
    Property("same_meaning", same_meaning, (), SCHEDULERS),
    Property("truthful_flags", truthful_flags, (), SCHEDULERS),
)
"""What can be said of any pair of functions."""
QUICK = (
    *MEANING,
    Property("region_boundaries", region_boundaries, (), SCHEDULERS),
    Property("barrier_masks", barrier_masks, (), SCHEDULERS),
)
METAMORPHIC = (
    Property("debug_invariance", debug_invariance, (Run.WITHOUT_DEBUG,), SCHEDULERS),
    Property(DETERMINISM, determinism, (Run.REPEATED,), SCHEDULERS),
)
DEEP = (
    Property("rollback", rollback, (Run.TRACED,)),
    Property("pressure_targets", pressure_targets, (Run.TRACED,)),
    *METAMORPHIC,
)
SEARCHES = (Property("best_order", best_order, (Run.TRACED,)),)
"""These are slow, and give only notes."""


def check_schedule(schedule: Schedule, properties: Sequence[Property]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for checked in properties:
        for verdict in checked.check(schedule):
            verdict = replace(verdict, property=checked.name)
            if isinstance(verdict, Finding):
                if not verdict.stage and checked in QUICK:
                    verdict = replace(verdict, stage=guilty_stage(schedule, checked.check, verdict))
                verdict = replace(verdict, pass_name=schedule.config.scheduler.name)
            verdicts.append(verdict)
    return verdicts


def check_outcome(outcome: Outcome, scheduler: Pass = PRE_RA) -> list[Verdict]:
    """What speaks against a run by itself."""
    if not isinstance(outcome, Failed):
        if not outcome.slower_than:
            return []
        took = f"{outcome.seconds:.1f} s, which is over the limit of {outcome.slower_than} s"
        slow = Finding("note", SLOW, f"a slow compile: {took}", NO_CRASH, pass_name=scheduler.name)
        return [slow]
    if outcome.kind == "invalid-input":
        return []
    if outcome.kind == "not-modelled":
        return [Undecided(outcome.message, NO_CRASH)]
    name = NO_CRASH if outcome.kind == "crash" else VALID_OUTPUT
    evidence = Evidence(registers=outcome.registers, stack=outcome.stack)
    finding = Finding(outcome.kind, outcome.rule, outcome.message, name, failing_stage(outcome))
    return [replace(finding, evidence=evidence, pass_name=outcome.pass_name or scheduler.name)]
