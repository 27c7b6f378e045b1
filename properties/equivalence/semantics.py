"""The few opcodes that are not uninterpreted, and how the others read their operands."""

import re
from collections.abc import Hashable
from functools import cache, lru_cache

from ...model import Operand
from ...model.target import agpr_form, find_opcode
from ..effects import Effects, Role
from .terms import SCALAR_LOAD

COPIES = frozenset({
    "COPY", "S_MOV_B32", "S_MOV_B64", "S_MOV_B32_term", "S_MOV_B64_term", "S_MOV_B64_IMM_PSEUDO",
    "V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_e32", "V_MOV_B64_e64", "V_MOV_B64_PSEUDO",
    "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "V_ACCVGPR_READ_B32_e64",
    "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_MOV_B32",
})  # fmt: skip
_SCALAR_LOAD = re.compile(r"S_LOAD_DWORD(?:X\d+)?_IMM(?:_ec)?")

# Bit 2a + b of a table is the result for the bits a and b of the two operands.
AND = 0b1000
_TRUTH_TABLES = {
    "AND": AND, "OR": 0b1110, "XOR": 0b0110, "NAND": 0b0111, "NOR": 0b0001, "XNOR": 0b1001,
    "ANDN2": 0b0100, "ORN2": 0b1101, "ANDN1": 0b0010, "ORN1": 0b1011, "NOT": 0b0011,
}  # fmt: skip
_MASK_OPERATION = re.compile(r"S_([A-Z\d]+)(_SAVEEXEC)?_B(?:32|64)(?:_term)?")
_CARRY_READERS = ("V_CNDMASK_", "V_ADDC_", "V_SUBB")
_STACK_NAME = re.compile(r"(%(?:bb|stack)\.\d+)\..*")


@cache
def mask_operation(opcode: str) -> tuple[int, bool] | None:
    """The truth table, and whether the result goes to $exec while the old mask is saved."""
    match = _MASK_OPERATION.fullmatch(opcode)
    if not match or match[1] not in _TRUTH_TABLES:
        return None
    return _TRUTH_TABLES[match[1]], bool(match[2])


def shape_and_offset(effects: Effects) -> tuple[tuple[Hashable, ...], int]:
    """A scalar load of constant memory has its width and offset taken out of its shape.

    Rematerialization may narrow these, so each word is a function of its own address.
    """
    shape = shape_of(effects)
    if effects.role is Role.PURE and "smem" in effects.traits:
        match shape:
            case (str(name), "def", "use", int(offset), *options) if _SCALAR_LOAD.fullmatch(name):
                return (SCALAR_LOAD, *options), offset
    return shape, 0


def is_cross_lane(effects: Effects) -> bool:
    """Such as readlane, DPP, permutes and matrix instructions."""
    traits = effects.traits
    return (
        "convergent" in traits
        and "compare" not in traits
        and (hides_code(effects) or not traits.isdisjoint(("valu", "ds", "flat")))
        and "call" not in traits
        and not effects.instruction.opcode.startswith(("V_READFIRSTLANE", "V_CMP", "V_WRITELANE"))
    )


def ignores_exec(effects: Effects) -> bool:
    return effects.instruction.opcode.startswith(("V_READLANE", "V_WRITELANE"))


def hides_code(effects: Effects) -> bool:
    """A callee or inline assembly runs under $exec whether or not the operands say so."""
    return "call" in effects.traits or effects.instruction.opcode.startswith("INLINEASM")


@lru_cache(maxsize=1 << 14)
def results_of(effects: Effects) -> list[int]:
    """The positions of the defs. An undeclared `implicit-def $exec` only pins an instruction."""
    opcode = find_opcode(effects.instruction.opcode)
    declares_exec = not opcode or "$exec" in opcode.implicit_defs or hides_code(effects)
    return [
        position
        for position, operand in enumerate(effects.operands)
        if operand.is_def and operand.register
        if declares_exec or not (operand.is_implicit and operand.unit == "$exec")
    ]


def reads_own_bit(effects: Effects, position: int) -> bool:
    """Whether a scalar operand is a mask, of which each lane reads its own bit."""
    opcode = find_opcode(effects.instruction.opcode)
    if not opcode or not opcode.name.startswith(_CARRY_READERS):
        return False
    return effects.operands[position].is_implicit or position == opcode.positions.get("src2")


def writes_own_bit(effects: Effects, position: int) -> bool:
    """Whether a scalar result is a mask, in which each inactive lane has a zero."""
    traits = effects.traits
    is_compare = "compare" in traits or effects.instruction.opcode.startswith("V_CMP")
    return "valu" in traits and (is_compare or position > 0)


@lru_cache(maxsize=1 << 14)
def shape_of(effects: Effects) -> tuple[Hashable, ...]:
    """The instruction less its registers. Both forms of an MFMA have one shape."""
    opcode = effects.instruction.opcode
    return (agpr_form(opcode) or opcode, *map(_operand_shape, effects.operands))


@lru_cache(maxsize=1 << 14)
def _operand_shape(operand: Operand) -> Hashable:
    if operand.register:
        return "def" if operand.is_def else "use"
    if operand.immediate is not None:
        return operand.immediate
    return _STACK_NAME.sub(r"\1", "".join(operand.plain.split()))


def may_be_respelled(first: tuple[Hashable, ...], second: tuple[Hashable, ...]) -> bool:
    """Whether two shapes differ only where one has a number and the other a symbolic form."""
    return len(first) == len(second) and all(
        one == other or ({type(one), type(other)} == {int, str} and "use" not in (one, other))
        for one, other in zip(first, second, strict=True)
    )
