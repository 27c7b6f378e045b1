"""Refuses MIR that is not for AMDGPU, or is from a stage at which the scheduler does not run."""

import re

from ....model import Function, InputError, Instruction, Module
from ....model.target import find_class, find_opcode
from .places import line_at, line_of

_ALLOCATED = "past register allocation, and the scheduler runs before it"
_POST_RA_SCHEDULER = re.compile(
    r"^(?>.*?RUN:).*-(?:run-pass|passes)[= ]\S*(?:postmisched|post-RA-sched)", re.MULTILINE
)


def require_schedulable(module: Module, text: str) -> None:
    for function in module.functions:
        if problem := _foreign(function) or _unselected(function) or _allocated(function):
            what, quoted = problem
            raise InputError(f"function {function.name} is {what}", line_of(text, function, quoted))
    # Typed code has no mark of an allocator, but a test says what it is for.
    if not any(map(_has_virtual_registers, module.functions)):
        if line := _POST_RA_SCHEDULER.search(text):
            raise InputError(f"this test is {_ALLOCATED}", line_at(text, line.start()))


def _foreign(function: Function) -> tuple[str, str] | None:
    """One unknown opcode is not enough: it may be newer than our tables."""
    if any(
        i.opcode.startswith(("S_", "V_", "SI_")) or ("$exec" in i.text and find_opcode(i.opcode))
        for i in function.instructions()
    ):
        return None
    for instruction in function.instructions():
        if not find_opcode(instruction.opcode):
            return f"not AMDGPU code: {instruction.opcode} is no AMDGPU opcode", instruction.text
    return None


def _unselected(function: Function) -> tuple[str, str] | None:
    generic = next((i for i in function.instructions() if i.opcode.startswith("G_")), None)
    return generic and ("not through instruction selection yet", generic.text)


def _allocated(function: Function) -> tuple[str, str] | None:
    """Only an allocator writes `renamable`, but a stray one survives in some scheduler tests."""
    marked = next(filter(_defines_renamable, function.instructions()), None)
    if marked and (not _has_virtual_registers(function) or _lost_scalar_registers(function)):
        return _ALLOCATED, marked.text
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
