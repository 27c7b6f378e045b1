"""Picks the instructions that can move to another function, and strips what held only in theirs."""

import re
from collections.abc import Sequence
from itertools import islice

from ...model import Instruction, Operand
from ...model.mir import parse_memory_operand, split_outside_brackets
from ...model.target import traits_of

_COMPUTES = frozenset({"valu", "salu", "smem", "ds", "flat", "mubuf", "mtbuf"})
_IS_TIED_DOWN = frozenset({
    "side-effects", "terminator", "call", "meta", "not-duplicable", "flat-scratch", "async-count",
    "tensor-count",
})  # fmt: skip
_ALWAYS_READABLE = ("$exec", "$mode", "$flat_scr")
_CONDITIONS = ("$scc", "$vcc")
_PRIVATE_SPACE = 5
_GLOBAL_FOR_CONSTANT = {4: 1, 6: 1}
_POINTER = re.compile(r" (?:from|into|on) .*")
_PROMISE = re.compile(r'\b(?:invariant|dereferenceable) |(?<![^ ])"[^"]*" ')


def portable_code(instructions: Sequence[Instruction], length: int) -> list[Instruction]:
    """Of the first so many. They set each condition that they read, and none in vain."""
    code = []
    conditions: set[str] = set()
    for instruction in islice((i for i in instructions if not i.is_debug), length):
        is_portable = _is_portable(instruction) and _conditions(instruction, False) <= conditions
        conditions -= _conditions(instruction, True)
        if is_portable:
            code.append(instruction)
            conditions |= _conditions(instruction, True)
    needed = []
    conditions.clear()
    for instruction in reversed(code):
        if _has_result(instruction) or conditions & _conditions(instruction, True):
            needed.append(_stripped(instruction))
            conditions -= _conditions(instruction, True)
            conditions |= _conditions(instruction, False)
    return needed[::-1]


def _conditions(instruction: Instruction, as_def: bool) -> set[str]:
    operands = (operand for part in instruction.parts for operand in part.operands)
    return {o.unit for o in operands if o.unit in _CONDITIONS and o.is_def == as_def}


def _has_result(instruction: Instruction) -> bool:
    stores = "store" in traits_of(instruction.opcode)
    return stores or any(operand.is_def and operand.is_virtual for operand in instruction.operands)


def _is_portable(instruction: Instruction) -> bool:
    traits = traits_of(instruction.opcode)
    accesses = map(parse_memory_operand, instruction.memory)
    written = [o.register for o in instruction.operands if o.is_def and o.is_virtual]
    return (
        (instruction.opcode == "COPY" or not traits.isdisjoint(_COMPUTES))
        and traits.isdisjoint(_IS_TIED_DOWN)
        and not instruction.members
        and not instruction.opcode.startswith("SI_")
        and len(written) == len(set(written))
        and all(map(_is_portable_operand, instruction.operands))
        and all(access and access.address_space != _PRIVATE_SPACE for access in accesses)
    )


def _is_portable_operand(operand: Operand) -> bool:
    if not operand.register:
        return operand.immediate is not None or operand.plain.startswith("$")
    if not operand.is_def and "undef" in operand.flags:
        return False
    if operand.is_virtual:
        return not (operand.is_def and operand.subregister.endswith(("lo16", "hi16")))
    if operand.unit in _CONDITIONS:
        # A def of one half would pass for a def of both.
        return operand.is_implicit
    return operand.unit in _ALWAYS_READABLE and not operand.is_def


def _stripped(instruction: Instruction) -> Instruction:
    """Flags such as `nuw` and `nnan` speak of the donor's values."""
    flags = tuple(flag for flag in instruction.flags if flag == "nofpexcept")
    memory = tuple(map(_anonymous_access, instruction.memory))
    return Instruction("", instruction.opcode, flags, instruction.operands, (), memory).replace()


def _anonymous_access(text: str) -> str:
    """The same size, order and kind of memory, at an unknown address that may be written."""
    access = parse_memory_operand(text)
    assert access
    kind = _PROMISE.sub("", _POINTER.sub("", split_outside_brackets(text[1:-1], ",")[0]))
    space = _GLOBAL_FOR_CONSTANT.get(access.address_space, access.address_space)
    return f"({kind}, align 1, addrspace {space})"
