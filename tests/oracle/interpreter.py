"""Runs MIR on four lanes of a wave with concrete values, and logs what an observer could see.

A register is a row of 16-bit halves, and a half has one value per lane: a number, or None if it
is undefined. Moves, masks and simple integer operations are real, and other results are hashes.
Each lane has its own memory, because offsets from one base count as disjoint per lane.
"""

import operator
import re
from dataclasses import dataclass
from functools import cache
from zlib import crc32

from gcnfuzz.model.mir import parse_memory_operand, parse_operand
from gcnfuzz.model.target import find_opcode, traits_of

LANES = range(4)
HINTS = ("SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT")
_LANE_BITS = {64: (0, 17, 34, 51), 32: (0, 1, 16, 17)}
_MOST_BLOCKS = 30
_UNDEFINED = (None,) * len(LANES)
_MOVE = re.compile(
    r"COPY|(S|A?V)_MOV_B(32|64)(_e32|_e64|(_IMM)?_PSEUDO)?|V_ACCVGPR_(READ|WRITE)_B32_e64"
)
_ADDRESS_FIELDS = (
    "addr",
    "vaddr",
    "vaddr0",
    "saddr",
    "sbase",
    "srsrc",
    "rsrc",
    "soffset",
    "offset",
)
_INTEGER = re.compile(r"[SV]_([A-Z0-9]+)_[BIU](?:32|64)(?:_e32)?")
_OPERATIONS = {
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "ANDN2": lambda a, b: a & ~b,
    "ADD": operator.add,
    "SUB": operator.sub,
    "LSHLREV": lambda a, b: b << (a & 31),
}


@dataclass
class Event:
    """A side effect, what it read, and the bytes that were stored since the last one."""

    name: int
    reads: list
    stores: dict


@dataclass
class Log:
    events: list[Event]
    ending: str
    """`returned`, `too long`, or `undefined` if a branch, a mask or an address was."""
    exports: dict
    """For each target and lane, in order: the values, and the calls and events before them."""


class _UndefinedBehaviourError(Exception):
    pass


def run(function, seed, wave_size=64, sees_inactive=True, unaliased=()):
    """`sees_inactive` lets readlane, DPP and the like see lanes that are switched off.

    Each `unaliased` pointer has a memory of its own, as `noalias` promises.
    """
    machine = _Machine(function, seed, wave_size, sees_inactive, unaliased)
    try:
        ending = machine.run()
    except _UndefinedBehaviourError:
        ending = "undefined"
    return Log(machine.events, ending, machine.exports)


def differs(before, after):
    """Whether the second log shows something that the first does not allow."""
    if not all(map(_allows, before.events, after.events)):
        return True
    for key in before.exports | after.exports:
        old, new = before.exports.get(key, []), after.exports.get(key, [])
        is_whole = before.ending == after.ending == "returned"
        if (is_whole and len(old) != len(new)) or not all(map(_allows_export, old, new)):
            return True
    if after.ending == "undefined":
        return before.ending == "returned" or len(after.events) < len(before.events)
    return before.ending == after.ending == "returned" and len(before.events) != len(after.events)


def _allows_export(old, new):
    """It may sink below a side effect other than a call, since nothing in a shader reads it."""
    (values, calls, events), (new_values, new_calls, new_events) = old, new
    is_same = all(a is None or a == b for a, b in zip(values, new_values, strict=True))
    return is_same and calls == new_calls and events <= new_events


def _allows(old, new):
    if old == new:
        return True
    if old.name != new.name or len(old.reads) != len(new.reads):
        return False
    pairs = [*zip(old.reads, new.reads, strict=True)]
    pairs += [(old.stores.get(at, -1), new.stores.get(at, -1)) for at in old.stores | new.stores]
    return all(a is None or a == b for a, b in pairs)


@cache
def _name(instruction):
    """A number for the operation. The bank of an MFMA's result is no part of it."""
    words = [operand.text for operand in instruction.operands if not operand.register]
    opcode = instruction.opcode.replace("_vgprcd", "")
    if opcode == "INLINEASM":
        words = words[:1]  # LLVM respells the rest.
    return crc32(" ".join([opcode, *(w for w in words if not w.startswith("%bb."))]).encode())


