"""Faults in the input that LLVM's verifier lets through, and that only the scheduler trips over."""

import re

from ...model import Failed, Function
from ...model.target import find_opcode, physical_lane_mask
from ...properties import undefined_reads
from . import logs

_COMPLAINTS = {
    "incomplete machine model": "it has a pseudo instruction that is expanded before scheduling",
    "hasTracksLiveness": "the scheduler needs `tracksRegLiveness: true` here",
}


def complaint_in(log: str) -> str | None:
    """A patch can make LLVM say these of valid input too."""
    return next((meaning for words, meaning in _COMPLAINTS.items() if words in log), None)


def input_fault(function: Function, crash: Failed) -> str | None:
    if any(instruction.opcode == "PHI" for instruction in function.instructions()):
        return "it has a PHI, which LLVM eliminates before scheduling and cannot schedule here"
    # A release build may get a signal where an assertion build says what is wrong.
    if "not jointly dominated" not in crash.log and not logs.is_signal(crash.rule):
        return None
    # The stack pointer and its like are reserved, and need no def.
    reserved = [
        physical_lane_mask(name)
        for name in re.findall(r"\$\w+", function.section("machineFunctionInfo"))
    ]
    for unit, lanes in undefined_reads(function):
        for other, taken in reserved:
            lanes &= ~taken if other == unit else -1
        if unit[0] == "$" and lanes:
            name = f"{unit}{(lanes.bit_length() - 1) // 2}" if unit.endswith("gpr") else unit
            return f"it reads {name}, which is neither live-in nor written"
    return None


def is_before_two_address_pass(function: Function) -> bool:
    """Such code can be scheduled, but the allocator handles it only by luck."""
    for instruction in function.instructions():
        opcode, operands = find_opcode(instruction.opcode), instruction.operands
        if instruction.opcode in ("PHI", "REG_SEQUENCE", "INSERT_SUBREG"):
            return True
        for slot, operand in zip(opcode.operands if opcode else (), operands, strict=False):
            is_tied = slot.tied_to is not None and operand.is_virtual
            if is_tied and operand.register != operands[slot.tied_to or 0].register:
                return True
    return False
