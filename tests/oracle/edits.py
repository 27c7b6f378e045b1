"""The small edits that mutations and legal rewrites are made of. A place is (block, index)."""

from gcnfuzz.model import Function
from gcnfuzz.model.mir import parse_instruction
from gcnfuzz.model.target import traits_of


def places(function, test=lambda _: True):
    """Where instructions other than terminators and debug instructions pass the test."""
    return [
        (b, i)
        for b, block in enumerate(function.blocks)
        for i, instruction in enumerate(block.instructions[: body_end(block)])
        if not instruction.is_debug and test(instruction)
    ]


def body_end(block):
    ends = (n for n, i in enumerate(block.instructions) if "terminator" in traits_of(i.opcode))
    return next(ends, len(block.instructions))


def at(function, place):
    return function.blocks[place[0]].instructions[place[1]]


def splice(function, place, removed, added):
    blocks, (b, i) = list(function.blocks), place
    old = blocks[b].instructions
    blocks[b] = blocks[b].with_instructions([*old[:i], *added, *old[i + removed :]])
    return Function(function.name, function.header, blocks)


def move(function, source, target):
    """Puts an instruction just before the one at the target."""
    moved = [at(function, source)]
    if source < target:
        return splice(splice(function, target, 0, moved), source, 1, [])
    return splice(splice(function, source, 1, []), target, 0, moved)


def defs(instruction):
    return [o for o in instruction.operands if o.register and o.is_def]


def uses(instruction):
    return [o for o in instruction.operands if o.register and not o.is_def]


def units(operands):
    return {operand.unit for operand in operands}


def shares_a_register(first, second):
    return bool(
        units(defs(first)) & units(second.operands) or units(defs(second)) & units(first.operands)
    )


def is_pure(instruction):
    effects = {"load", "store", "side-effects", "call", "terminator", "variadic"}
    return not instruction.members and not traits_of(instruction.opcode) & effects


def virtual_uses(function):
    """Each read of a virtual register outside bundles, as a place and an operand."""
    return [
        (place, operand)
        for place in places(function, lambda i: not i.members)
        for operand in uses(at(function, place))
        if operand.is_virtual and "undef" not in operand.flags
    ]


def replace_operand(function, place, old, new):
    changed = at(function, place).map_operands(lambda operand: new if operand is old else operand)
    return splice(function, place, 1, [changed])


def fresh_register(function):
    return f"%{max((int(name[1:]) for name in function.classes), default=0) + 1}"


def read_through_copy(function, place, operand, copy_place):
    """Makes a read go through a copy that is taken at or before its place."""
    register, kind = fresh_register(function), function.classes[operand.register].name
    function = replace_operand(function, place, operand, operand.replace(register=register))
    # To copy the other subregister lanes too could make a lie of an `undef` flag that threw them away.
    target = f"undef {register}.{operand.subregister}" if operand.subregister else register
    copy = parse_instruction(f"{target}:{kind} = COPY {operand.plain}")
    return splice(function, copy_place, 0, [copy])


def recompute(function, source, place, operand):
    """Repeats a def just before one of its readers."""
    register, kind = fresh_register(function), function.classes[operand.register].name
    original = at(function, source)
    result = original.operands[0].replace(register=register, register_class=kind)
    function = replace_operand(function, place, operand, operand.replace(register=register))
    return splice(function, place, 0, [original.replace(operands=[result, *original.operands[1:]])])


def without_liveness_flags(function):
    """An edit would make these untrue, and the function would be rejected for that alone."""

    def clear(operand):
        stale = operand.flags & {"dead", "killed"}
        return operand.replace(flags=operand.flags - stale) if stale else operand

    return function.map_instructions(lambda instruction: instruction.map_operands(clear))
