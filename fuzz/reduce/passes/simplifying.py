"""Passes that keep an instruction, and make it or its operands plainer."""

import re
from collections.abc import Callable, Sequence

from ....model import Function, Instruction, Operand
from ....model.mir import parse_instruction, parse_operand
from ....model.target import find_opcode
from ..draft import NO_EDITS, Draft, Edits, function_edits
from ..places import Place, edited, places
from ..repair import def_text, is_optional, opaque, repaired

_ZEROED = ("src0", "src1", "src2", "offset", "cpol")
_ACCESS = re.compile(r" (?:from|into|on) (?:`[^`]*`|[^,])*?(?=,|\)$)|, (?:!|align|basealign)[^,)]*")


def _rewriting(case: Draft, change: Callable[[Instruction], Instruction | None]) -> Edits:
    """For a change that keeps the instruction, and returns None where it does not apply."""
    function = case.function

    def applies(instruction: Instruction) -> bool:
        changed = None if instruction.members else change(instruction)
        return changed is not None and changed.text != instruction.text

    return function_edits(
        case,
        places(function, applies),
        lambda chosen: repaired(case, edited(function, chosen, change)),
    )


def plain_opcodes(case: Draft) -> Edits:
    """A move of zero has no inputs, and neither has an opaque def."""

    def change(instruction: Instruction) -> Instruction | None:
        defs = [o for o in instruction.operands if o.is_def and "dead" not in o.flags]
        if len(defs) != 1 or not defs[0].is_virtual or not defs[0].on_left:
            return None
        found, result = case.function.classes[defs[0].unit], defs[0]
        bits = 16 * result.lanes.bit_count() if result.subregister else found.bits
        if (found.bank, bits) == ("vgpr", 32):
            target = result.replace(flags=result.flags & {"undef"}).text
            return parse_instruction(f"{target} = V_MOV_B32_e32 0, implicit $exec")
        return opaque([def_text(case.function, result)], ())

    return _rewriting(case, change)


def plain_constants(case: Draft) -> Edits:
    def change(instruction: Instruction) -> Instruction:
        opcode, operands = find_opcode(instruction.opcode), list(instruction.operands)
        for name, at in opcode.positions.items() if opcode else ():
            if name in _ZEROED and at < len(operands) and operands[at].immediate:
                operands[at] = parse_operand("0")
        return instruction.replace(operands=operands)

    return _rewriting(case, change)


def plain_flags(case: Draft) -> Edits:
    def change(instruction: Instruction) -> Instruction:
        text = instruction.map_operands(plain).replace(attachments=()).text
        for flag in set(instruction.flags) - {"nofpexcept"}:
            text = text.replace(f"{flag} ", "", 1)
        return parse_instruction(text)

    def plain(operand: Operand) -> Operand:
        flags = (
            operand.flags - {"killed", "renamable"} - ({"dead"} if operand.is_virtual else set())
        )
        return operand.replace(flags=flags) if operand.register else operand

    return _rewriting(case, change)


def plain_memory_operands(case: Draft) -> Edits:
    return _rewriting(case, lambda i: i.replace(memory=[*map(without_pointer, i.memory)]))


def without_pointer(memory_operand: str) -> str:
    return _ACCESS.sub("", memory_operand)


def drop_memory_operands(case: Draft) -> Edits:
    if case.needs_memory_operands:
        return NO_EDITS
    return _rewriting(case, lambda instruction: instruction.replace(memory=()))


def _operand_edits(
    case: Draft, change: Callable[[Instruction, int], Operand | None], **how: bool
) -> Edits:
    """`change` returns the operand itself where it does not apply, and None to drop it."""
    function = case.function
    items = [
        (index, at, position)
        for index, block in enumerate(function.blocks)
        for at, instruction in enumerate(block.instructions)
        if not instruction.members and not instruction.is_debug
        for position, operand in enumerate(instruction.operands)
        if operand.register and change(instruction, position) is not operand
    ]

    def apply(chosen: Sequence[tuple[int, int, int]]) -> Function:
        blocks = [block.with_instructions(block.instructions) for block in function.blocks]
        for index, at, position in reversed(chosen):
            instruction = blocks[index].instructions[at]
            operands: list[Operand | None] = list(instruction.operands)
            operands[position] = change(function.blocks[index].instructions[at], position)
            blocks[index].instructions[at] = instruction.replace(operands=[*filter(None, operands)])
        return repaired(case, Function(function.name, function.header, blocks), **how)

    return function_edits(case, items, apply)


def drop_operands(case: Draft) -> Edits:
    def change(instruction: Instruction, position: int) -> Operand | None:
        operand = instruction.operands[position]
        return None if is_optional(instruction, operand) else operand

    return _operand_edits(case, change)


def constant_operands(case: Draft) -> Edits:
    """Puts zero for a source of vector arithmetic.

    Comparisons and scalars keep theirs: a constant there could close the path that shows the bug.
    """

    def change(instruction: Instruction, position: int) -> Operand:
        operand, opcode = instruction.operands[position], find_opcode(instruction.opcode)
        if not opcode or position >= len(opcode.operands) or operand.is_def:
            return operand
        slot = opcode.operands[position]
        takes_constant = slot.classes[0].startswith("vs_") and "compare" not in opcode.traits
        is_source = slot.name.startswith("src") and slot.tied_to is None
        return parse_operand("0") if is_source and takes_constant else operand

    return _operand_edits(case, change)


def share_operands(case: Draft) -> Edits:
    """Reads the first register of the same class instead, so that another def can go."""
    function = case.function
    first: dict[str, str] = {}
    for instruction in function.blocks[0].instructions:
        for operand in instruction.operands:
            if operand.is_def and operand.is_virtual and not operand.subregister:
                first.setdefault(function.classes[operand.unit].name, operand.unit)

    def change(instruction: Instruction, position: int) -> Operand:
        operand = instruction.operands[position]
        is_tied = any(o.is_def and o.unit == operand.unit for o in instruction.operands)
        if not operand.is_virtual or is_tied or operand.is_implicit:
            return operand
        found = function.classes[operand.unit]
        is_word = found.bank == "vgpr" and operand.subregister and operand.lanes.bit_count() == 2
        other = first.get("vgpr_32" if is_word else found.name, operand.unit)
        if other == operand.unit:
            return operand
        return operand.replace(other, "" if is_word else None, "", operand.flags - {"undef"})

    return _operand_edits(case, change)


def open_bundles(case: Draft) -> Edits:
    function = case.function

    def apply(chosen: Sequence[Place]) -> Function:
        blocks = [
            block.with_instructions(
                [
                    part
                    for at, instruction in enumerate(block.instructions)
                    for part in (
                        instruction.unbundled() if (index, at) in chosen else [instruction]
                    )
                ]
            )
            for index, block in enumerate(function.blocks)
        ]
        return Function(function.name, function.header, blocks)

    return function_edits(case, places(function, lambda instruction: instruction.members), apply)
