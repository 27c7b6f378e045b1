"""Mends the liveness flags of a function whose instructions were put in another order."""

from ..model import Function, Instruction, Operand
from .liveness import LIVENESS_FLAGS, Liveness, Step


def with_true_flags(function: Function) -> Function:
    """The function with `undef` where a new order needs it. LLVM adds `dead` when it reads it."""
    liveness = Liveness(function, trusts_undef=False)
    blocks = []
    for index, block in enumerate(function.blocks):
        steps = iter(liveness.steps(index))
        blocks.append(
            block.with_instructions(
                [i if i.is_debug else _reflagged(i, next(steps)) for i in block.instructions]
            )
        )
    return Function(function.name, function.header, blocks)


def _reflagged(instruction: Instruction, steps: list[Step]) -> Instruction:
    by_unit = {step.touch.unit: step for step in steps}

    def reflag(operand: Operand) -> Operand:
        flags = operand.flags - {"killed"}
        if operand.is_virtual and operand.is_def:
            touch, defined, live = by_unit[operand.unit]
            flags -= LIVENESS_FLAGS
            if operand.subregister and not defined & (live & ~touch.written | touch.read):
                flags |= {"undef"}
        return operand if flags == operand.flags else operand.replace(flags=flags)

    return instruction.map_operands(reflag)
