"""Numbers registers and blocks the way LLVM's parser does, so that names match its output.

Follows `PerFunctionMIParsingState::getVRegInfo` in `MIParser.cpp`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from .function import BLOCK_REFERENCE, Function
from .operand import Operand, parse_operand

_MENTION = re.compile(r"(?:\bid:\s*|%)(\d+)")
_HEADER_REGISTER = re.compile(r"%(\d+)\b")


def renumber(function: Function, keeps_names: bool = True) -> Function:
    """Registers go by first mention, the header first; blocks go by position.

    A named register uses up a number, even if it keeps its name.
    """
    tables = function.section("registers") + function.section("liveins")
    mentioned = [f"%{number}" for number in _MENTION.findall(tables)]
    mentioned += [operand.register for operand in function.operands if operand.is_virtual]
    registers = {
        register: register if keeps_names and not register[1:].isdigit() else f"%{index}"
        for index, register in enumerate(dict.fromkeys(mentioned))
    }
    blocks = {str(block.number): str(index) for index, block in enumerate(function.blocks)}
    if all(old == new for names in (registers, blocks) for old, new in names.items()):
        return function

    def rename_blocks(text: str) -> str:
        return BLOCK_REFERENCE.sub(lambda match: f"%bb.{blocks.get(match[1], match[1])}", text)

    def rename(operand: Operand) -> Operand:
        if operand.is_virtual:
            return operand.replace(register=registers[operand.register])
        if operand.text.startswith("%bb."):
            return parse_operand(rename_blocks(operand.text))
        return operand

    renamed = [
        replace(
            block,
            number=index,
            successors=block.successors and rename_blocks(block.successors),
            instructions=[i.map_operands(rename).written_as(i) for i in block.instructions],
        )
        for index, block in enumerate(function.blocks)
    ]
    return Function(function.name, rename_blocks(_rename_header(function, registers)), renamed)


def _rename_header(function: Function, registers: dict[str, str]) -> str:
    header = function.header
    if table := function.section("registers").strip():
        renamed = re.sub(r"\bid:\s*(\d+)", lambda m: f"id: {registers['%' + m[1]][1:]}", table)
        header = header.replace(table, renamed)
    return _HEADER_REGISTER.sub(lambda match: registers.get(match[0], match[0]), header)


def fresh_registers(function: Function) -> Iterator[str]:
    """Names that neither the code nor the header has."""
    mentions = " ".join([function.header, *(o.register for o in function.operands)])
    numbers = map(int, _MENTION.findall(mentions))
    return (f"%{number}" for number in count(max(numbers, default=-1) + 1))
