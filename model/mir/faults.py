"""The faults of a function that show without LLVM's verifier.

Follows a few checks of `MachineVerifier.cpp`.
"""

from ..target import find_opcode
from .function import Function
from .instruction import Instruction

_LEAST_ASM_OPERANDS = 2


def first_fault(function: Function) -> tuple[Instruction, str] | None:
    """A missing operand, a subregister that its class lacks, or a read of what nothing defines."""
    instructions = [i for i in function.instructions() if not i.is_debug]
    defined = {o.register for i in instructions for o in i.operands if o.is_def}
    for instruction in instructions:
        opcode = find_opcode(instruction.opcode)
        least = len(opcode.operands) if opcode else 0
        if instruction.opcode.startswith("INLINEASM"):
            least = _LEAST_ASM_OPERANDS
        if sum(not operand.is_implicit for operand in instruction.operands) < least:
            return instruction, f"{instruction.opcode} needs {least} operands"
        for operand in (operand for operand in instruction.operands if operand.is_virtual):
            if (
                operand.subregister
                and operand.lanes & ~function.classes[operand.register].lane_mask
            ):
                return instruction, f"{operand.register} has no {operand.subregister}"
            if operand.register not in defined and "undef" not in operand.flags:
                return instruction, f"{operand.register} is read, but has no def"
    return None
