"""Repairs for what LLVM prints but cannot read back."""

import difflib
import re
from collections.abc import Callable
from dataclasses import replace

from ...model import Config, Failed, Instruction, Module, Operand
from ...model.mir import has_narrowed_vcc, parse_instruction, parse_operand
from ..llvm import Llvm

_TRITON_DAG_SECTION = re.compile(r"^(?:-{3,}\s*\n)?.*SCHEDULING DAG.*\n(?:=+\n)?", re.MULTILINE)
_UNKNOWN_KEY = re.compile(r"unknown key '([\w-]+)'")

# These held a block, and from LLVM 22 on hold a list.
_EMPTY_KEY = re.compile(r"^\s*(savePoint|restorePoint):\s*(?:''|\[\s*\])\s*$", re.MULTILINE)
_BAD_FLOAT = re.compile(r"expected value token|floating point constant invalid")
_FLOAT = re.compile(
    r'("[^"\n]*")|(?<=[ (])'
    r"(?:-?\d+\.\d+e[+-]\d+|f0x[\dA-F]+|[+-](?:inf|[qs]?nan(?:\(\w+\))?))(?!\w)"
)


def without_triton_trailer(text: str, notices: list[str]) -> str:
    section = "SCHEDULING DAG" in text and _TRITON_DAG_SECTION.search(text)
    if not section or (section[0].lstrip().startswith(("#", ";")) and "====" not in section[0]):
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


def _undef_for_poison(instruction: Instruction) -> Instruction:
    memory = tuple(access.replace(" poison`", " undef`") for access in instruction.memory)
    return instruction if memory == instruction.memory else instruction.replace(memory=memory)


_REPAIRS: dict[str, Callable[[Instruction], Instruction]] = {
    "dropped `mmra`, which LLVM 22 prints but cannot read": _drop_mmra,
    "wrote `$vcc` for an implicit `$vcc_lo`, as LLVM's parser expects": _widen_vcc,
    "wrote `$noreg` for a vector constant in a debug value": _drop_vector_constant,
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

    functions = [function.map_instructions(repair) for function in module.functions]
    notices += [f"repaired: {description}" for description in applied]
    return Module(module.ir, functions)


def for_other_version(llvm: Llvm, module: Module, config: Config, notices: list[str]) -> Module:
    """Takes out what another LLVM version printed, this one cannot read, and no schedule needs."""
    dropped: list[str] = []
    while failure := _refusal(llvm, module, config):
        if (key := _foreign_key(failure)) and key not in dropped:
            dropped.append(key)
            module = _without_key(module, key)
        elif _BAD_FLOAT.search(failure.message) and (plain := _with_plain_floats(module)):
            module = plain
            notices.append(
                f"repaired: wrote 1.0 for the IR's floats, whose spelling {llvm.name} does not know"
            )
        else:
            break
    if dropped:
        notices.append(
            f"repaired: dropped keys that {llvm.name} does not know: {', '.join(dropped)}"
        )
    return module


def _refusal(llvm: Llvm, module: Module, config: Config) -> Failed | None:
    """One printer wrote all functions, so only the smallest is asked about."""
    smallest = sorted(module.functions, key=lambda function: function.size)[:1]
    # The IR of the others must be read too, and stays if something mentions them.
    mentions = " ".join(f"@{definition.spelling}" for definition in module.ir_functions.values())
    whole = Module(module.ir and f"{module.ir}; {mentions}\n", module.functions)
    outcomes = llvm.read_back(whole.with_functions(smallest), config)
    return next((outcome for outcome in outcomes if isinstance(outcome, Failed)), None)


def _foreign_key(failure: Failed) -> str | None:
    if unknown := _UNKNOWN_KEY.match(failure.message):
        return None if _is_typing_error(unknown[1]) else unknown[1]
    empty = _EMPTY_KEY.search(failure.log)
    return empty[1] if empty else None


def _without_key(module: Module, key: str) -> Module:
    block = re.compile(rf"^( *){key}:.*\n(?:\1(?: |- ).*\n)*", re.MULTILINE)
    flow = re.compile(rf",\s*{key}:\s*(?:\[[^\]]*\]|'[^']*'|[^,}}]*)")
    functions = [replace(f, header=block.sub("", flow.sub("", f.header))) for f in module.functions]
    return Module(module.ir, functions)


def _with_plain_floats(module: Module) -> Module | None:
    """None if that changes nothing. The code has its own copy of each constant, as an integer."""

    def plain(text: str) -> str:
        return _FLOAT.sub(lambda match: match[1] or "1.0", text)

    def in_debug_value(instruction: Instruction) -> Instruction:
        return parse_instruction(plain(instruction.text)) if instruction.is_debug else instruction

    if not module.ir or (ir := plain(module.ir)) == module.ir:
        return None
    return Module(ir, [function.map_instructions(in_debug_value) for function in module.functions])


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
