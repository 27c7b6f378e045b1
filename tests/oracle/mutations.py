"""Mistakes that a scheduler could make. Each raises IndexError if it finds no place to apply."""

from gcnfuzz.model.mir import parse_operand
from gcnfuzz.model.target import traits_of

from . import edits
from .edits import at, defs, places, units, uses


def _is_store(instruction):
    return "store" in traits_of(instruction.opcode)


def _has_result(instruction):
    return bool(instruction.operands) and instruction.operands[0].on_left


def _swap(function, random, is_candidate, is_pair):
    candidates = places(function, is_candidate)
    first = random.choice(candidates)
    later = [place for place in candidates if place[0] == first[0] and place > first]
    second = [place for place in later if is_pair(at(function, first), at(function, place))][0]  # noqa: RUF015
    if random.random() < 0.5:
        return edits.move(function, second, first)
    return edits.move(function, first, (second[0], second[1] + 1))


def swapped_dependent_pair(function, random):
    return _swap(function, random, lambda _: True, edits.shares_a_register)


def swapped_accesses(function, random):
    return _swap(function, random, lambda i: i.memory, lambda a, b: _is_store(a) or _is_store(b))


def swapped_effects(function, random):
    return _swap(function, random, lambda i: not edits.is_pure(i), lambda *_: True)


def wrong_subregister(function, random):
    place, operand = random.choice(
        [
            (place, operand)
            for place in places(function, lambda i: not i.members)
            for operand in at(function, place).operands
            if operand.subregister[3:].isdigit()
        ]
    )
    indices = {f"sub{word}" for word in range(function.classes[operand.register].words)}
    other = operand.replace(subregister=random.choice(sorted(indices - {operand.subregister})))
    return edits.replace_operand(function, place, operand, other)


def wrong_register(function, random):
    place, operand = random.choice(edits.virtual_uses(function))
    kind = function.classes[operand.register]
    others = [name for name, other in function.classes.items() if other == kind]
    other = operand.replace(register=random.choice(others))
    return edits.replace_operand(function, place, operand, other)


def wrong_immediate(function, random):
    place = random.choice(places(function, lambda i: "_MOV_" in i.opcode or i.memory))
    operand = [o for o in at(function, place).operands if o.immediate][0]  # noqa: RUF015
    other = parse_operand(str(operand.immediate + 4))
    return edits.replace_operand(function, place, operand, other)


def dropped_store(function, random):
    return edits.splice(function, random.choice(places(function, _is_store)), 1, [])


def dropped_instruction(function, random):
    place = random.choice(places(function))
    # The register keeps its class, which only its def may name.
    kept = [o for o in defs(at(function, place)) if o.is_virtual and o.register_class]
    dropped = edits.splice(function, place, 1, [])
    classes = {operand.register: operand.register_class for operand in kept}

    def name_class(operand):
        kind = classes.get(operand.register)
        return operand.replace(register_class=kind) if kind else operand

    return dropped.map_instructions(lambda instruction: instruction.map_operands(name_class))


def repeated_instruction(function, random):
    place = random.choice(places(function))
    target = random.choice([other for other in places(function) if other >= place][:8])
    return edits.splice(function, target, 0, [at(function, place)])


def _defs_before(function, place, operand):
    found = places(function, lambda instruction: operand.unit in units(defs(instruction)))
    return [other for other in found if other < place]


def stale_copy(function, random):
    """A copy is taken before the register's last write, or outside the loop that writes it."""
    written = [o.unit for place in places(function) for o in defs(at(function, place))]
    place, operand = random.choice(
        [use for use in edits.virtual_uses(function) if written.count(use[1].unit) > 1]
    )
    block, index = random.choice(_defs_before(function, place, operand))
    return edits.read_through_copy(function, place, operand, (block, index + random.randrange(2)))


def stale_rematerialization(function, random):
    """A def is repeated at a reader, whether or not its inputs still have their values."""
    place, operand = random.choice(edits.virtual_uses(function))
    source = random.choice(_defs_before(function, place, operand))
    if not _has_result(at(function, source)):
        raise IndexError
    return edits.recompute(function, source, place, operand)


def sunk_def(function, random):
    source = random.choice(places(function, _has_result))
    last = edits.body_end(function.blocks[source[0]])
    return edits.move(function, source, (source[0], random.randint(source[1] + 1, last)))


def def_sunk_to_its_reader(function, random):
    """It stays above its first reader, so only a loop, a mask or a later write can expose it."""
    source = random.choice(places(function, _has_result))
    unit = at(function, source).operands[0].unit
    readers = [p for p in places(function, lambda i: unit in units(uses(i))) if p > source]
    return edits.move(function, source, readers[0])


def def_in_next_block(function, random):
    """The last write of a block sinks into the next: into or out of a loop or a mask."""
    block = random.choice(range(len(function.blocks) - 1))
    source = random.choice([p for p in places(function, _has_result) if p[0] == block][-3:])
    last = edits.body_end(function.blocks[block + 1])
    return edits.move(function, source, (block + 1, min(last, random.randrange(2))))


def hoisted_to_previous_block(function, random):
    block = random.choice(range(1, len(function.blocks)))
    source = random.choice([place for place in places(function) if place[0] == block][:4])
    return edits.move(function, source, (block - 1, edits.body_end(function.blocks[block - 1])))


def moved_mask_write(function, random):
    source = random.choice(places(function, lambda i: units(defs(i)) & {"$exec", "$mode"}))
    last = edits.body_end(function.blocks[source[0]])
    return edits.move(function, source, (source[0], random.randint(0, last)))


def added_undef_flag(function, random):
    place = random.choice(places(function, lambda i: not i.members))
    operands = at(function, place).operands
    operand = random.choice([o for o in operands if o.subregister or not o.is_def])
    if not operand.is_virtual:
        raise IndexError
    flagged = operand.replace(flags=operand.flags | {"undef"})
    return edits.replace_operand(function, place, operand, flagged)


MUTATIONS = (
    swapped_dependent_pair,
    swapped_accesses,
    swapped_effects,
    wrong_subregister,
    wrong_register,
    wrong_immediate,
    dropped_store,
    dropped_instruction,
    repeated_instruction,
    stale_copy,
    stale_rematerialization,
    sunk_def,
    def_sunk_to_its_reader,
    def_in_next_block,
    hoisted_to_previous_block,
    moved_mask_write,
    added_undef_flag,
)
