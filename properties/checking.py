"""Runs properties on a schedule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .equivalence import same_meaning
from .invariants.best_order import best_order
from .invariants.boundaries import barrier_masks, region_boundaries
from .invariants.flags import truthful_flags
from .invariants.metamorphic import debug_invariance, determinism
from .invariants.rollback import rollback
from .invariants.targets import pressure_targets
from .schedule import Schedule
from .stages import guilty_stage
from .verdicts import Finding, Verdict

Property = Callable[[Schedule], Iterable[Verdict]]
"""A function whose name names the property, and whose docstring states it."""

MEANING: tuple[Property, ...] = (same_meaning, truthful_flags)
"""What can be said of any pair of functions."""
QUICK: tuple[Property, ...] = (*MEANING, region_boundaries, barrier_masks)
"""These need only the output."""
METAMORPHIC: tuple[Property, ...] = (debug_invariance, determinism)
DEEP: tuple[Property, ...] = (rollback, pressure_targets, *METAMORPHIC)
"""These need further runs of the scheduler."""
SEARCHES: tuple[Property, ...] = (best_order,)


def check_schedule(schedule: Schedule, properties: Sequence[Property]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for check in properties:
        for verdict in check(schedule):
            verdict = replace(verdict, property=check.__name__)
            if isinstance(verdict, Finding) and not verdict.stage and check in QUICK:
                verdict = replace(verdict, stage=guilty_stage(schedule, check, verdict))
            verdicts.append(verdict)
    return verdicts
