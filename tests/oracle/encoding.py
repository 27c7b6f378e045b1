"""Loop-free MIR as Z3 formulas, for one lane of the wave: the one at bit 0 of each mask.

Registers are rows of 32-bit words, memories are arrays, moves and mask operations are real, and
every other opcode is an uninterpreted function. Branches must go forward.
"""

import operator
import re
from functools import reduce

import z3

from gcnfuzz.model.mir import parse_memory_operand, parse_operand
from gcnfuzz.model.target import find_opcode, traits_of

from .interpreter import HINTS

_WORD = z3.BitVecSort(32)
_ZERO = z3.BitVecVal(0, 32)
_MEMORIES = ("global", "local", "constant")
_EXEC = parse_operand("$exec")
_MASKS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
_MASK_OPERATION = re.compile(r"S_(AND|OR|XOR)_B(32|64)")
_MOVE = re.compile(r"COPY|(S|A?V)_MOV_B(32|64)(_e32|(_IMM)?_PSEUDO|_term)?")


def can_differ(before, after):
    old, new = _Encoding(before).events, _Encoding(after).events
    if [name for name, _ in old] != [name for name, _ in new]:
        return True
    pairs = [
        pair
        for (_, one), (_, other) in zip(old, new, strict=True)
        for pair in zip(one, other, strict=True)
    ]
    solver = z3.SimpleSolver()
    solver.set("rlimit", 50_000_000)
    solver.add(z3.Or([one != other for one, other in pairs if not one.eq(other)]))
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def _apply(name, inputs):
    return z3.Function(name, *[_WORD] * (len(inputs) + 1))(*inputs)


def _memory(name):
    return z3.Array(name, _WORD, _WORD)


def _value(state, key):
    if key not in state:
        state[key] = _memory(key) if key in _MEMORIES else z3.BitVec(str(key), 32)
    return state[key]


def _joined(arrivals):
    """The state after any one of these edges, of which at most one is taken."""
    (_, state), *others = arrivals
    state = dict(state)
    for taken, other in others:
        for key in state | other:
            one, two = _value(state, key), _value(other, key)
            state[key] = one if one.eq(two) else z3.If(taken, two, one)
    return z3.Or([taken for taken, _ in arrivals]), state


