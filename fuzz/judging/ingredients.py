"""What tells crashes apart where LLVM says nothing about their cause.

Without assertions, corrupted memory ends in a signal at any place or in a hang. What is steady is
the rare construct that the input cannot do without.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ...model import Function, Instruction, Module
from ...model.mir import parse_operand
from ...properties import Finding
from ..llvm import logs


def is_unexplained(finding: Finding) -> bool:
    return finding.kind == "crash" and finding.cause.startswith(("killed by", logs.OVER_LIMIT))


def without_each_ingredient(module: Module) -> Iterator[tuple[str, Module]]:
    instructions = [i for function in module.functions for i in function.instructions()]
    presets = sorted({i.text for i in instructions if i.opcode == "IGLP_OPT"})
    removers: list[tuple[str, Callable[[Function], Function]]] = [
        *((preset, partial(_without_line, preset)) for preset in presets),
        ("several sync IDs", lambda function: function.map_instructions(_in_first_pipeline)),
        ("a bundle", _without_bundles),
    ]
    for name, remove in removers:
        changed = Module(module.ir, list(map(remove, module.functions)))
        if str(changed) != str(module):
            yield name, changed


def _without_line(text: str, function: Function) -> Function:
    return function.map_instructions(lambda i: None if i.text == text else i)


def _in_first_pipeline(instruction: Instruction) -> Instruction:
    if instruction.opcode != "SCHED_GROUP_BARRIER":
        return instruction
    return instruction.replace(operands=(*instruction.operands[:2], parse_operand("0")))


def _without_bundles(function: Function) -> Function:
    blocks = [
        block.with_instructions([part for i in block.instructions for part in i.unbundled()])
        for block in function.blocks
    ]
    return Function(function.name, function.header, blocks)
