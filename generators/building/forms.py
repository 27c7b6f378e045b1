"""How to write an instruction of any opcode, worked out from the target tables."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...model.target import Cpu, OperandSlot, find_opcode

_PLAIN_CLASS = re.compile(r"(sreg|vs|vreg|vgpr|av)_(\d+)(?:_align2|_xm0|_xexec|_xnull|_hi)*")
_STATE = frozenset({"$exec", "$mode", "$flat_scr", "$m0"})


class Slot(NamedTuple):
    name: str
    bank: str
    words: int
    """Zero for half a word."""


class Form(NamedTuple):
    opcode: str
    results: tuple[Slot, ...]
    inputs: tuple[Slot, ...]
    code: str
    """With a numbered field for each input, `{old}` for a tied one, and `{offset}`."""
    is_early_clobber: bool = False
    access_bytes: int = 0

    @property
    def is_tied(self) -> bool:
        return "{old}" in self.code


def form_of(name: str, cpu: Cpu, constants: dict[str | int, str], memory: str = "") -> Form | None:
    """None if an operand is of a kind that the generator has no values for.

    `constants` gives operands by name or by position. Other immediates are zero.
    """
    opcode = find_opcode(name)
    if not opcode or {*opcode.implicit_defs} - {"$scc"} or {*opcode.implicit_uses} - _STATE:
        return None
    results: list[Slot] = []
    inputs: list[Slot] = []
    fields: list[str] = []
    for position, operand in enumerate(opcode.operands):
        register_class = _class_on(operand, cpu)
        given = constants.get(position) or constants.get(operand.name)
        if position >= opcode.defs and (given or not register_class):
            fields.append(given or "0")
        elif not (plain := _PLAIN_CLASS.fullmatch(register_class)) or operand.tied_to:
            return None
        elif operand.tied_to == 0:
            fields.append("{old}")
        else:
            slot = Slot(operand.name, "sgpr" if plain[1] == "sreg" else "vgpr", int(plain[2]) // 32)
            if position < opcode.defs:
                results.append(slot)
            else:
                fields.append(f"{{{len(inputs)}}}")
                inputs.append(slot)
    fields += [f"implicit-def dead {register}" for register in opcode.implicit_defs]
    fields += [f"implicit {register}" for register in opcode.implicit_uses]
    flag = "nofpexcept " if "fp-exception" in opcode.traits else ""
    code = f"{flag}{name} {', '.join(fields)}{memory and ' :: ' + memory}"
    is_early_clobber = any(operand.early_clobber for operand in opcode.operands)
    return Form(name, tuple(results), tuple(inputs), code, is_early_clobber)


def nop(flag: str, registers: Iterable[str]) -> str:
    """An instruction that only reads or only writes the registers."""
    return "S_NOP 0" + "".join(f", {flag} {register}" for register in registers)


def _class_on(operand: OperandSlot, cpu: Cpu) -> str:
    """By LLVM's hardware mode."""
    if len(operand.classes) == 1:
        return operand.classes[0]
    if "gfx1250-insts" in cpu.features:
        return operand.classes[2]
    return operand.classes[4 if cpu.wave_size == 32 else int(cpu.unified_vgprs)]
