"""The base operands, offset and width of a memory instruction.

Follows `SIInstrInfo::getMemOperandsWithOffsetWidth` in `SIInstrInfo.cpp`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...mir import Operand
from ...target import RegisterClass
from ..code.ops import Op, operand_bytes

_STRIDE = 64


class Address(NamedTuple):
    bases: tuple[Operand, ...]
    offset: int
    width: int
    """Of the data registers, in bytes."""


def find_address(op: Op, classes: Mapping[str, RegisterClass]) -> Address | None:
    """None where LLVM does not look into the instruction."""

    def present(*names: str) -> list[Operand]:
        return [operand for name in names if (operand := op.named(name))]

    traits, offset = op.traits, op.number("offset")
    if "ds" in traits:
        bases, data = present("addr"), present("vdst") or present("data0", "data1")
        if not bases or not data:
            return None
        if op.named("offset"):
            data = data[:1]
        else:
            first = op.number("offset0") & 0xFF
            if first + 1 != op.number("offset1") & 0xFF:
                return None
            element = operand_bytes(data[0], classes) // (2 if "load" in traits else 1)
            offset = first * element * (_STRIDE if "2ST64" in op.name else 1)
    elif "buffer" in traits:
        bases = [base for base in present("srsrc", "vaddr", "soffset") if is_register(base)]
        data, offset = present("vdst", "vdata")[:1], offset + op.number("soffset")
    elif "image" in traits:
        positions = op.opcode.positions
        resource = positions.get("srsrc", positions.get("rsrc", 0))
        separate = op.operands[positions.get("vaddr0", resource) : resource]
        bases, data = [op.operands[resource], *(separate or present("vaddr"))], present("vdata")
    elif "smem" in traits:
        bases = present("sbase")
        data = present("sdst") if bases else []
    elif "flat" in traits:
        bases, data = present("vaddr", "saddr"), present("vdst", "vdata")[:1]
    else:
        return None
    if not data:
        return None
    return Address(tuple(bases), offset, sum(operand_bytes(operand, classes) for operand in data))


def is_register(operand: Operand) -> bool:
    return bool(operand.register) or operand.text.endswith("$noreg")
