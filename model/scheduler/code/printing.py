"""Turns the scheduled program back into a function.

Follows `MIRPrinter.cpp`.
"""

import re

from ...mir import Function, Instruction, Operand
from .liveness import Liveness
from .ops import Op, physical_words
from .program import Program

_LIVENESS_FLAGS = frozenset({"dead", "undef"})


def print_function(program: Program, liveness: Liveness, occupancy: int) -> Function:
    function = program.function
    blocks = [
        block.with_instructions([_with_flags(op, program, liveness) for op in ops])
        for block, ops in zip(function.blocks, program.blocks, strict=True)
    ]
    return Function(function.name, with_occupancy(_with_classes(program), occupancy), blocks)


def _with_flags(op: Op, program: Program, liveness: Liveness) -> Instruction:
    positions = iter(range(len(op.operands)))

    def change(operand: Operand) -> Operand:
        index, flags, name = next(positions), operand.flags, operand.register_class
        if not operand.register:
            return operand
        if operand.is_def:
            flags -= _LIVENESS_FLAGS
            flags |= {flag for flag, at in (("dead", op.dead), ("undef", op.undef)) if index in at}
        elif "killed" in flags and _loses_kill_flag(op, operand, liveness):
            flags -= {"killed"}
        if operand.is_virtual:
            # A class is named on each def, as the def that named it may have moved or gone.
            is_named = name or operand.on_left or operand.register not in liveness.written
            name = program.classes[operand.register].name if is_named else ""
        if flags == operand.flags and name == operand.register_class:
            return operand
        return operand.replace(register_class=name, flags=flags)

    return op.instruction.map_operands(change)


def _loses_kill_flag(op: Op, operand: Operand, liveness: Liveness) -> bool:
    if operand.is_virtual or op not in liveness.killers:
        return True
    if operand.register == "$m0":
        # The interval of a reserved register is computed without a look at its readers.
        return False
    return not liveness.tracked_words.isdisjoint(physical_words(operand.register))


def _with_classes(program: Program) -> str:
    """The header, with the classes that the MFMA rewrite has changed."""
    header = program.function.header
    for register, old in program.function.classes.items():
        if (new := program.classes[register]) != old:
            row = rf"(\bid:\s*{re.escape(register[1:])}[,\s]+class:\s*)\w+"
            header = re.sub(row, rf"\g<1>{new.name}", header)
    return header


def with_occupancy(header: str, occupancy: int) -> str:
    field = f"occupancy: {occupancy}"
    for pattern, replacement in (
        (r"\boccupancy:\s*\d+", field),
        (r"^(machineFunctionInfo:\s*\{)\s*\}", rf"\1 {field} }}"),
        (r"^(machineFunctionInfo:\s*\{)", rf"\1 {field},"),
        (r"^(machineFunctionInfo:.*\n)( +)", rf"\1\2{field}\n\2"),
        (r"^machineFunctionInfo:.*\n|\Z", f"machineFunctionInfo:\n  {field}\n"),
    ):
        header, count = re.subn(pattern, replacement, header, count=1, flags=re.MULTILINE)
        if count:
            break
    return header
