"""Runs one segment symbolically, giving a term for each register part and a list of events."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import NamedTuple

from ...model import Operand
from ..effects import Effects, Role
from . import semantics
from .state import Side, State
from .terms import UNDEFINED, ZERO, Access, Kind, Node, Part, Reading, Term

_OWN, _WHOLE = (Reading.OWN,), (Reading.WHOLE,)


class Event(NamedTuple):
    """An instruction that the other function must have as well."""

    access: Access
    inputs: tuple[Term, ...]
    """For a pure write of $exec, the new mask."""
    readings: tuple[Reading, ...]
    guard: Term
    new_exec: tuple[Term, ...]


class Load(NamedTuple):
    """A load that is no event, and so may move or vanish."""

    effects: Effects
    address: Term
    guard: Term
    """Zero for a scalar load, which runs under any mask."""
    bits: range
    """What it reads, from the address on."""
    history: Part
    """A made-up register that holds the address which each lane last gave this load."""


class Evaluation:
    def __init__(
        self,
        side: Side,
        segment: int,
        code: Sequence[Effects],
        partners: "tuple[Evaluation, Sequence[int]] | None" = None,
    ) -> None:
        """For the output, `partners` is the input's evaluation and the index there of each event.

        Paired events share their results. The output also takes over the input's $exec after each
        write, which the proof must then justify, so that all guards are terms of the input.
        """
        self.side = side
        self.segment = segment
        self.terms = side.terms
        self.events: dict[int, Event] = {}
        self.loads: list[Load] = []
        self._partners = partners
        self._values = State(side, segment)
        self.value = self._values.__getitem__
        """What a part holds now, which after construction is at the end of the segment."""
        self._set = self._values.write
        self._registers = side.registers
        self.memory_events = 0
        """The events so far that a load may depend on, as bits."""
        self.guard = self._current_guard()
        for effects in code:
            self._execute(effects)

    def touched_parts(self) -> Sequence[Part]:
        return list(self._values)

    def _current_guard(self) -> Term:
        parts = tuple(map(self.value, self.side.exec_parts))
        return self.terms.add(Node(Kind.GUARD, None, parts, _WHOLE * len(parts)))

    def _read(self, operand: Operand, count: int = 0) -> tuple[Term, ...]:
        if not operand.register:
            number = operand.immediate or 0
            return tuple([self.terms.constant(number, index) for index in range(count)])
        parts = self._registers[operand].parts
        return (UNDEFINED,) * len(parts) if "undef" in operand.flags else (*map(self.value, parts),)

    def _execute(self, effects: Effects) -> None:
        if effects.role >= Role.STORE:
            self._execute_event(effects)
            return
        opcode = effects.instruction.opcode
        if opcode == "IMPLICIT_DEF":
            for operand in effects.operands:
                if operand.is_def and operand.register:
                    parts = self._registers[operand].parts
                    self._set(parts, [UNDEFINED] * len(parts))
        elif not (opcode in semantics.COPIES and self._copy(effects)) and not self._mask(effects):
            self._compute(effects)
        if effects.writes_exec:
            mask = tuple(map(self.value, self.side.exec_parts))
            self._record(Access(effects, ()), mask, _WHOLE * len(mask))

    def _explicit_operands(self, effects: Effects, count: int) -> Sequence[Operand] | None:
        """None if the instruction has implicit operands other than $exec and $scc."""
        explicit, implicit = effects.operands[:count], effects.operands[count:]
        if len(explicit) != count or not explicit[0].register:
            return None
        for operand in explicit:
            if not operand.register and operand.immediate is None:
                return None
        for operand in implicit:
            if not operand.is_implicit or operand.unit not in ("$exec", "$scc"):
                return None
        return explicit

    def _copy(self, effects: Effects) -> bool:
        operands = self._explicit_operands(effects, 2)
        if not operands or "$scc" in [operand.unit for operand in effects.operands]:
            return False
        target, source = operands
        into = self._registers[target]
        values = self._read(source, len(into.parts))
        crosses_banks = source.register and self._registers[source].is_vector != into.is_vector
        if len(values) != len(into.parts) or (crosses_banks and not into.is_vector):
            return False
        if not source.register:
            for value in values:
                key = value, self.side.is_before
                self.terms.constant_moves.setdefault(key, set()).add(effects)
        elif crosses_banks:
            values = [
                self.terms.add(Node(Kind.OPERATION, ("broadcast",), (value,), _WHOLE))
                for value in values
            ]
        self._write(effects, [(target, values)])
        return True

    def _mask(self, effects: Effects) -> bool:
        operation = semantics.mask_operation(effects.instruction.opcode)
        if not operation or effects.mi_flags:
            return False
        table, saves_exec = operation
        is_unary = saves_exec or "_NOT_" in effects.instruction.opcode
        operands = self._explicit_operands(effects, 2 if is_unary else 3)
        if not operands:
            return False
        count = len(self._registers[operands[0]].parts)
        mask = self.terms.nodes[self.guard].inputs[:count]
        left = self._read(operands[1], count)
        right = mask if saves_exec else self._read(operands[-1], count)
        if not len(left) == len(right) == count:
            return False
        values = [self.terms.bitwise(table, *pair) for pair in zip(left, right, strict=True)]
        if table == semantics.AND and mask in (left, right):
            # Only the active lanes' bits of the other operand matter, as for a vector write.
            for value in values:
                self.terms.origins.setdefault(value, effects)
            values = [self.terms.merge(self.guard, value, ZERO) for value in values]
        nonzero = self.terms.add(Node(Kind.OPERATION, ("nonzero",), (*values,), _WHOLE * count))
        self.terms.origins.setdefault(nonzero, effects)
        self._set(self.side.scc_parts, [nonzero] * len(self.side.scc_parts))
        self._write(effects, [(operands[0], mask if saves_exec else values)])
        if saves_exec:
            self._set(self.side.exec_parts, values)
        for value in values:
            self.terms.origins.setdefault(value, effects)
        return True

    def _compute(self, effects: Effects) -> None:
        operands, registers = effects.operands, self._registers
        defs = semantics.results_of(effects)
        if not defs:
            return
        is_per_lane = not semantics.is_cross_lane(effects)
        for at in defs:
            if not (registers[operands[at]].is_vector or semantics.writes_own_bit(effects, at)):
                is_per_lane = False
        access, inputs, readings = self._gather(effects, is_per_lane)
        shape, offset = semantics.shape_and_offset(effects)
        first_bit = offset * self.side.scalar_offset_bytes * 8
        load = None
        if effects.role is Role.LOAD:
            load = Access(effects, access.spans, self.memory_events)
        guard = self.guard if readings and max(readings) >= Reading.ACTIVE else 0
        node = Node(Kind.OPERATION, shape, inputs, readings, guard, load, effects.mi_flags)
        whole = self.terms.add(node)
        if "load" in effects.traits:
            into = registers[operands[defs[0]]]
            bits = range(first_bit, first_bit + len(into.parts) * into.part_bits)
            self._record_load(effects, node, bits)
        self.terms.origins.setdefault(whole, effects)
        self.terms.accesses.setdefault(whole, access)

        def part(position: int, bit: int, bits: int) -> Node:
            return Node(Kind.PART, (position, first_bit + bit, bits), (whole,), _OWN)

        self._write_results(effects, defs, part)

    def _record_load(self, effects: Effects, node: Node, bits: range) -> None:
        readings = tuple([min(reading, Reading.ACTIVE) for reading in node.readings])
        address = self.terms.add(Node(node.kind, node.label, node.inputs, readings, node.guard))
        guard = 0 if "smem" in effects.traits else self.guard
        history = f"the loads of segment {self.segment}", len(self.loads)
        self.loads.append(Load(effects, address, guard, bits, history))
        if self.side.is_before:
            latest = self.terms.merge(guard, address, self.value(history)) if guard else address
            self._values[history] = latest

    def _execute_event(self, effects: Effects) -> None:
        access, inputs, readings = self._gather(effects, False)
        index = self._next_event()
        if "call" in effects.traits:
            mode = tuple(map(self.value, self.side.mode_parts))
            inputs, readings = inputs + mode, readings + _WHOLE * len(mode)
            self._values.call(self.terms.add(Node(Kind.RESULT, (self.segment, index))))
        if effects.writes:
            defs = [at for at, o in enumerate(effects.operands) if o.is_def and o.register]
            self._write_results(
                effects, defs, lambda *place: Node(Kind.RESULT, (self.segment, index, place))
            )
        self._record(access, inputs, readings)

    def _next_event(self) -> int:
        return self._partners[1][len(self.events)] if self._partners else len(self.events)

    def _record(
        self, access: Access, inputs: tuple[Term, ...], readings: tuple[Reading, ...]
    ) -> None:
        index, guard, new_exec = self._next_event(), self.guard, ()
        if access.effects.writes_exec:
            if self._partners:
                taken_over = self._partners[0].events[index].new_exec
                self._values.update(zip(self.side.exec_parts, taken_over, strict=False))
            self.guard = self._current_guard()
            new_exec = self.terms.nodes[self.guard].inputs
        self.events[index] = Event(access, inputs, readings, guard, new_exec)
        if access.effects.role >= Role.STORE:
            self.memory_events |= 1 << index

    def _gather(
        self, effects: Effects, is_per_lane: bool
    ) -> tuple[Access, tuple[Term, ...], tuple[Reading, ...]]:
        vector, ignores_exec = Reading.OWN, False
        if not is_per_lane:
            ignores_exec = semantics.ignores_exec(effects)
            is_across = ignores_exec or semantics.is_cross_lane(effects)
            vector = Reading.ACROSS if is_across else Reading.ACTIVE
        inputs: list[Term] = []
        readings: list[Reading] = []
        spans: list[tuple[int, int]] = []
        needs_exec = False
        registers, end = self._registers, 0
        for position, operand in enumerate(effects.operands):
            start = end
            if operand.is_def or not operand.register:
                pass
            elif operand.is_implicit and operand.unit == "$exec":
                needs_exec = True
            else:
                if registers[operand].is_vector:
                    needs_exec, reading = True, (vector,)
                else:
                    is_mask = is_per_lane and semantics.reads_own_bit(effects, position)
                    reading = _OWN if is_mask else _WHOLE
                inputs += self._read(operand)
                end = len(inputs)
                readings += reading * (end - start)
            spans.append((start, end))
        if not (is_per_lane or ignores_exec) and (needs_exec or semantics.hides_code(effects)):
            inputs.append(self.guard)
            readings.append(Reading.WHOLE)
        return Access(effects, tuple(spans)), tuple(inputs), tuple(readings)

    def _write_results(
        self, effects: Effects, defs: Sequence[int], result: Callable[[int, int, int], Node]
    ) -> None:
        """`result` names a part by its operand's position, its first bit and its size."""
        terms, writes = self.terms, []
        for position in defs:
            operand = effects.operands[position]
            into, values = self._registers[operand], []
            is_mask = not into.is_vector and semantics.writes_own_bit(effects, position)
            for index in range(len(into.parts)):
                value = terms.add(result(position, index * into.part_bits, into.part_bits))
                if terms.origins.setdefault(value, effects) is not effects:
                    if not self.side.is_before:
                        terms.output_origins.setdefault(value, effects)
                values.append(terms.merge(self.guard, value, ZERO) if is_mask else value)
            writes.append((operand, values))
        self._write(effects, writes)

    def _write(self, effects: Effects, writes: Sequence[tuple[Operand, Sequence[Term]]]) -> None:
        """A vector write reaches only the active lanes."""
        merge, guard, merged = self.terms.merge, self.guard, []
        for operand, values in writes:
            into = self._registers[operand]
            if into.is_vector and not semantics.ignores_exec(effects):
                values = [*map(merge, repeat(guard), values, map(self.value, into.parts))]
            merged.append((into.parts, values))
        # The flag frees the output from keeping the other subregister lanes. In the output it
        # changes no value; the flags property checks that it tells the truth.
        for operand, _ in writes if self.side.is_before else ():
            if operand.subregister and "undef" in operand.flags:
                lane_mask = self._registers.function.classes[operand.register].lane_mask
                parts = self._registers.cutting.parts_in(operand.unit, lane_mask)
                self._set(parts, [UNDEFINED] * len(parts))
        for parts, values in merged:
            self._set(parts, values)
