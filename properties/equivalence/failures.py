"""The ways in which a proof of equivalence ends badly, with their evidence put into words."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..effects import Effects, class_of
from ..memory import Answer, Overlap, Unknown
from ..verdicts import Evidence, Finding, Undecided
from .semantics import may_be_respelled
from .terms import Kind, Term, Terms

RESPELLED = "one spells an operand as a number and the other does not"


@dataclass(slots=True)
class Trail:
    """The counterexample: a path, and a lane of the wave if its mask bits matter."""

    blocks: list[int] = field(default_factory=list)
    inactive_lane: int | None = None
    moved: Effects | None = None

    def __str__(self) -> str:
        text = ""
        if len(self.blocks) > 1:
            steps = [f"bb.{block}" for block in self.blocks]
            text += ", on the path " + " > ".join(
                steps if len(steps) < 12 else [*steps[:10], "..."]
            )
        if self.inactive_lane is not None:
            text += f", when lane {self.inactive_lane} of the wave is inactive at one of the writes"
        return text


class Failure(Exception):
    def __init__(self, verdict: Finding | Undecided) -> None:
        self.verdict = verdict


def quote(effects: Effects) -> str:
    return effects.instruction.quoted


def wrong_code(rule: str, message: str, *quoted: Effects, **more: Any) -> Finding:
    evidence = Evidence.of(*(effects.instruction for effects in quoted), **more)
    return Finding("wrong-code", rule, message, evidence=evidence)


def refutes(verdict: Finding | Undecided) -> bool:
    return isinstance(verdict, Finding) and verdict.kind != "note"


def added_mi_flags(effects: Effects, added: frozenset[str]) -> Finding:
    message = f"{quote(effects)} is not marked {' '.join(sorted(added))} in the input"
    return wrong_code("added instruction flag", message, effects)


def reordered(first: Effects, second: Effects, answer: Answer) -> Finding | Undecided | None:
    """The verdict on two instructions that changed places, if there is anything against it."""
    pair = f"{quote(first)} and {quote(second)} changed places"
    if isinstance(answer, Unknown):
        return Undecided(f"{pair}, and {answer.why}")
    if not isinstance(answer, Overlap):
        return None
    classes = " and ".join(sorted((class_of(first), class_of(second))))
    message = f"{pair}, but {answer.why}"
    return wrong_code("memory order", message, first, second, detail=classes, are_swapped=True)


def other_result(
    verdict: Finding, reader: Effects, old: Effects, new: Effects, trail: Trail
) -> Finding:
    """For two loads that did not move, and only feed two values that got mixed up."""
    was, now = quote(old), quote(new)
    message = f"{quote(reader)} reads {was} in the input, but {now} in the output{trail}"
    evidence = Evidence.of(reader.instruction, old.instruction, new.instruction)
    evidence = replace(evidence, detail=verdict.evidence.detail, flow=evidence.instructions)
    return replace(verdict, message=message, evidence=evidence)


def different_values(
    terms: Terms, reader: Effects | None, before: Term, after: Term, trail: Trail
) -> Finding | Undecided:
    old, new = terms.nodes[before], terms.nodes[after]
    subject = quote(reader) if reader else "the function's caller"
    if Kind.WIDENED in (old.kind, new.kind):
        return Undecided(f"{subject} reads a value that changes around a loop in a way we lose")
    (was, old_def), (now, new_def) = terms.describe(before), terms.describe(after, in_output=True)
    now = "another run of it" if now == was else now
    message = f"{subject} reads {was} in the input, but {now} in the output{trail}"
    if trail.moved:
        message = f"{quote(trail.moved)} moved to a later block, and gives another value: {message}"
    if old.kind is new.kind is Kind.OPERATION and old.label != new.label:
        if may_be_respelled(old.label, new.label):
            return Undecided(f"{message}; {RESPELLED}")
    for origin in map(terms.origins.get, (before, after)):
        if origin and "unknown" in origin.traits and new.kind is not Kind.RESULT:
            return Undecided(f"{message}; the tables lack {origin.instruction.opcode}")
    if old.kind is Kind.GUARD or (reader and reader.writes_exec):
        rule = "exec mask"
    elif trail.moved:
        is_masked = trail.inactive_lane is not None
        rule = "def moved across a change of exec" if is_masked else "def moved"
    else:
        origin = terms.origins.get(before)
        rule = "matrix result" if origin and class_of(origin) == "matrix" else "register value"
    flow = (reader, old_def, new_def)
    return wrong_code(
        rule,
        message,
        *filter(None, (trail.moved, *flow)),
        is_moved=trail.moved is not None,
        flow=tuple(effects.instruction.code if effects else "" for effects in flow),
    )
