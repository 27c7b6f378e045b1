"""Repairs for what LLVM prints but cannot read back."""

import difflib
import re
from collections.abc import Callable
from dataclasses import replace

from ...model import Config, Failed, Instruction, Module, Operand
from ...model.mir import has_narrowed_vcc, parse_operand
from ..llvm import Llvm

_TRITON_DAG_SECTION = re.compile(r"^(?:-{3,}\s*\n)?.*SCHEDULING DAG.*\n(?:=+\n)?", re.MULTILINE)
_UNKNOWN_KEY = re.compile(r"unknown key '([\w-]+)'")


def without_triton_trailer(text: str, notices: list[str]) -> str:
    section = "SCHEDULING DAG" in text and _TRITON_DAG_SECTION.search(text)
    if not section or (section[0].lstrip().startswith(("#", ";")) and "====" not in section[0]):
        return text
    notices.append("repaired: left out the SCHEDULING DAG section of Triton's dump")
    return text[: section.start()]


def _drop_mmra(instruction: Instruction) -> Instruction:
    kept = [attached for attached in instruction.attachments if not attached.startswith("mmra")]
    return (
        instruction
        if len(kept) == len(instruction.attachments)
        else instruction.replace(attachments=kept)
    )


def _widen_vcc(instruction: Instruction) -> Instruction:
    def widen(operand: Operand) -> Operand:
        is_narrow = operand.is_implicit and operand.register == "$vcc_lo"
        return operand.replace(register="$vcc") if is_narrow else operand

    if not has_narrowed_vcc(instruction):
        return instruction
    return instruction.replace(operands=[widen(operand) for operand in instruction.operands])


def _drop_vector_constant(instruction: Instruction) -> Instruction:
    def drop(operand: Operand) -> Operand:
        return parse_operand("$noreg") if re.match(r"<\d+ x ", operand.text) else operand

    return instruction.map_operands(drop) if instruction.is_debug else instruction


_REPAIRS: dict[str, Callable[[Instruction], Instruction]] = {
    "dropped `mmra`, which LLVM 22 prints but cannot read": _drop_mmra,
    "wrote `$vcc` for an implicit `$vcc_lo`, as LLVM's parser expects": _widen_vcc,
    "wrote `$noreg` for a vector constant in a debug value": _drop_vector_constant,
}


def repair_instructions(module: Module, notices: list[str]) -> Module:
    applied: dict[str, None] = {}

    def repair(instruction: Instruction) -> Instruction:
        for description, change in _REPAIRS.items():
            if (changed := change(instruction)) is not instruction:
                applied[description], instruction = None, changed
        members = instruction.members
        return instruction.bundled_with([*map(repair, members)]) if members else instruction

    functions = [function.map_instructions(repair) for function in module.functions]
    notices += [f"repaired: {description}" for description in applied]
    return Module(module.ir, functions)


def without_unknown_keys(llvm: Llvm, module: Module, config: Config, notices: list[str]) -> Module:
    """Drops the keys of other LLVM versions. One printer wrote all functions, so one is asked."""
    dropped: list[str] = []
    while module.functions:
        (outcome,) = llvm.read_back(
            module.with_functions([min(module.functions, key=lambda function: function.size)]),
            config,
        )
        key = _UNKNOWN_KEY.match(outcome.message) if isinstance(outcome, Failed) else None
        if not key or key[1] in dropped or _is_typing_error(key[1]):
            break
        dropped.append(key[1])
        block = re.compile(rf"^( *){key[1]}:.*\n(?:\1(?: |- ).*\n)*", re.MULTILINE)
        flow = re.compile(rf",\s*{key[1]}:\s*(?:\[[^\]]*\]|'[^']*'|[^,}}]*)")
        functions = [
            replace(f, header=block.sub("", flow.sub("", f.header))) for f in module.functions
        ]
        module = Module(module.ir, functions)
    if dropped:
        notices.append(
            f"repaired: dropped keys that {llvm.name} does not know: {', '.join(dropped)}"
        )
    return module


def _is_typing_error(key: str) -> bool:
    """Dropping a misspelled `tracksRegLiveness` would silently check another function."""
    meaningful = (
        "tracksRegLiveness",
        "machineFunctionInfo",
        "isEntryFunction",
        "registers",
        "body",
    )
    return key not in meaningful and bool(difflib.get_close_matches(key, meaningful, cutoff=0.85))
