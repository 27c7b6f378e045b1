"""The ways in which a proof of equivalence ends badly, with their evidence put into words."""

from ..effects import Effects, class_of
from ..memory import Answer, Overlap, Unknown
from ..verdicts import Finding, Undecided
from .semantics import may_be_respelled
from .terms import Kind, Term, Terms


class Failure(Exception):
    def __init__(self, verdict: Finding | Undecided) -> None:
        self.verdict = verdict


def quote(effects: Effects) -> str:
    return f"`{effects.instruction.text.partition(' :: ')[0]}`"


def reordered(first: Effects, second: Effects, answer: Answer) -> Finding | Undecided | None:
    """The verdict on two instructions that changed places, if there is anything against it."""
    pair = f"{quote(first)} and {quote(second)} changed places"
    if isinstance(answer, Unknown):
        return Undecided(f"{pair}, and {answer.why}")
    if not isinstance(answer, Overlap):
        return None
    classes = " and ".join(sorted((class_of(first), class_of(second))))
    return Finding("wrong-code", f"memory order of {classes}", f"{pair}, but {answer.why}")


def different_values(
    terms: Terms, reader: Effects | None, before: Term, after: Term, circumstances: str
) -> Finding | Undecided:
    old, new = terms.nodes[before], terms.nodes[after]
    subject = quote(reader) if reader else "the function's caller"
    message = (
        f"{subject} reads {terms.describe(before)} in the input, "
        f"but {terms.describe(after)} in the output{circumstances}"
    )
    if Kind.WIDENED in (old.kind, new.kind):
        return Undecided(f"{subject} reads a value that changes around a loop in a way we lose")
    if old.kind is new.kind is Kind.OPERATION and old.label != new.label:
        if may_be_respelled(old.label, new.label):
            return Undecided(f"{message}; one spells an operand as a number and the other does not")
    for origin in map(terms.origins.get, (before, after)):
        if origin and "unknown" in origin.traits and new.kind is not Kind.RESULT:
            return Undecided(f"{message}; the tables lack {origin.instruction.opcode}")
    if old.kind is Kind.GUARD or (reader and reader.writes_exec):
        return Finding("wrong-code", "exec mask", message)
    origin = terms.origins.get(before)
    is_matrix = origin is not None and class_of(origin) == "matrix"
    return Finding("wrong-code", f"{'matrix result' if is_matrix else 'register value'}", message)
