"""LLVM does not print everything the way it reads it."""

from ..target import find_opcode
from .function import Function
from .instruction import Instruction
from .operand import Operand


def narrow_vcc(function: Function) -> Function:
    """In a wave32 function, LLVM's parser turns each implicit `$vcc` into `$vcc_lo`."""

    def narrow(operand: Operand) -> Operand:
        is_wide = operand.is_implicit and operand.register == "$vcc"
        return operand.replace(register="$vcc_lo") if is_wide else operand

    def change(instruction: Instruction) -> Instruction:
        is_affected = "$vcc" in instruction.text and not instruction.opcode.startswith("INLINEASM")
        return (
            instruction.map_operands(narrow) if is_affected or instruction.members else instruction
        )

    if not any("$vcc" in instruction.text for instruction in function.instructions()):
        return function
    return function.map_instructions(change)


def has_narrowed_vcc(instruction: Instruction) -> bool:
    """Whether it has an implicit `$vcc_lo` where its opcode declares `$vcc`."""
    opcode = "$vcc_lo" in instruction.text and find_opcode(instruction.opcode)
    if not opcode:
        return False
    implicit = {(o.register, o.is_def) for o in instruction.operands if o.is_implicit}
    return any(
        "$vcc" in declared and ("$vcc_lo", is_def) in implicit and ("$vcc", is_def) not in implicit
        for declared, is_def in ((opcode.implicit_uses, False), (opcode.implicit_defs, True))
    )
