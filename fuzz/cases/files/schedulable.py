"""Says which scheduler gets some MIR, and refuses what neither could get."""

import re

from ....model import POST_RA, PRE_RA, Function, InputError, Instruction, Module, Pass
from ....model.target import find_class, find_opcode
from .places import line_of

_POST_RA_SCHEDULER = re.compile(
    r"^(?>.*?RUN:).*-(?:run-pass|passes|start-before)[= ]\S*(?:postmisched|post-RA-sched)", re.M
)


def scheduler_of(module: Module, text: str) -> Pass:
    for function in module.functions:
        if problem := _foreign(function) or _unselected(function) or _half_allocated(function):
            what, quoted = problem
            raise InputError(f"function {function.name} is {what}", line_of(text, function, quoted))
    if any(map(_has_virtual_registers, module.functions)):
        return PRE_RA
    # Typed code has no mark of an allocator, but a test says what it is for.
    is_marked = any(_defines_renamable(i) for f in module.functions for i in f.instructions())
    return POST_RA if is_marked or _POST_RA_SCHEDULER.search(text) else PRE_RA


def _foreign(function: Function) -> tuple[str, str] | None:
    """One unknown opcode is not enough: it may be newer than our tables."""
    if any(
        i.opcode.startswith(("S_", "V_", "SI_")) or ("$exec" in i.text and find_opcode(i.opcode))
        for i in function.instructions()
    ):
        return None
    for instruction in function.instructions():
        if not find_opcode(instruction.opcode) and not instruction.opcode.startswith("G_"):
            return f"not AMDGPU code: {instruction.opcode} is no AMDGPU opcode", instruction.text
    return None


def _unselected(function: Function) -> tuple[str, str] | None:
    generic = next((i for i in function.instructions() if i.opcode.startswith("G_")), None)
    return generic and ("not through instruction selection yet", generic.text)


def _half_allocated(function: Function) -> tuple[str, str] | None:
    """Only an allocator writes `renamable`, but a stray one survives in some scheduler tests."""
    marked = next(filter(_defines_renamable, function.instructions()), None)
    if marked and _has_virtual_registers(function) and _lost_scalar_registers(function):
        return "in the middle of register allocation, where no scheduler runs", marked.text
    return None


def _defines_renamable(instruction: Instruction) -> bool:
    return "renamable" in instruction.text and any(
        operand.is_def and "renamable" in operand.flags for operand in instruction.operands
    )


def _has_virtual_registers(function: Function) -> bool:
    return any(o.is_virtual for i in function.instructions() for o in i.operands)


def _lost_scalar_registers(function: Function) -> bool:
    """AMDGPU allocates them first. They then stay in the table, but are gone from the code."""
    listed = [find_class(row.get("class", "")) for row in function.table("registers")]
    return any(kind and kind.bank == "sgpr" for kind in listed) and not any(
        kind.bank == "sgpr" for kind in function.classes.values()
    )
