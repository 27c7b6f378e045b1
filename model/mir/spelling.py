"""LLVM does not print everything the way it reads it.

Follows `SIInstrInfo::fixImplicitOperands` in `SIInstrInfo.cpp`.
"""

from functools import lru_cache

from ..target import find_opcode
from .function import Function
from .instruction import Instruction
from .operand import Operand


def narrow_vcc(function: Function) -> Function:
    """In a wave32 function, LLVM's parser turns each implicit `$vcc` into `$vcc_lo`."""
    if "$vcc" not in "".join([instruction.text for instruction in function.instructions()]):
        return function
    return function.map_instructions(lambda i: _narrowed(i) if "$vcc" in i.text or i.members else i)


@lru_cache(maxsize=1 << 12)
def _narrowed(instruction: Instruction) -> Instruction:
    def narrow(operand: Operand) -> Operand:
        is_wide = operand.is_implicit and operand.register == "$vcc"
        return operand.replace(register="$vcc_lo") if is_wide else operand

    if instruction.opcode.startswith("INLINEASM") and not instruction.members:
        return instruction
    return instruction.map_operands(narrow)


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


def widen_vcc(instruction: Instruction) -> Instruction:
    """As LLVM's parser wants it, which refuses the narrow form that it makes itself."""

    def widen(operand: Operand) -> Operand:
        is_narrow = operand.is_implicit and operand.register == "$vcc_lo"
        return operand.replace(register="$vcc") if is_narrow else operand

    if has_narrowed_vcc(instruction):
        instruction = instruction.replace(operands=[*map(widen, instruction.operands)])
    members = tuple(map(widen_vcc, instruction.members))
    return instruction if members == instruction.members else instruction.bundled_with(members)
