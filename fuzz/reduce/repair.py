"""Makes a function valid again after an edit, without reading anything undefined."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ...model import Function, Instruction, Operand
from ...model.mir import parse_instruction
from ...model.target import find_opcode, physical_lane_mask, traits_of
from ...properties import Definitions, LaneMasks, effects_of, is_removable, undefined_reads
from .components import with_connected_registers
from .draft import Draft

_ANY_OPERANDS = ("KILL", "FAKE_USE")


def repaired(
    case: Draft, edited: Function, supplies: bool = False, sweeps: bool = True
) -> Function:
    """A reader of a lost value goes too, unless one instruction `supplies` all that it lacks.

    Code that the edit leaves unread is swept away, unless the case may gain dead code.
    """
    function = _without_lost_reads(edited, case.function, supplies)
    # After allocation a register is used again and again, so its readers say little.
    if (sweeps or not case.may_add_dead_code) and not case.is_allocated:
        swept = _without_dead_code(function, case.function)
        lost_first_def = _first_defs(swept) < _first_defs(function)
        function = _without_lost_reads(swept, case.function, supplies) if lost_first_def else swept
    return with_connected_registers(function)


def _first_defs(function: Function) -> int:
    return sum("undef " in instruction.text for instruction in function.instructions())


def opaque(defs: Iterable[str], uses: Iterable[str]) -> Instruction:
    """An instruction that stands for any computation."""
    operands = [*(f", implicit-def {name}" for name in defs), *(f", implicit {n}" for n in uses)]
    return parse_instruction("S_NOP 0" + "".join(operands))


def def_text(function: Function, operand: Operand) -> str:
    if not operand.is_virtual:
        return operand.plain
    return f"{operand.plain}:{function.classes[operand.register].name}"


def is_optional(instruction: Instruction, operand: Operand) -> bool:
    """Whether the instruction is valid without the operand."""
    if not operand.register:
        return False
    if not operand.is_implicit:
        return instruction.opcode in _ANY_OPERANDS and not operand.is_def
    opcode = find_opcode(instruction.opcode)
    if not opcode:
        return operand.is_virtual
    declared = opcode.implicit_defs if operand.is_def else opcode.implicit_uses
    return operand.register not in declared and operand.register.removesuffix("_lo") not in declared


@lru_cache(maxsize=2)
def _undefined_lanes(function: Function) -> LaneMasks:
    """Reserved registers look like this too, as nothing writes them."""
    lanes: LaneMasks = {}
    for unit, missing in undefined_reads(function):
        lanes[unit] = lanes.get(unit, 0) | missing
    return lanes


def _without_lost_reads(function: Function, original: Function, supplies: bool) -> Function:
    allowed = _undefined_lanes(original)
    definitions, blocks = Definitions(function, original.classes), list(function.blocks)

    def is_lost(operand: Operand) -> bool:
        missing = definitions.missing(operand) if operand.unit else 0
        has_no_def = operand.is_virtual and operand.unit not in definitions.defined
        return bool(missing and (has_no_def or missing & ~allowed.get(operand.unit, 0)))

    for index in definitions.blocks():
        kept: list[Instruction] = []
        for instruction in function.blocks[index].instructions:
            if instruction.is_debug:
                if all(o.unit in definitions.defined for o in instruction.operands if o.is_virtual):
                    kept.append(instruction)
                continue
            if lost := list(filter(is_lost, instruction.operands)):
                ends_block = "terminator" in traits_of(instruction.opcode)
                if (
                    not supplies
                    and not instruction.members
                    and all(is_optional(instruction, o) for o in lost)
                ):
                    instruction = instruction.replace(
                        operands=[o for o in instruction.operands if o not in lost]
                    )
                elif supplies or ends_block:
                    supply = _with_undef_flags(
                        opaque(dict.fromkeys(def_text(original, o) for o in lost), ()), definitions
                    )
                    start = len(kept)
                    while start and "terminator" in traits_of(kept[start - 1].opcode):
                        start -= 1
                    kept.insert(start, supply)
                    definitions.run(supply)
                else:
                    continue
            instruction = _with_undef_flags(instruction, definitions)
            kept.append(instruction)
            for part in instruction.parts:
                definitions.run(part)
        blocks[index] = blocks[index].with_instructions(kept)
    return Function(function.name, function.header, blocks)


def _with_undef_flags(instruction: Instruction, definitions: Definitions) -> Instruction:
    """The first def of a part of a register must say that the rest has no value."""

    def flag(operand: Operand) -> Operand:
        if not (operand.is_def and operand.subregister) or operand.unit in definitions.defined:
            return operand
        return operand.replace(flags=operand.flags | {"undef"})

    has_part_def = any(o.subregister and o.is_def for o in instruction.operands)
    return (
        instruction.map_operands(flag) if has_part_def and not instruction.members else instruction
    )


@lru_cache(maxsize=2)
def _unread_results(function: Function) -> set[Instruction]:
    """Dead code that is already there may be what the failure needs."""
    read: LaneMasks = {}
    for instruction in function.instructions():
        for unit, lanes in () if instruction.is_debug else _foreign_reads(instruction):
            read[unit] = read.get(unit, 0) | lanes
    return {
        instruction
        for instruction in function.instructions()
        if not any(
            read.get(unit, 0) & lanes
            for unit, lanes, _ in effects_of(instruction).writes
            if unit[0] == "%"
        )
        and any(operand.is_def and operand.is_virtual for operand in instruction.operands)
    }


def _without_dead_code(function: Function, original: Function) -> Function:
    """Backwards, so that whole chains go in one sweep. A value that is read anywhere stays."""
    spared = _unread_results(original)
    reads: Counter[tuple[str, int]] = Counter()
    for block in function.blocks:
        for instruction in block.instructions:
            reads.update(() if instruction.is_debug else _foreign_reads(instruction))
    read_lanes: dict[str, set[int]] = {}
    for unit, lanes in reads:
        read_lanes.setdefault(unit, set()).add(lanes)

    def is_read(unit: str, lanes: int) -> bool:
        return any(lanes & read and reads[unit, read] for read in read_lanes.get(unit, ()))

    blocks = list(function.blocks)
    for index in reversed(range(len(blocks))):
        kept = []
        for instruction in reversed(blocks[index].instructions):
            effects = effects_of(instruction)
            if (
                is_removable(effects)
                and instruction not in spared
                and not any(
                    not is_dead and is_read(unit, lanes) for unit, lanes, is_dead in effects.writes
                )
            ):
                reads.subtract(_foreign_reads(instruction))
            else:
                kept.append(instruction)
        liveins = [r for r in blocks[index].livein_registers if is_read(*physical_lane_mask(r))]
        blocks[index] = replace(blocks[index], instructions=kept[::-1], liveins=", ".join(liveins))
    written = {o.unit for b in blocks for i in b.instructions for o in i.operands if o.is_def}
    return Function(function.name, function.header, blocks).map_instructions(
        lambda i: (
            None
            if i.is_debug and any(o.is_virtual and o.unit not in written for o in i.operands)
            else i
        )
    )


def _foreign_reads(instruction: Instruction) -> list[tuple[str, int]]:
    """A counter that only feeds itself is dead too."""
    effects = effects_of(instruction)
    if not is_removable(effects):
        return effects.reads
    own = {unit for unit, _, _ in effects.writes if unit[0] == "%"}
    return [read for read in effects.reads if read[0] not in own]
