"""What LLVM declares about each opcode.

Follows `MCInstrDesc`, with the `SIInstrFlags` of `SIDefines.h`.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from .tables import tables


@dataclass(frozen=True, slots=True)
class OperandSlot:
    classes: list[str]
    """One register class, or one per hardware mode. An empty name means "not a register"."""
    tied_to: int | None
    early_clobber: bool
    name: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Opcode:
    name: str
    defs: int
    traits: frozenset[str]
    implicit_uses: tuple[str, ...]
    implicit_defs: tuple[str, ...]
    operands: tuple[OperandSlot, ...]
    positions: dict[str, int]
    """The index of each named operand."""
    timing: int = 0
    """The index of its class in a machine model."""


@cache
def _rows() -> dict[str, str]:
    return {name: row for row, names in tables()["opcodes"].items() for name in names.split()}


def opcode_names() -> Iterable[str]:
    return _rows().keys()


def pseudo_opcodes(cpu: str) -> list[str]:
    """What code for the CPU can hold before it is encoded, but for what is expanded earlier."""
    groups = tables()["pseudo_opcodes"].items()
    return sorted(name for cpus, names in groups if cpu in cpus.split() for name in names.split())


@cache
def find_opcode(name: str) -> Opcode | None:
    """None for an opcode of another LLVM version."""
    if name not in _rows():
        return None
    row = json.loads(_rows()[name])
    operands = tuple(OperandSlot(**tables()["operands"][index]) for index in row["operands"])
    return Opcode(
        name,
        row["defs"],
        frozenset(row["traits"]),
        tuple(row["implicit_uses"]),
        tuple(row["implicit_defs"]),
        operands,
        {slot.name: index for index, slot in enumerate(operands) if slot.name},
        row["timing"],
    )


@cache
def traits_of(name: str) -> frozenset[str]:
    opcode = find_opcode(name)
    return opcode.traits if opcode else frozenset({"unknown"})


def agpr_form(name: str) -> str | None:
    """The opcode that an MFMA becomes when its result moves from VGPRs to AGPRs."""
    return tables()["agpr_forms"].get(name)
