"""What a property can say about a schedule, other than nothing."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from ..model import PRE_RA, Function, Instruction

Kind = Literal["wrong-code", "invalid-mir", "crash", "invariant", "divergence", "note"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The gravest first."""
DEATHS: tuple[Kind, ...] = ("invalid-mir", "crash")
"""These leave no output to judge."""

NEED_TRACE = (
    "need a trace: an assertion build gives one for up to 1,000 instructions, unless tracing "
    "crashes or changes the schedule"
)


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a finding is about. Instructions are their `code`; registers have LLVM's numbers."""

    detail: str = ""
    """The kind of dependence that was broken, such as `load and store`."""
    instructions: tuple[str, ...] = ()
    """In the order in which the message quotes them."""
    are_swapped: bool = False
    """Whether the first two changed places."""
    is_moved: bool = False
    """Whether the first went to a later region."""
    flow: tuple[str, ...] = ()
    """A reader, and the defs of its value in the input and in the output. Some may be empty."""
    registers: tuple[str, ...] = ()
    stack: tuple[str, ...] = ()
    region: tuple[int, ...] = ()
    """A block of the output, and the start and the end of a region in it."""

    @classmethod
    def of(cls, *instructions: Instruction, **more: Any) -> "Evidence":
        return cls(instructions=tuple(instruction.code for instruction in instructions), **more)


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    rule: str
    """What was broken, without register names or numbers. Known bugs are declared by it."""
    message: str
    """For people alone."""
    property: str = ""
    """Filled in by `check_schedule`."""
    stage: str = ""
    witness: Function | None = None
    """A better schedule, where the finding is that one exists."""
    evidence: Evidence = Evidence()
    pass_name: str = PRE_RA.name

    def is_like(self, other: "Finding") -> bool:
        """Whether both are one way of failing, whatever the input."""

        def way(f: Finding) -> tuple[object, ...]:
            return f.kind, f.property, f.rule, f.pass_name, f.evidence.detail, f.evidence.stack[:1]

        return way(self) == way(other)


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
