"""The proof that a schedule keeps a function's meaning. docs/properties.md defines "meaning"."""

from collections.abc import Iterator

from ..schedule import Schedule
from ..verdicts import Finding, Undecided, Verdict
from .early_clobbers import lost_early_clobber
from .failures import refutes
from .proof import prove
from .reordering import is_safe_reordering


def same_meaning(schedule: Schedule) -> Iterator[Verdict]:
    """The output has the input's stores, side effects and branches, with the same values and in an
    order that no aliasing access or barrier can tell apart. It may replace an undefined value."""
    if len(schedule.before.blocks) != len(schedule.after.blocks):
        yield Undecided("the two functions have different numbers of blocks")
    elif not schedule.keeps_control_flow:
        pairs = zip(schedule.before.successors, schedule.after.successors, strict=True)
        block = next(index for index, (old, new) in enumerate(pairs) if set(old) != set(new))
        yield Finding("wrong-code", "control flow", f"bb.{block} has other successors")
    else:
        verdicts = [] if is_safe_reordering(schedule) else prove(schedule)
        yield from verdicts
        if not any(map(refutes, verdicts)) and (lost := lost_early_clobber(schedule)):
            yield lost
