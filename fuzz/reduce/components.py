"""LLVM wants a register for each connected set of defs and uses, and an edit can cut one in two."""

from collections import Counter

from networkx.utils import UnionFind

from ...model import Function, Instruction
from ...model.mir import fresh_registers, reverse_postorder
from .places import Place

Reaching = dict[str, frozenset[Place]]


def with_connected_registers(function: Function) -> Function:
    defs = Counter(
        operand.unit
        for block in function.blocks
        for instruction in block.instructions
        for operand in instruction.operands
        if operand.is_def and operand.is_virtual
    )
    shared = {unit for unit, number in defs.items() if number > 1}
    if not shared:
        return function
    components, mentions = _components(function, shared)
    roots: dict[str, dict[object, str]] = {unit: {} for unit in shared}
    fresh = fresh_registers(function)
    blocks = [block.with_instructions(block.instructions) for block in function.blocks]
    for (index, at, unit), definition in sorted(mentions.items()):
        names, root = roots[unit], components[unit, definition]
        if root not in names:
            names[root] = next(fresh) if names else unit
        if names[root] != unit:
            code = blocks[index].instructions
            code[at] = _renamed(code[at], unit, names[root])
    return Function(function.name, function.header, blocks)


def _renamed(instruction: Instruction, old: str, new: str) -> Instruction:
    return instruction.map_operands(lambda o: o.replace(new) if o.unit == old else o)


def _components(
    function: Function, shared: set[str]
) -> tuple[UnionFind, dict[tuple[int, int, str], Place]]:
    """Which defs belong together, and for each instruction that names a register, one of them."""
    touches = [
        [
            (at, o.unit, o.is_def, "undef" not in o.flags and (not o.is_def or bool(o.subregister)))
            for at, instruction in enumerate(block.instructions)
            if shared.intersection(o.unit for o in instruction.operands)
            and not instruction.is_debug
            for o in sorted(instruction.operands, key=lambda operand: operand.is_def)
            if o.unit in shared
        ]
        for block in function.blocks
    ]
    components, mentions = UnionFind(), dict[tuple[int, int, str], Place]()
    at_end: dict[int, Reaching] = {}
    has_changed = True
    while has_changed:
        has_changed = False
        for index in reverse_postorder(function):
            reaching: Reaching = {}
            for predecessor in function.predecessors[index]:
                for unit, places in at_end.get(predecessor, {}).items():
                    reaching[unit] = reaching.get(unit, places) | places
            for at, unit, is_def, reads in touches[index]:
                joined = [*reaching.get(unit, ())] if reads else []
                if is_def:
                    joined += [(index, at), mentions.get((index, at, unit), (index, at))]
                    reaching[unit] = frozenset({(index, at)})
                if joined:
                    components.union(*((unit, place) for place in joined))
                    mentions[index, at, unit] = joined[0]
            has_changed |= at_end.get(index) != reaching
            at_end[index] = reaching
    return components, mentions
