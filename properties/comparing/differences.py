"""Compares two schedulers' outcomes for one function, and names where their traces part."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from ...model import (
    Failed,
    Function,
    Instruction,
    Operand,
    Outcome,
    Scheduled,
    plural,
    register_counts,
)
from ...model.trace import Attempt, Stage, Trace

_COMPARED_FLAGS = frozenset({"dead", "undef", "killed"})
_PRINTED_WITH_NAMES = ("INLINEASM", "S_WAITCNT", "S_DELAY_ALU", "S_WAIT_LOADCNT_DSCNT")
"""LLVM reads the constants of these as numbers, and prints them as names."""


Names = tuple[str, str]
MODEL_AND_LLVM = ("the model", "LLVM")


class Difference(NamedTuple):
    text: str
    stage: str = ""


class _Event(NamedTuple):
    stage: str
    place: str
    what: str
    why: str = ""

    def __str__(self) -> str:
        return f"{self.what} ({self.why})" if self.why else self.what


def find_difference(
    ours: Outcome, theirs: Outcome, names: Names = MODEL_AND_LLVM
) -> Difference | None:
    """None if both fail in the same way, or give the same code and occupancy up to register names.

    If both have a trace, the text starts with the first pick or decision that differs.
    """
    if not (found := _outcome_difference(ours, theirs, names)):
        return None
    if ours.trace and theirs.trace and (parting := find_parting(ours.trace, theirs.trace, names)):
        return Difference(f"{parting.text}; in the end, {found}", parting.stage)
    return Difference(found)


def has_same_code(ours: Outcome, theirs: Outcome) -> bool:
    """Whatever occupancy each records."""
    if isinstance(ours, Failed) or isinstance(theirs, Failed):
        return False
    one, other = ours.function, theirs.function
    return one.blocks == other.blocks or not _code_difference(one, other, MODEL_AND_LLVM)


def find_parting(ours: Trace, theirs: Trace, names: Names = MODEL_AND_LLVM) -> Difference | None:
    """The first pick or decision that differs, even if the outputs are the same."""
    end = _Event("", "at last", "ends")
    for mine, other in zip_longest(_events(ours), _events(theirs), fillvalue=end):
        if mine.what != other.what:
            return Difference(
                f"{mine.place}, {names[0]} {mine}, but {names[1]} {other}", mine.stage
            )
    return None


def _events(trace: Trace) -> Iterator[_Event]:
    early = [attempt for attempt in trace.attempts if attempt.stage != Stage.REMATERIALIZE]
    for attempt in early:
        yield from _attempt_events(attempt)
    if remat := trace.rematerialization:
        event = partial(_Event, Stage.REMATERIALIZE, f"in {Stage.REMATERIALIZE}")
        for register in remat.registers:
            yield event(f"rematerializes {register}")
        waves = remat.target_occupancy
        yield event(f"aims at {plural(waves, 'wave') if waves else 'fewer spills'}")
        for attempt in trace.attempts[len(early) :]:
            yield from _attempt_events(attempt)
        yield event("rolls back" if remat.is_rolled_back else "keeps the rematerializations")


def _attempt_events(attempt: Attempt) -> Iterator[_Event]:
    stage, place = attempt.stage, f"in {attempt.stage}, region {attempt.region}"
    yield _Event("", "between regions", f"schedules region {attempt.region} in {stage}")
    for number, pick in enumerate(attempt.picks, 1):
        line = f"`{attempt.before[pick.node]}`" if pick.node < len(attempt.before) else ""
        what = f"puts SU {pick.node} at the {'top' if pick.at_top else 'bottom'}"
        why = ", by ".join(filter(None, (line, pick.reason)))
        yield _Event(stage, f"{place}, pick {number}", what, why)
    if pressure := attempt.pressure_after:
        yield _Event(stage, place, f"counts {register_counts(*pressure)}")
    verdict = "reverts the order" if attempt.is_reverted else "keeps the order"
    yield _Event(stage, place, verdict, attempt.reason)


def _outcome_difference(ours: Outcome, theirs: Outcome, names: Names) -> str | None:
    if isinstance(ours, Scheduled) and isinstance(theirs, Scheduled):
        pair = ours.function, theirs.function
        return _code_difference(*pair, names) or _occupancy_difference(*pair, names)
    kinds = [outcome.kind if isinstance(outcome, Failed) else None for outcome in (ours, theirs)]
    if kinds[0] == kinds[1]:
        return None
    mine, other = (
        f"ends with {o.kind} ({o.message})" if isinstance(o, Failed) else "gives valid code"
        for o in (ours, theirs)
    )
    return f"{names[0]} {mine}, but {names[1]} {other}"


def _code_difference(ours: Function, theirs: Function, names: Names) -> str | None:
    for mine, other in zip_longest(
        _canonical(ours), _canonical(theirs), fillvalue=(0, (), "nothing")
    ):
        if mine[:2] != other[:2]:
            block = min(mine[0], other[0]) if mine[1] and other[1] else max(mine[0], other[0])
            return f"in bb.{block} {names[0]} has {mine[2]} where {names[1]} has {other[2]}"
    return None


def _occupancy_difference(ours: Function, theirs: Function, names: Names) -> str | None:
    if ours.occupancy != theirs.occupancy:
        waves = "no occupancy" if ours.occupancy is None else plural(ours.occupancy, "wave")
        return f"{names[0]} records {waves}, but {names[1]} {theirs.occupancy}"
    return None


def _canonical(function: Function) -> Iterator[tuple[int, tuple[object, ...], str]]:
    """Each instruction's block, a form that ignores register names and spelling, and its text."""
    numbers: dict[str, int] = {}

    def form(operand: Operand, instruction: Instruction) -> object:
        if not operand.register:
            if instruction.opcode.startswith(_PRINTED_WITH_NAMES):
                return None
            return operand.text if operand.text.startswith(("@", "%bb.")) else operand.immediate
        flags = operand.is_def, operand.flags & _COMPARED_FLAGS
        if not operand.is_virtual:
            return operand.register, flags
        number = numbers.setdefault(operand.register, len(numbers))
        # LLVM is sure to print a class only on the left of the equals sign.
        return number, operand.subregister, operand.on_left and operand.register_class, flags

    for index, block in enumerate(function.blocks):
        for bundle in block.instructions:
            for instruction in (bundle, *bundle.members):
                # LLVM's parser puts explicit operands first, however they were written.
                ordered = sorted(instruction.operands, key=lambda operand: operand.is_implicit)
                operands = (form(operand, instruction) for operand in ordered)
                yield (
                    index,
                    (instruction.opcode, *operands),
                    f"`{instruction.text.partition(' :: ')[0]}`",
                )
