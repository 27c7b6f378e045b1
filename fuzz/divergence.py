"""Compares two schedulers' outcomes for one function, and names where their traces part."""

from collections.abc import Iterator
from itertools import zip_longest

from ..model import (
    Failed,
    Function,
    Instruction,
    Operand,
    Outcome,
    Scheduled,
    plural,
    register_counts,
)
from ..model.trace import Attempt, Pick, Stage, Trace

_COMPARED_FLAGS = frozenset({"dead", "undef", "killed"})
_PRINTED_WITH_NAMES = ("INLINEASM", "S_WAITCNT", "S_DELAY_ALU", "S_WAIT_LOADCNT_DSCNT")
"""LLVM reads the constants of these as numbers, and prints them as names."""


def difference(
    ours: Outcome, theirs: Outcome, names: tuple[str, str] = ("the model", "LLVM")
) -> str | None:
    """None if both fail in the same way, or give the same code and occupancy up to register names.

    If both have a trace, the message starts with the first pick or decision that differs.
    """
    found = _outcome_difference(ours, theirs, names)
    if found and ours.trace and theirs.trace:
        if parting := first_parting(ours.trace, theirs.trace, names):
            return f"{parting}; in the end, {found}"
    return found


def first_parting(
    ours: Trace, theirs: Trace, names: tuple[str, str] = ("the model", "LLVM")
) -> str | None:
    """The first pick or decision that differs, even if the outputs are the same."""
    for (place, mine), (_, other) in zip_longest(
        _events(ours), _events(theirs), fillvalue=("", "ends")
    ):
        if mine.partition(" (")[0] != other.partition(" (")[0]:
            return f"{place or 'at last'}, {names[0]} {mine}, but {names[1]} {other}"
    return None


def _events(trace: Trace) -> Iterator[tuple[str, str]]:
    """Where, and what happens there. What follows an opening bracket only explains."""
    early = [attempt for attempt in trace.attempts if attempt.stage != Stage.REMATERIALIZE]
    for attempt in early:
        yield from _attempt_events(attempt)
    if remat := trace.rematerialization:
        place = f"in {Stage.REMATERIALIZE}"
        for register in remat.registers:
            yield place, f"rematerializes {register}"
        waves = remat.target_occupancy
        yield place, f"aims at {plural(waves, 'wave') if waves else 'fewer spills'}"
        for attempt in trace.attempts[len(early) :]:
            yield from _attempt_events(attempt)
        yield place, "rolls back" if remat.is_rolled_back else "keeps the rematerializations"


def _attempt_events(attempt: Attempt) -> Iterator[tuple[str, str]]:
    place = f"in {attempt.stage}, region {attempt.region}"
    yield "between regions", f"schedules region {attempt.region} in {attempt.stage}"
    for number, pick in enumerate(attempt.picks, 1):
        yield f"{place}, pick {number}", _describe_pick(pick, attempt)
    if pressure := attempt.pressure_after:
        yield place, f"counts {register_counts(*pressure)}"
    verdict = "reverts the order" if attempt.is_reverted else "keeps the order"
    yield place, f"{verdict} ({attempt.reason})" if attempt.reason else verdict


def _describe_pick(pick: Pick, attempt: Attempt) -> str:
    line = f"`{attempt.before[pick.node]}`" if pick.node < len(attempt.before) else ""
    details = ", by ".join(filter(None, (line, pick.reason)))
    return f"puts SU {pick.node} at the {'top' if pick.at_top else 'bottom'} ({details})"


def _outcome_difference(ours: Outcome, theirs: Outcome, names: tuple[str, str]) -> str | None:
    if isinstance(ours, Scheduled) and isinstance(theirs, Scheduled):
        return _code_difference(ours.function, theirs.function, names)
    kinds = [outcome.kind if isinstance(outcome, Failed) else None for outcome in (ours, theirs)]
    if kinds[0] == kinds[1]:
        return None
    mine, other = (
        f"ends with {o.kind} ({o.message})" if isinstance(o, Failed) else "gives valid code"
        for o in (ours, theirs)
    )
    return f"{names[0]} {mine}, but {names[1]} {other}"


def _code_difference(ours: Function, theirs: Function, names: tuple[str, str]) -> str | None:
    for mine, other in zip_longest(
        _canonical(ours), _canonical(theirs), fillvalue=(0, (), "nothing")
    ):
        if mine[:2] != other[:2]:
            block = min(mine[0], other[0]) if mine[1] and other[1] else max(mine[0], other[0])
            return f"in bb.{block} {names[0]} has {mine[2]} where {names[1]} has {other[2]}"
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
