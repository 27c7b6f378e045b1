"""What a property can say about a schedule, other than nothing."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..model import Function

Kind = Literal["wrong-code", "invalid-mir", "crash", "invariant", "divergence", "note"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The gravest first."""

NEED_TRACE = (
    "need a trace: an assertion build gives one for up to 1,000 instructions, unless tracing "
    "crashes or changes the schedule"
)


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    cause: str
    """What went wrong, without register names or numbers. It becomes part of the signature."""
    message: str
    property: str = ""
    """Filled in by `check_schedule`."""
    stage: str = ""
    witness: Function | None = None
    """A better schedule, where the finding is that one exists."""


@dataclass(frozen=True, slots=True)
class Undecided:
    """The property could be neither proved nor refuted."""

    reason: str
    property: str = ""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A part of the property that this LLVM does not show, or a search that spent its budget."""

    reason: str
    property: str = ""


Verdict = Finding | Undecided | LeftOut
