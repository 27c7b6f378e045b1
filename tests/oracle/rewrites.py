"""Edits that keep the meaning. Each raises IndexError if it finds no place to apply."""

from dataclasses import replace
from itertools import pairwise

from gcnfuzz.model import Function
from gcnfuzz.model.mir import parse_operand
from gcnfuzz.model.mir.function import BLOCK_REFERENCE
from gcnfuzz.model.target import traits_of

from . import edits
from .edits import at, defs, places, units, uses


def renamed(function, random):
    count = len(function.classes)
    registers = dict(zip(function.classes, random.sample(range(2 * count), count), strict=True))
    numbers = random.sample(range(100), len(function.blocks))
    blocks = {str(b.number): number for b, number in zip(function.blocks, numbers, strict=True)}

    def rename_blocks(text):
        return BLOCK_REFERENCE.sub(lambda match: f"%bb.{blocks[match[1]]}", text)

    def rename(operand):
        if not operand.is_virtual:
            return parse_operand(rename_blocks(operand.text), operand.on_left)
        kind = function.classes[operand.register].name
        return operand.replace(register=f"%{registers[operand.register]}", register_class=kind)

    changed = [
        replace(
            block,
            number=blocks[str(block.number)],
            successors=block.successors and rename_blocks(block.successors),
            instructions=[i.map_operands(rename) for i in block.instructions],
        )
        for block in function.blocks
    ]
    header = function.header.replace(f"registers:{function.section('registers')}", "")
    return Function(function.name, header, changed)


def _is_free(instruction):
    may_trap = "fp-exception" in traits_of(instruction.opcode) and not instruction.flags
    return edits.is_pure(instruction) and not may_trap


def independent_swaps(function, random):
    for _ in range(20):
        first, second = random.choice([*pairwise(places(function))])
        pair = at(function, first), at(function, second)
        # A COPY of a vector register depends on $exec without saying so.
        sets_mask = any("$exec" in units(defs(instruction)) for instruction in pair)
        is_independent = any(map(_is_free, pair)) and not edits.shares_a_register(*pair)
        if first[0] == second[0] and is_independent and not sets_mask:
            function = edits.move(function, second, first)
    return function


def _ordinary_reads(function):
    """Reads by the lane that wrote the value, in an instruction that does not rewrite it."""
    return [
        (place, operand)
        for place, operand in edits.virtual_uses(function)
        if "convergent" not in traits_of(at(function, place).opcode)
        and operand.unit not in units(defs(at(function, place)))
    ]


def added_copy(function, random):
    place, operand = random.choice(_ordinary_reads(function))
    return edits.read_through_copy(function, place, operand, place)


def rematerialized_constant(function, random):
    writes = [o.unit for instruction in function.instructions() for o in defs(instruction)]
    constants = {
        at(function, place).operands[0].unit: place
        for place in places(
            function, lambda i: "_MOV_B" in i.opcode and units(uses(i)) <= {"$exec"}
        )
        if not at(function, place).operands[0].subregister
    }
    place, operand = random.choice(
        [
            (place, operand)
            for place, operand in _ordinary_reads(function)
            if operand.unit in constants and writes.count(operand.unit) == 1
        ]
    )
    return edits.recompute(function, constants[operand.unit], place, operand)


REWRITES = (renamed, independent_swaps, added_copy, rematerialized_constant)
