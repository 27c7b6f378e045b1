"""Which line of the output is which line of the input, and which of them moved.

This is for the eye. Unlike the proof's pairing it takes in every line, and output that is invalid.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

from .....model import Function, Instruction
from .....model.mir import renumber


class Line(NamedTuple):
    block: int
    text: str
    instruction: Instruction | None
    """None for a block's label."""
    step: int
    """How many instructions come before it, as pressure counts them."""


def lines_of(function: Function) -> list[Line]:
    lines, step = list[Line](), 0
    for index, block in enumerate(function.blocks):
        lines.append(Line(index, f"bb.{block.number}:", None, step))
        for instruction in block.instructions:
            lines.append(Line(index, f"  {instruction.text}", instruction, step))
            lines += [Line(index, f"    {part.text}", part, step) for part in instruction.members]
            step += not instruction.is_debug
    return lines


def _operands(instruction: Instruction, are_defs: bool) -> tuple[str, ...]:
    """LLVM respells flags and implicit physical registers."""
    kept = (o for o in instruction.operands if o.is_virtual or not o.is_implicit)
    return tuple(operand.plain for operand in kept if operand.is_def == are_defs)


_LIKENESSES: tuple[Callable[[int, Instruction], Hashable], ...] = (
    lambda block, i: (block, i.opcode, _operands(i, True), _operands(i, False), i.memory),
    lambda block, i: (block, i.opcode, _operands(i, True), _operands(i, False)),
    lambda _, i: (i.opcode, _operands(i, True), _operands(i, False)),
    # A reader of a rematerialized register, and then the new def of that register.
    lambda block, i: (block, i.opcode, _operands(i, True)),
    lambda _, i: (i.opcode, _operands(i, False)),
    lambda _, i: _operands(i, True) or None,
)
"""The closest first."""


def match_lines(before: Function, after: Function) -> dict[int, int]:
    """From a place in `lines_of(before)` to one in `lines_of(after)`."""
    old, new = lines_of(renumber(before)), lines_of(after)
    labels = [[at for at, line in enumerate(side) if not line.instruction] for side in (old, new)]
    partners = dict(zip(*labels, strict=False))
    for likeness in _LIKENESSES:
        waiting, taken = defaultdict[Hashable, deque[int]](deque), set(partners.values())
        for at, (block, _, instruction, _) in enumerate(old):
            if instruction and at not in partners and (key := likeness(block, instruction)):
                waiting[key].append(at)
        for at, (block, _, instruction, _) in enumerate(new):
            if instruction and at not in taken and (queue := waiting[likeness(block, instruction)]):
                partners[queue.popleft()] = at
    return dict(sorted(partners.items()))


def moved_lines(old: list[Line], new: list[Line], partners: dict[int, int]) -> set[int]:
    """The fewest lines of the input whose moves explain the output's order."""
    # The longest increasing subsequence, which difflib would take quadratic time to miss.
    ends, previous = list[int](), dict[int, int | None]()
    for at, place in partners.items():
        if old[at].block == new[place].block:
            length = bisect_left(ends, place, key=partners.__getitem__)
            previous[at] = ends[length - 1] if length else None
            ends[length : length + 1] = [at]
    moved, stayed = set(partners), ends[-1] if ends else None
    while stayed is not None:
        moved.remove(stayed)
        stayed = previous[stayed]
    return moved
