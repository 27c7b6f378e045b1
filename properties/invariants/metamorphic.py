"""Changes to the run that must not change the code."""

from collections.abc import Iterator
from itertools import zip_longest

from ...model import Failed, Function, Outcome
from ...model.mir import renumber
from ..effects import code_of, effects_of
from ..schedule import Run, Schedule
from ..verdicts import Finding, LeftOut, Verdict


def without_debug_instructions(function: Function) -> Function:
    return function.map_instructions(
        lambda instruction: None if instruction.is_debug else instruction
    )


def debug_invariance(schedule: Schedule) -> Iterator[Verdict]:
    """Removing the debug instructions changes neither the scheduled code nor the occupancy."""
    stripped = schedule.run(Run.WITHOUT_DEBUG)
    if isinstance(stripped, Failed) and stripped.kind == "not-modelled":
        yield LeftOut(stripped.message)
    elif stripped and (difference := run_difference(schedule.after, stripped)):
        what, detail = difference
        yield Finding(
            "invariant", f"debug values change the {what}", f"without debug values, {detail}"
        )


def determinism(schedule: Schedule) -> Iterator[Verdict]:
    """A second run gives the same code and occupancy, up to the names of new registers."""
    second = schedule.run(Run.REPEATED)
    if second and (difference := run_difference(schedule.after, second)):
        yield Finding("invariant", "two runs differ", f"in a second run, {difference[1]}")


def run_difference(first: Function, outcome: Outcome) -> tuple[str, str] | None:
    """What differs and how, apart from debug instructions and the names of registers."""
    if isinstance(outcome, Failed):
        return "outcome", f"the scheduler fails: {outcome.message}"
    second = outcome.function
    if first.blocks != second.blocks and _keys(first) != _keys(second):
        codes = [
            renumber(Function("", "", without_debug_instructions(f).blocks))
            for f in (first, second)
        ]
        originals = (without_debug_instructions(f).instructions() for f in (first, second))
        for one, other, shown, other_shown in zip_longest(
            *(c.instructions() for c in codes), *originals
        ):
            if not one or not other or effects_of(one).key != effects_of(other).key:
                return (
                    "code",
                    f"`{other_shown or 'nothing'}` takes the place of `{shown or 'nothing'}`",
                )
    if first.occupancy != second.occupancy:
        return "occupancy", f"occupancy is {second.occupancy} and not {first.occupancy}"
    return None


def _keys(function: Function) -> list[list[object]]:
    """Most runs keep the registers' numbers, and renumbering is slow."""
    return [[effects.key for effects in code_of(block.instructions)] for block in function.blocks]
