"""Addresses instructions and text by position."""

from collections.abc import Callable, Sequence

from ...model import Function, Instruction

Place = tuple[int, int]
"""A block's index, and an instruction's index in it."""


def places(function: Function, wanted: Callable[[Instruction], object]) -> list[Place]:
    return [
        (index, at)
        for index, block in enumerate(function.blocks)
        for at, instruction in enumerate(block.instructions)
        if wanted(instruction)
    ]


def edited(
    function: Function, chosen: Sequence[Place], change: Callable[[Instruction], Instruction | None]
) -> Function:
    marked = set(chosen)
    blocks = list(function.blocks)
    for index in {index for index, _ in chosen}:
        old = enumerate(blocks[index].instructions)
        new = (change(i) if (index, at) in marked else i for at, i in old)
        blocks[index] = blocks[index].with_instructions([*filter(None, new)])
    return Function(function.name, function.header, blocks)


def without_spans(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text
