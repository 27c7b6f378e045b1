"""Guesses which event of the output is which event of the input. The proof checks the guess."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from ...model import Function
from ...model.mir import parse_memory_operand
from ..effects import Effects, effects_of
from .semantics import COPIES, shape_of

Key = Callable[[Effects], Hashable]


def _location(effects: Effects) -> Hashable:
    accesses = map(parse_memory_operand, effects.instruction.memory)
    return shape_of(effects), *((a.pointer, a.offset, a.words) for a in accesses if a)


def _by_name(effects: Effects) -> Hashable:
    return _location(effects), effects.key


def _by_computation(function: Function) -> Key:
    """Tells events apart by a rough digest of how their operands come about."""
    digests: dict[str, int] = {}
    of_instruction: dict[Effects, int] = {}
    for effects in map(effects_of, function.instructions()):
        read = [
            digests.get(operand.plain) or (digests.get(operand.unit, operand.unit), operand.lanes)
            for operand in effects.operands
            if operand.unit and not operand.is_def and operand.unit != "$exec"
        ]
        shape = None if effects.instruction.opcode in COPIES and read else shape_of(effects)
        digest = of_instruction[effects] = hash((shape, *read)) or 1
        for operand in effects.operands:
            if operand.is_def:
                digests[operand.plain] = digests[operand.unit] = digest
    return lambda effects: (_location(effects), of_instruction.get(effects))


def tie_breakers(before: Function, after: Function) -> Iterator[tuple[Key, Key]]:
    """Ways to tell alike events apart, for the input and the output, the likeliest first."""
    yield _by_name, _by_name
    yield _location, _location
    yield _by_computation(before), _by_computation(after)


def pair_events(
    before: Sequence[Effects], after: Sequence[Effects], tie_breaker: tuple[Key, Key]
) -> list[int | None]:
    """For each event of the output, the index of its partner. Equal events pair in order."""
    if before == after and tie_breaker[0] is _by_name:
        return list(range(len(after)))
    partners: list[int | None] = [None] * len(after)
    free: Sequence[int] = range(len(before))
    for before_key, after_key in (tie_breaker, (_location, _location), (shape_of, shape_of)):
        waiting: dict[Hashable, deque[int]] = {}
        for index in free:
            waiting.setdefault(before_key(before[index]), deque()).append(index)
        for position, effects in enumerate(after):
            if partners[position] is None and (queue := waiting.get(after_key(effects))):
                partners[position] = queue.popleft()
        free = sorted(index for queue in waiting.values() for index in queue)
        if not free:
            break
    return partners
