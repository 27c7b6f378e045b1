"""The rare construct in the input that a failure rests on.

Messages say little about causes: one bug of reordering shows under every strategy, two bugs give
one complaint, and without assertions corrupted memory ends in a signal anywhere, or in a hang.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ...model import Function, Instruction, Module
from ...model.mir import parse_instruction, parse_operand
from ...model.target import traits_of
from ...properties import (
    Finding,
    Liveness,
    effects_of,
    faulty_registers,
    is_boundary,
    without_debug_instructions,
)
from ..llvm import logs

Remover = Callable[[Function], Function]

_IMAGE_TRAITS = frozenset({"mimg", "vimage", "vsample"})
_HINTS = ("SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT")


def is_unexplained(finding: Finding) -> bool:
    return finding.kind == "crash" and finding.cause.startswith(("killed by", logs.OVER_LIMIT))


def evident_ingredient(finding: Finding, log: str, function: Function) -> str:
    """What the instructions or the register that the finding names show by themselves."""
    if _is_about_memory_order(finding):
        quoted = [i for i in function.instructions() if i.quoted in finding.message]
        has_image = any(_IMAGE_TRAITS & traits_of(instruction.opcode) for instruction in quoted)
        return "an image access" * (has_image and "barrier" not in finding.cause)
    if finding.property == "truthful_flags":
        registers = set(re.findall(r"%\d+", finding.message)[:1])
    else:
        registers = faulty_registers(log) if finding.kind == "invalid-mir" else set[str]()
    return _about_lanes(function, registers) if registers else ""


def _about_lanes(function: Function, registers: set[str]) -> str:
    liveness, found = Liveness(function, registers), ""
    for block, code in enumerate(liveness.instructions):
        for instruction, steps in zip(code, liveness.steps(block), strict=True):
            defs = [o for o in instruction.operands if o.is_def and o.register in registers]
            if not any(operand.subregister for operand in defs):
                continue
            if any(step.touch.written & ~step.live_after for step in steps):
                return "a def of unread lanes"
            if instruction.opcode == "COPY" and not instruction.operands[1].is_virtual:
                found = "a copy of a physical register into lanes"
    return found


def without_each_ingredient(finding: Finding, module: Module) -> Iterator[tuple[str, Module]]:
    """For what shows only by trying: each suspect, and the module without it."""
    for name, remove in _suspects(finding, module):
        changed = Module(module.ir, list(map(remove, module.functions)))
        if str(changed) != str(module):
            yield name, changed


def _suspects(finding: Finding, module: Module) -> Iterator[tuple[str, Remover]]:
    if _is_about_memory_order(finding):
        yield "exports", partial(_without, lambda i: "export" in traits_of(i.opcode))
        yield "a scheduling hint", partial(_without, _is_hint)
    elif is_unexplained(finding):
        texts = {
            i.text for f in module.functions for i in f.instructions() if i.opcode == "IGLP_OPT"
        }
        for text in sorted(texts):
            yield text, partial(_without, lambda i, text=text: i.text == text)
        yield "several sync IDs", lambda function: function.map_instructions(_in_first_pipeline)
        yield "a bundle", partial(_expanded, Instruction.unbundled)
        yield "a debug value", without_debug_instructions
        yield "an undef operand", partial(_expanded, _with_operands_defined)


def _is_about_memory_order(finding: Finding) -> bool:
    return finding.cause.startswith("memory order")


def _is_hint(instruction: Instruction) -> bool:
    return instruction.opcode in _HINTS and not is_boundary(effects_of(instruction))


def _without(is_suspect: Callable[[Instruction], bool], function: Function) -> Function:
    return function.map_instructions(lambda i: None if is_suspect(i) else i)


def _in_first_pipeline(instruction: Instruction) -> Instruction:
    if instruction.opcode != "SCHED_GROUP_BARRIER":
        return instruction
    return instruction.replace(operands=(*instruction.operands[:2], parse_operand("0")))


def _with_operands_defined(instruction: Instruction) -> list[Instruction]:
    unset = [
        o for o in instruction.operands if o.is_virtual and not o.is_def and "undef" in o.flags
    ]
    defs = [f"{o.register}:{o.register_class} = IMPLICIT_DEF" for o in unset if o.register_class]
    defined = instruction.map_operands(
        lambda o: o.replace(flags=o.flags - {"undef"}) if o in unset else o
    )
    return [*map(parse_instruction, defs), defined]


def _expanded(expand: Callable[[Instruction], list[Instruction]], function: Function) -> Function:
    blocks = [
        block.with_instructions([part for i in block.instructions for part in expand(i)])
        for block in function.blocks
    ]
    return Function(function.name, function.header, blocks)
