"""The properties, and how they are run on a schedule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..model import Failed, Outcome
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
SLOW = "slow"


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    check: Callable[[Schedule], Iterable[Verdict]]
    """Its docstring states the property."""
    needs: tuple[Run, ...] = ()
    """The runs beside the plain one that it asks for, which can then be made in batches."""


MEANING = (Property("same_meaning", same_meaning), Property("truthful_flags", truthful_flags))
"""What can be said of any pair of functions."""
QUICK = (
    *MEANING,
    Property("region_boundaries", region_boundaries),
    Property("barrier_masks", barrier_masks),
)
METAMORPHIC = (
    Property("debug_invariance", debug_invariance, (Run.WITHOUT_DEBUG,)),
    Property("determinism", determinism, (Run.REPEATED,)),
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
            if isinstance(verdict, Finding) and not verdict.stage and checked in QUICK:
                verdict = replace(verdict, stage=guilty_stage(schedule, checked.check, verdict))
            verdicts.append(verdict)
    return verdicts


def check_outcome(outcome: Outcome) -> list[Verdict]:
    """What speaks against a run by itself."""
    if not isinstance(outcome, Failed):
        message = (
            f"took more than the limit of {outcome.slower_than} s, and finished in a second try"
        )
        return [Finding("note", SLOW, message, NO_CRASH)] if outcome.slower_than else []
    if outcome.kind == "invalid-input":
        return []
    if outcome.kind == "not-modelled":
        return [Undecided(outcome.message, NO_CRASH)]
    name = NO_CRASH if outcome.kind == "crash" else VALID_OUTPUT
    evidence = Evidence(registers=outcome.registers, stack=outcome.stack)
    stage = failing_stage(outcome)
    return [Finding(outcome.kind, outcome.rule, outcome.message, name, stage, evidence=evidence)]