class _Encoding:
    def __init__(self, function):
        self.function = function
        self.events = []
        """Each side effect's name, with what it can see if it runs."""
        arrivals = {f"%bb.{block.number}": [] for block in function.blocks}
        self.runs, self.state = z3.BoolVal(True), {}
        for block in function.blocks:
            edges = arrivals[f"%bb.{block.number}"]
            self.runs, self.state = _joined([*edges, (self.runs, self.state)])
            for instruction in block.instructions:
                if "branch" in traits_of(instruction.opcode):
                    taken = self.condition(instruction)
                    edge = z3.And(self.runs, taken), dict(self.state)
                    arrivals[instruction.operands[0].text].append(edge)
                    self.runs = z3.And(self.runs, z3.Not(taken))
                elif instruction.opcode not in HINTS:
                    self.execute(instruction, block.number)

    def condition(self, branch):
        if branch.opcode == "S_BRANCH":
            return z3.BoolVal(True)
        is_zero = reduce(operator.or_, self.read(branch.operands[1])) == 0
        return z3.Not(is_zero) if branch.opcode.endswith(("1", "NZ")) else is_zero

    def words(self, operand):
        lane_mask = operand.lanes
        if operand.is_virtual:
            lane_mask &= self.function.classes[operand.register].lane_mask
        return [(operand.unit, i) for i in range(lane_mask.bit_length()) if lane_mask >> 2 * i & 1]

    def is_vector(self, operand):
        found = self.function.classes.get(operand.register)
        return found.bank != "sgpr" if found else operand.unit == "$vgpr"

    @property
    def is_active(self):
        return z3.Extract(0, 0, _value(self.state, ("$exec", 0))) == 1

    def read(self, operand):
        if not operand.register:
            return [z3.BitVecVal((operand.immediate or 0) >> 32 * i, 32) for i in range(2)]
        if "undef" in operand.flags:
            return [z3.FreshConst(_WORD) for _ in self.words(operand)]
        values = [_value(self.state, word) for word in self.words(operand)]
        is_active = self.is_active if self.is_vector(operand) else None
        return values if is_active is None else [z3.If(is_active, v, _ZERO) for v in values]

    def write(self, operand, values):
        is_active = self.is_active if self.is_vector(operand) else None
        for word, value in zip(self.words(operand), values, strict=False):
            old = _value(self.state, word)
            self.state[word] = value if is_active is None else z3.If(is_active, value, old)

    def execute(self, instruction, block):
        defs = [o for o in instruction.operands if o.is_def]
        uses = [o for o in instruction.operands if not o.is_def]
        traits = traits_of(instruction.opcode)
        name = " ".join([instruction.opcode, *(o.text for o in uses if not o.register)])
        if _MOVE.fullmatch(instruction.opcode):
            self.write(defs[0], self.read(uses[0]))
        elif instruction.opcode == "S_AND_SAVEEXEC_B64":
            saved = self.read(_EXEC)
            values = [*map(operator.and_, saved, self.read(uses[0]))]
            self.write(defs[-1], [_apply("nonzero 64", values)])
            self.write(_EXEC, values)
            self.write(defs[0], saved)
        elif mask := _MASK_OPERATION.fullmatch(instruction.opcode):
            values = [*map(_MASKS[mask[1]], self.read(uses[0]), self.read(uses[1]))]
            self.write(defs[1], [_apply(f"nonzero {mask[2]}", values[: int(mask[2]) // 32])])
            self.write(defs[0], values)
        elif instruction.memory:
            self.access(instruction)
        else:
            is_vector = all(map(self.is_vector, defs)) and "valu" in traits
            read = [o for o in uses if o.register and not (is_vector and o.unit == "$exec")]
            inputs = [value for operand in read for value in self.read(operand)]
            if "side-effects" in traits:
                name, inputs = self.observe(f"bb.{block} {name} of {len(inputs)}", inputs), []
            for position, operand in enumerate(defs):
                count = len(self.words(operand))
                values = [_apply(f"{name} {position} {word}", inputs) for word in range(count)]
                if {"valu", "compare"} <= traits:
                    values = [*map(operator.and_, values, self.read(_EXEC))]
                self.write(operand, values)

    def observe(self, name, inputs):
        seen = [z3.If(self.runs, value, _ZERO) for value in inputs]
        for memory in _MEMORIES[:2]:
            seen.append(z3.If(self.runs, _value(self.state, memory)[z3.BitVec("at", 32)], _ZERO))
            self.state[memory] = _memory(f"{memory} after {len(self.events)}")
        self.events.append((name, [self.runs, *seen]))
        return f"event {len(self.events)}"

    def access(self, instruction):
        access = parse_memory_operand(instruction.memory[0])
        positions = find_opcode(instruction.opcode).positions
        named = {name: instruction.operands[index] for name, index in positions.items()}
        fields = [f for f in ("addr", "vaddr", "saddr", "sbase") if f in named]
        base = sum(self.read(named[field])[0] for field in fields)
        places = [base + (named["offset"].immediate + step) for step in range(0, access.size, 4)]
        memory = "local" if access.address_space == 3 else "global"
        if "invariant" in access.words:
            memory = "constant"
        contents = _value(self.state, memory)
        if "store" in access.words:
            data = self.read(named.get("vdata") or named["data0"])
            for place, word in zip(places, data, strict=True):
                contents = z3.Store(contents, place, z3.If(self.is_active, word, contents[place]))
            self.state[memory] = contents
        else:
            self.write(instruction.operands[0], [contents[place] for place in places])
