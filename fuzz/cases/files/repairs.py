"""Repairs for what LLVM prints but cannot read back."""

import re
from collections.abc import Callable
from dataclasses import replace

from ....model import Function, Instruction, Module, Operand
from ....model.mir import parse_operand, widen_vcc
from .pastes import HAS_BODY

_SCAVENGING_SLOT = re.compile(r"^ +scavengeFI: +'%stack\.\d+'\n", re.MULTILINE)
_TRITON_DAG_SECTION = re.compile(
    r"^(?:-{3,}\s*\n)?(?:[#;] *)?=+\s*SCHEDULING DAG.*\n(?:=+\n)?", re.MULTILINE
)


def without_triton_trailer(text: str, notices: list[str]) -> str:
    section = "SCHEDULING DAG" in text and _TRITON_DAG_SECTION.search(text)
    if not section or HAS_BODY.search(text, section.end()):
        return text
    notices.append("repaired: left out the SCHEDULING DAG section of Triton's dump")
    return text[: section.start()]


def with_named_functions(ir: str, notices: list[str]) -> str:
    """MIR finds a function's IR by name, and `@0` has none."""
    if not re.search(r"^[ \t]*define\b[^@]*@\d+\(", ir, re.MULTILINE):
        return ir
    notices.append("repaired: named the functions that had only a number")
    return re.sub(r'("[^"\n]*")|@(\d+)\b', lambda match: match[1] or f"@unnamed.{match[2]}", ir)


def _drop_mmra(instruction: Instruction) -> Instruction:
    kept = [attached for attached in instruction.attachments if not attached.startswith("mmra")]
    return (
        instruction
        if len(kept) == len(instruction.attachments)
        else instruction.replace(attachments=kept)
    )


def _drop_vector_constant(instruction: Instruction) -> Instruction:
    def drop(operand: Operand) -> Operand:
        return parse_operand("$noreg") if re.match(r"<\d+ x ", operand.text) else operand

    return instruction.map_operands(drop) if instruction.is_debug else instruction


def _drop_location_of_escape(instruction: Instruction) -> Instruction:
    is_escape = instruction.opcode == "CFI_INSTRUCTION" and " escape " in instruction.text
    return (
        instruction.replace(attachments=[])
        if is_escape and instruction.attachments
        else instruction
    )


def _undef_for_poison(instruction: Instruction) -> Instruction:
    memory = tuple(access.replace(" poison`", " undef`") for access in instruction.memory)
    return instruction if memory == instruction.memory else instruction.replace(memory=memory)


_REPAIRS: dict[str, Callable[[Instruction], Instruction]] = {
    "dropped `mmra`, which LLVM 22 prints but cannot read": _drop_mmra,
    "wrote `$vcc` for an implicit `$vcc_lo`, as LLVM's parser expects": widen_vcc,
    "wrote `$noreg` for a vector constant in a debug value": _drop_vector_constant,
    "dropped the location of a CFI escape, which LLVM cannot read": _drop_location_of_escape,
    "wrote `undef` for a `poison` address, which LLVM 19 prints but cannot read": _undef_for_poison,
}


def repair_instructions(module: Module, notices: list[str]) -> Module:
    applied: dict[str, None] = {}

    def repair(instruction: Instruction) -> Instruction:
        for description, change in _REPAIRS.items():
            if (changed := change(instruction)) is not instruction:
                applied[description], instruction = None, changed
        members = instruction.members
        return instruction.bundled_with([*map(repair, members)]) if members else instruction

    def repair_header(function: Function) -> Function:
        if not (slot := _SCAVENGING_SLOT.search(function.header)):
            return function
        applied["dropped `scavengeFI`, which LLVM 24 prints but cannot read"] = None
        return replace(function, header=function.header.replace(slot[0], ""))

    functions = [repair_header(function.map_instructions(repair)) for function in module.functions]
    notices += [f"repaired: {description}" for description in applied]
    return Module(module.ir, functions)