def _has_effects(instruction, traits):
    if instruction.opcode == "INLINEASM":
        options = instruction.operands[1]
        return "sideeffect" in options.text or bool((options.immediate or 0) & 1)
    return bool(traits & {"side-effects", "call", "load", "store", "return"})


@cache
def _halves(unit, lane_mask):
    return [(unit, half) for half in range(lane_mask.bit_length()) if lane_mask >> half & 1]


def _join(pieces, bits=16):
    return None if None in pieces else sum(piece << bits * i for i, piece in enumerate(pieces))


def _split(number, count, bits=16):
    return [None if number is None else number >> bits * i & (1 << bits) - 1 for i in range(count)]


def _defined(value):
    if value is None:
        raise _UndefinedBehaviourError
    return value


class _Machine:
    def __init__(self, function, seed, wave_size, sees_inactive, unaliased):
        self.function, self.seed, self.sees_inactive = function, seed, sees_inactive
        self.unaliased = unaliased
        self.bits = _LANE_BITS[wave_size]
        self.exec = parse_operand("$exec" if wave_size == 64 else "$exec_lo")
        self.registers, self.stores, self.events = {}, {}, []
        self.exports, self.calls = {}, 0
        self.memory_version = 0
        self.active = list(LANES)
        for name in [*function.blocks[0].livein_registers, "$mode", "$flat_scr"]:
            operand = parse_operand(name)
            inputs = [(crc32(name.encode()), lane * self.is_vector(operand)) for lane in LANES]
            count = len(self.halves(operand))
            self.write(operand, [self.hashed(key, count, is_small=True) for key in inputs])
        self.write_number(parse_operand("$sgpr_null"), 0)
        self.write_number(self.exec, sum(1 << bit for bit in self.bits[seed % 3 // 2 :]))

    def run(self):
        blocks = self.function.blocks
        positions = {f"%bb.{block.number}": index for index, block in enumerate(blocks)}
        position = 0
        for _ in range(_MOST_BLOCKS):
            if position == len(blocks):
                return "returned"
            block, position = blocks[position], position + 1
            for instruction in (part for whole in block.instructions for part in whole.parts):
                traits = traits_of(instruction.opcode)
                if "branch" not in traits:
                    self.execute(instruction, traits)
                elif self.is_taken(instruction):
                    position = positions[instruction.operands[0].text]
                    break
                if "return" in traits:
                    return "returned"
        return "too long"

    def is_taken(self, branch):
        if branch.opcode == "S_BRANCH":
            return True
        tested = self.exec if "EXEC" in branch.opcode else branch.operands[1]
        return bool(_defined(self.numbers(tested)[0])) == branch.opcode.endswith(("1", "NZ"))

    def halves(self, operand):
        if operand.is_virtual:
            lane_mask = operand.lanes & self.function.classes[operand.register].lane_mask
            return _halves(operand.unit, lane_mask)
        halves = _halves(operand.unit, operand.lanes)
        return halves[: len(self.halves(self.exec))] if operand.unit == "$vcc" else halves

    def is_vector(self, operand):
        if operand.is_virtual:
            return self.function.classes[operand.register].bank != "sgpr"
        return operand.unit in ("$vgpr", "$agpr")

    def read(self, operand):
        """For each lane, the operand's halves."""
        if not operand.register:
            return [tuple(_split(operand.immediate or 0, 4))] * len(LANES)
        halves = self.halves(operand)
        if "undef" in operand.flags:
            return [(None,) * len(halves)] * len(LANES)
        return [*zip(*(self.registers.get(half, _UNDEFINED) for half in halves), strict=True)]

    def numbers(self, operand):
        return [_join(row) for row in self.read(operand)]

    def write(self, operand, rows):
        """Takes a row of halves for each lane. A scalar register gets the first."""
        is_vector = self.is_vector(operand)
        lanes = self.active if is_vector else LANES
        columns = zip(*(rows if is_vector else rows[:1] * len(LANES)), strict=False)
        written = dict(zip(self.halves(operand), columns, strict=False))
        if "undef" in operand.flags and operand.is_virtual:
            whole = self.halves(parse_operand(operand.register))
            written = dict.fromkeys(whole, _UNDEFINED) | written
        if len(lanes) < len(LANES):
            for half, new in written.items():
                old = self.registers.get(half, _UNDEFINED)
                written[half] = tuple(new[lane] if lane in lanes else old[lane] for lane in LANES)
        self.registers.update(written)
        if operand.unit == "$exec":
            mask = _defined(self.numbers(self.exec)[0])
            self.active = [lane for lane in LANES if mask >> self.bits[lane] & 1]

    def write_number(self, operand, number):
        self.write(operand, [_split(number, len(self.halves(operand)))])

    def hashed(self, key, count, is_small=False):
        """Small values make addresses collide, and large ones make wrong data show."""
        if None in key:
            return [None] * count
        base = hash((self.seed, key))
        if is_small or self.seed % 4 == 3:
            return [0 if i % 2 else (hash((base, i)) >> 9) % 3 * 4 * (i == 0) for i in range(count)]
        return [hash((base, i)) >> 9 & 0xFFFF for i in range(count)]

    def execute(self, instruction, traits):
        opcode = instruction.opcode.removesuffix("_term")
        if instruction.is_debug or opcode in HINTS:
            return
        defs = [o for o in instruction.operands if o.is_def and o.register]
        uses = [o for o in instruction.operands if not o.is_def]
        integer = _INTEGER.fullmatch(opcode)
        if opcode == "IMPLICIT_DEF":
            self.write(defs[0], [[None] * len(self.halves(defs[0]))] * len(LANES))
        elif _MOVE.fullmatch(opcode):
            self.write(defs[0], self.read(uses[0]))
        elif integer and integer[1] in _OPERATIONS:
            self.calculate(_OPERATIONS[integer[1]], defs, uses)
        elif opcode.startswith("S_AND_SAVEEXEC"):
            saved = self.read(self.exec)
            self.calculate(operator.and_, [self.exec, defs[-1]], [uses[0], self.exec])
            self.write(defs[0], saved)
        elif "export" in traits:
            for lane in self.active:
                values = [self.numbers(operand)[lane] for operand in uses[1:5]]
                earlier = self.exports.setdefault((uses[0].text, lane), [])
                earlier.append((values, self.calls, len(self.events)))
        elif instruction.memory:
            self.access(instruction, defs)
        elif _has_effects(instruction, traits):
            self.calls += "call" in traits
            self.observe(instruction, uses, is_barrier=True)
            for index, operand in enumerate(defs):
                self.write_hash(operand, [(len(self.events), index, lane) for lane in LANES])
        else:
            self.compute(instruction, traits, defs, uses)

    def calculate(self, operation, defs, uses):
        pairs = zip(self.numbers(uses[0]), self.numbers(uses[1]), strict=True)
        count = len(self.halves(defs[0]))
        rows = [_split(None if None in pair else operation(*pair), count) for pair in pairs]
        self.write(defs[0], rows)
        for condition in defs[1:]:
            self.write_number(condition, None if None in rows[0] else int(any(rows[0])))

    def write_hash(self, operand, keys):
        if operand.unit == "$scc":
            self.write_number(operand, None if None in keys[0] else self.coin(keys[0]))
        else:
            self.write(operand, [self.hashed(key, len(self.halves(operand))) for key in keys])

    def coin(self, key):
        return hash((self.seed, key)) >> 9 & 1

    def compute(self, instruction, traits, defs, uses):
        """An operation without effects, whose results are hashes of what each lane reads."""
        rows = [self.read(o) for o in uses if o.register and o.unit != "$exec"]
        if instruction.opcode.startswith("V_CNDMASK"):
            mask = _join(rows.pop()[0])
            rows.append([(None if mask is None else mask >> bit & 1,) for bit in self.bits])
        keys = [sum((row[lane] for row in rows), (_name(instruction),)) for lane in LANES]
        if "convergent" in traits:
            seen = sum((keys[lane] for lane in (LANES if self.sees_inactive else self.active)), ())
            keys = [(*seen, lane) for lane in LANES]
        for index, operand in enumerate(defs):
            if {"valu", "compare"} <= traits:
                is_undefined = any(None in keys[lane] for lane in self.active)
                mask = sum(self.coin(keys[lane]) << self.bits[lane] for lane in self.active)
                self.write_number(operand, None if is_undefined else mask)
            else:
                self.write_hash(operand, [(*key, index) for key in keys])

    def observe(self, instruction, uses, is_barrier):
        """A barrier also publishes this wave's stores, and lets other waves' stores in."""
        reads = []
        for operand in (operand for operand in uses if operand.register):
            for lane, row in enumerate(self.read(operand)):
                is_seen = lane in self.active or not self.is_vector(operand)
                reads += row if is_seen else [-1] * len(row)
        self.events.append(Event(_name(instruction), reads, self.stores if is_barrier else {}))
        if is_barrier:
            self.stores = {}
            self.memory_version += 1

    def access(self, instruction, defs):
        memory = parse_memory_operand(instruction.memory[0])
        positions = find_opcode(instruction.opcode).positions
        named = {name: instruction.operands[index] for name, index in positions.items()}
        if memory.is_ordered:
            is_barrier = bool(memory.words & {"acquire", "release", "acq_rel", "seq_cst"})
            self.observe(instruction, [o for o in named.values() if not o.is_def], is_barrier)
        terms = [self.read(named[field]) for field in _ADDRESS_FIELDS if field in named]
        data = [named[field] for field in ("vdata", "data0", "data1") if field in named]
        stride = memory.size * (64 if "ST64" in instruction.opcode else 1)
        starts = [named[f].immediate * stride for f in ("offset0", "offset1") if f in named] or [0]
        offsets = [start + byte for start in starts for byte in range(memory.size)]
        loaded = [[None] * len(offsets) for _ in LANES]
        for lane in [0] if "sbase" in named else self.active:
            addends = [_join(term[lane][:4]) for term in terms]
            if None in addends and "store" not in memory.words:
                continue
            start = sum(map(_defined, addends))
            places = [(self.space(memory), lane, start + offset) for offset in offsets]
            old = loaded[lane] = [self.stores.get(p, self.initial_byte(p)) for p in places]
            if "store" in memory.words:
                halves = [half for operand in data for half in self.read(operand)[lane]]
                new = [byte for half in halves for byte in _split(half, 2, 8)]
                self.stores.update(zip(places, new, strict=False))
            elif not defs:
                start = _defined(self.numbers(parse_operand("$m0"))[0])
                self.stores.update({(1, lane, start + at): byte for at, byte in enumerate(old)})
        if defs:
            # A narrow load keeps the rest of a tied operand, and else clears it.
            slots = zip(
                find_opcode(instruction.opcode).operands, instruction.operands, strict=False
            )
            tied = [o for slot, o in slots if slot.tied_to == 0 and "_D16" in instruction.opcode]
            rests = self.read(tied[-1]) if tied else [[0] * 32] * len(LANES)
            rows = [[_join(row[i : i + 2], 8) for i in range(0, len(row), 2)] for row in loaded]
            self.write(
                defs[0], [[*row, *rest[len(row) :]] for row, rest in zip(rows, rests, strict=True)]
            )

    def space(self, memory):
        if "invariant" in memory.words or memory.address_space == 4:
            return 2
        if memory.pointer in self.unaliased:
            return 4 + self.unaliased.index(memory.pointer)
        is_local = memory.address_space == 3 or (memory.address_space == 0 and self.seed % 2)
        return 3 if memory.address_space == 5 else int(is_local)

    def initial_byte(self, place):
        is_constant = place[0] == 2
        return hash((self.seed, place, 0 if is_constant else self.memory_version)) >> 9 & 0xFF
