"""Runs one segment symbolically, giving a term for each register part and a list of events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...model import Function, Operand
from ..effects import Effects, Role
from . import semantics
from .terms import UNDEFINED, ZERO, Access, Kind, Node, Part, Reading, Term, Terms

_VECTOR_FILES = ("$vgpr", "$agpr")
_CLOBBERED_BY_CALLS = (*_VECTOR_FILES, "$sgpr", "$vcc", "$scc", "$m0")


class Event(NamedTuple):
    """An instruction that the other function must have as well."""

    access: Access
    inputs: tuple[Term, ...]
    """For a pure write of $exec, the new mask."""
    readings: tuple[Reading, ...]
    guard: Term
    new_exec: tuple[Term, ...]


@dataclass(eq=False)
class Side:
    """One of the two functions."""

    function: Function
    is_before: bool
    terms: Terms
    scalar_offset_bytes: int

    def __post_init__(self) -> None:
        self._parts: dict[str, tuple[Part, ...]] = {}
        self.exec_parts = self.parts_in("$exec", 0b1111)

    def parts_in(self, unit: str, lanes: int) -> tuple[Part, ...]:
        step = self.terms.part_bits // 16
        first = ((lanes & -lanes).bit_length() - 1) // step
        last = (lanes.bit_length() - 1) // step
        return tuple((unit, i) for i in range(first, last + 1) if lanes >> i * step & 1)

    def parts(self, operand: Operand) -> tuple[Part, ...]:
        parts = self._parts.get(operand.plain)
        if parts is None:
            lanes = operand.lanes
            if lanes < 0:
                lanes = self.function.classes[operand.register].lanes
            parts = self._parts[operand.plain] = self.parts_in(operand.unit, lanes)
        return parts

    def is_vector(self, operand: Operand) -> bool:
        if not operand.is_virtual:
            return operand.unit in _VECTOR_FILES
        found = self.function.classes[operand.register]
        return found.bank != "sgpr" and found.bits > 1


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
        self._partners = partners
        self._values: dict[Part, Term] = {}
        self._last_call: int | None = None
        self.memory_events = 0
        """The events so far that a load may depend on, as bits."""
        self.entry_guard = self.guard = self._current_guard()
        for effects in code:
            self._execute(effects)

    def value(self, part: Part) -> Term:
        """What the part holds now, which after construction is at the end of the segment."""
        return self._values.get(part) or self._values.setdefault(part, self._untouched(part))

    def _untouched(self, part: Part) -> Term:
        unit = part[0]
        if self._last_call is not None and unit in _CLOBBERED_BY_CALLS:
            return self.terms.add(Node(Kind.RESULT, (self.segment, self._last_call, part)))
        if self.segment > 0:
            is_before = self.side.is_before or unit == "$exec"
            return self.terms.add(Node(Kind.ENTRY, (is_before, self.segment, part)))
        return UNDEFINED if unit[0] == "%" else self.terms.add(Node(Kind.INPUT, part))

    def _current_guard(self) -> Term:
        parts = tuple(map(self.value, self.side.exec_parts))
        return self.terms.add(Node(Kind.GUARD, None, parts, (Reading.WHOLE,) * len(parts)))

    def _read(self, operand: Operand, count: int = 0) -> tuple[Term, ...]:
        if not operand.register:
            return tuple(self.terms.constant(operand.immediate or 0, i) for i in range(count))
        parts = self.side.parts(operand)
        return (UNDEFINED,) * len(parts) if "undef" in operand.flags else (*map(self.value, parts),)

    def _execute(self, effects: Effects) -> None:
        if effects.role >= Role.STORE:
            self._execute_event(effects)
            return
        opcode = effects.instruction.opcode
        if opcode == "IMPLICIT_DEF":
            for operand in effects.operands:
                if operand.is_def and operand.register:
                    self._values.update(dict.fromkeys(self.side.parts(operand), UNDEFINED))
        elif not (opcode in semantics.COPIES and self._copy(effects)) and not self._mask(effects):
            self._compute(effects)
        if effects.writes_exec:
            mask = tuple(map(self.value, self.side.exec_parts))
            self._record(Access(effects, ()), mask, (Reading.WHOLE,) * len(mask))

    def _explicit_operands(self, effects: Effects, count: int) -> Sequence[Operand] | None:
        """None if the instruction has implicit operands other than $exec and $scc."""
        explicit, implicit = effects.operands[:count], effects.operands[count:]
        is_plain = (
            len(explicit) == count
            and explicit[0].register
            and all(operand.register or operand.immediate is not None for operand in explicit)
            and all(o.is_implicit and o.unit in ("$exec", "$scc") for o in implicit)
        )
        return explicit if is_plain else None

    def _copy(self, effects: Effects) -> bool:
        operands = self._explicit_operands(effects, 2)
        if not operands or any(operand.unit == "$scc" for operand in effects.operands):
            return False
        target, source = operands
        count = len(self.side.parts(target))
        values = self._read(source, count)
        crosses_banks = source.register and self.side.is_vector(source) != self.side.is_vector(
            target
        )
        if len(values) != count or (crosses_banks and not self.side.is_vector(target)):
            return False
        if crosses_banks:
            values = [
                self.terms.add(Node(Kind.OPERATION, ("broadcast",), (value,), (Reading.WHOLE,)))
                for value in values
            ]
        self._write(effects, [(0, values)])
        return True

    def _mask(self, effects: Effects) -> bool:
        operation = semantics.mask_operation(effects.instruction.opcode)
        if not operation:
            return False
        table, saves_exec = operation
        is_unary = saves_exec or "_NOT_" in effects.instruction.opcode
        operands = self._explicit_operands(effects, 2 if is_unary else 3)
        if not operands:
            return False
        count = len(self.side.parts(operands[0]))
        mask = self.terms.nodes[self.guard].inputs[:count]
        left = self._read(operands[1], count)
        right = mask if saves_exec else self._read(operands[-1], count)
        if not len(left) == len(right) == count:
            return False
        if table == semantics.AND and mask in (left, right):
            # Only the active threads' bits of the other operand matter, as for a vector write.
            values = [
                self.terms.merge(self.guard, v, ZERO) for v in (left if right == mask else right)
            ]
        else:
            own = (Reading.OWN, Reading.OWN)
            values = [
                self.terms.add(Node(Kind.BITWISE, table, pair, own))
                for pair in zip(left, right, strict=True)
            ]
        nonzero = Node(Kind.OPERATION, ("nonzero",), tuple(values), (Reading.WHOLE,) * count)
        self._values.update(
            dict.fromkeys(self.side.parts_in("$scc", 0b11), self.terms.add(nonzero))
        )
        self._write(effects, [(0, mask if saves_exec else values)])
        if saves_exec:
            self._values.update(zip(self.side.exec_parts, values, strict=False))
        for value in values:
            self.terms.origins.setdefault(value, effects)
        return True

    def _compute(self, effects: Effects) -> None:
        defs = [
            position
            for position, operand in enumerate(effects.operands)
            if operand.is_def and operand.register
            if not (operand.is_implicit and operand.unit == "$exec")
            or semantics.declares_exec(effects)
        ]
        if not defs:
            return
        is_per_thread = not semantics.looks_across_threads(effects) and all(
            self.side.is_vector(effects.operands[at]) or semantics.writes_own_bit(effects, at)
            for at in defs
        )
        access, inputs, readings = self._gather(effects, is_per_thread)
        shape, first_part = semantics.shape_of(effects), 0
        if effects.role is Role.PURE and semantics.SCALAR_LOAD.fullmatch(str(shape[0])):
            if isinstance(offset := shape[3] if len(shape) > 3 else None, int):
                first_part = offset * self.side.scalar_offset_bytes * 8
                shape = ("S_LOAD", *shape[4:])
        load = access._replace(earlier=self.memory_events) if effects.role is Role.LOAD else None
        guard = self.guard if max(readings, default=0) >= Reading.ACTIVE else 0
        whole = self.terms.add(Node(Kind.OPERATION, shape, inputs, readings, guard, load))
        self.terms.origins.setdefault(whole, effects)
        self.terms.accesses.setdefault(whole, access)

        def part(position: int, index: int) -> Node:
            bit = first_part + index * self.terms.part_bits
            return Node(Kind.PART, (position, bit), (whole,), (Reading.OWN,))

        self._write_results(effects, defs, part)

    def _execute_event(self, effects: Effects) -> None:
        access, inputs, readings = self._gather(effects, False)
        index = self._next_event()
        if "call" in effects.traits:
            mode = tuple(map(self.value, self.side.parts_in("$mode", 0b11)))
            inputs, readings = inputs + mode, readings + (Reading.WHOLE,) * len(mode)
            self._last_call = index
            self._values = {
                p: v for p, v in self._values.items() if p[0] not in _CLOBBERED_BY_CALLS
            }
        defs = [at for at, o in enumerate(effects.operands) if o.is_def and o.register]
        self._write_results(
            effects, defs, lambda at, part: Node(Kind.RESULT, (self.segment, index, (at, part)))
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
        self, effects: Effects, is_per_thread: bool
    ) -> tuple[Access, tuple[Term, ...], tuple[Reading, ...]]:
        vector = Reading.OWN if is_per_thread else Reading.ACTIVE
        if semantics.looks_across_threads(effects) or semantics.ignores_exec(effects):
            vector = Reading.ACROSS
        inputs: list[Term] = []
        readings: list[Reading] = []
        spans: list[tuple[int, int]] = []
        for position, operand in enumerate(effects.operands):
            start = len(inputs)
            if operand.is_def or not operand.register:
                pass
            elif self.side.is_vector(operand):
                inputs += self._read(operand)
                readings += [vector] * (len(inputs) - start)
            elif not (operand.is_implicit and operand.unit == "$exec"):
                inputs += self._read(operand)
                is_own = is_per_thread and semantics.reads_own_bit(effects, position)
                readings += [Reading.OWN if is_own else Reading.WHOLE] * (len(inputs) - start)
            spans.append((start, len(inputs)))
        names_exec = any(o.unit == "$exec" and not o.is_def for o in effects.operands)
        depends_on_exec = (names_exec and effects.role >= Role.EXEC) or (
            max(readings, default=0) >= Reading.ACTIVE and (names_exec or effects.role < Role.STORE)
        )
        if depends_on_exec and not is_per_thread and not semantics.ignores_exec(effects):
            inputs.append(self.guard)
            readings.append(Reading.WHOLE)
        return Access(effects, tuple(spans)), tuple(inputs), tuple(readings)

    def _write_results(
        self, effects: Effects, defs: Sequence[int], result: Callable[[int, int], Node]
    ) -> None:
        writes = []
        for position in defs:
            operand = effects.operands[position]
            count = len(self.side.parts(operand))
            values = [self.terms.add(result(position, index)) for index in range(count)]
            for value in values:
                self.terms.origins.setdefault(value, effects)
            if not self.side.is_vector(operand) and semantics.writes_own_bit(effects, position):
                values = [self.terms.merge(self.guard, value, ZERO) for value in values]
            writes.append((position, values))
        self._write(effects, writes)

    def _write(self, effects: Effects, writes: Sequence[tuple[int, Sequence[Term]]]) -> None:
        """A vector write reaches only the active threads."""
        written: dict[Part, Term] = {}
        for position, values in writes:
            operand = effects.operands[position]
            parts = self.side.parts(operand)
            if self.side.is_vector(operand) and not semantics.ignores_exec(effects):
                merge, guard = self.terms.merge, self.guard
                values = [
                    merge(guard, v, self.value(p)) for p, v in zip(parts, values, strict=True)
                ]
            written.update(zip(parts, values, strict=True))
            # The flag frees the output from keeping the other lanes. In the output it changes no
            # value; the flags property checks that it tells the truth.
            if self.side.is_before and operand.subregister and "undef" in operand.flags:
                lanes = self.side.function.classes[operand.register].lanes
                self._values.update(
                    dict.fromkeys(self.side.parts_in(operand.unit, lanes), UNDEFINED)
                )
        self._values.update(written)
