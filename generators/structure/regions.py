"""Turns a DAG into instructions: each node reads its predecessors' results."""

from collections.abc import Callable

from ..building.builder import Builder, Role, Value
from ..building.operands import any_value
from ..building.vocabulary import Family
from ..dags import Dag, random_order
from ..operations import accesses, arithmetic, markers, matrices, physical, tabled
from ..options import Feature

Operation = Callable[[Builder, Value, Value], Value]

_WEIGHTS: tuple[tuple[Operation, Feature | None, int], ...] = (
    (arithmetic.integer, None, 8),
    (arithmetic.floating, None, 5),
    (arithmetic.three_integers, None, 2),
    (arithmetic.select, None, 1),
    (arithmetic.copy, None, 1),
    (arithmetic.scalar_integer, Feature.SCALARS, 4),
    (arithmetic.double, Feature.SUBREGISTERS, 1),
    (arithmetic.build_vector, Feature.SUBREGISTERS, 2),
    (arithmetic.replace_word, Feature.SUBREGISTERS, 2),
    (arithmetic.update, Feature.REDEFINITIONS, 5),
    (arithmetic.cross_lane, Feature.CROSS_THREAD, 3),
    (physical.through_vcc, Feature.PHYSICAL_REGISTERS, 2),
    (physical.through_scc, Feature.PHYSICAL_REGISTERS, 1),
    (physical.through_register, Feature.PHYSICAL_REGISTERS, 2),
    (physical.inline_asm, Feature.INLINE_ASM, 3),
    (physical.call, Feature.CALLS, 2),
    (arithmetic.bundle, Feature.BUNDLES, 2),
    (accesses.atomic, Feature.ATOMICS, 1),
)
_TABLED: tuple[tuple[Family, set[Feature], int], ...] = (
    (Family.VECTOR, {Feature.ANY_OPCODE}, 20),
    (Family.SCALAR, {Feature.ANY_OPCODE, Feature.SCALARS}, 5),
    (Family.HALF, {Feature.ANY_OPCODE, Feature.SUBREGISTERS}, 3),
    (Family.CROSS_LANE, {Feature.ANY_OPCODE, Feature.CROSS_THREAD}, 3),
    (Family.GLOBAL, {Feature.ANY_OPCODE, Feature.GLOBAL_MEMORY}, 5),
    (Family.LDS, {Feature.ANY_OPCODE, Feature.LDS}, 5),
    (Family.BUFFER, {Feature.ANY_OPCODE, Feature.BUFFERS}, 5),
    (Family.ATOMIC, {Feature.ANY_OPCODE, Feature.ATOMICS}, 3),
    (Family.INTO_LDS, {Feature.ANY_OPCODE, Feature.LDS, Feature.GLOBAL_MEMORY}, 2),
    (Family.STACK, {Feature.STACK}, 6),
    (Family.IMAGE, {Feature.IMAGES}, 5),
    (Family.EXPORT, {Feature.EXPORTS}, 5),
)
_WRITERS = {family: tabled.operation(family) for family in Family} | {
    Family.HALF: tabled.halves,
    Family.EXPORT: tabled.export,
}


class RegionWriter:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self._inner: list[Operation] = []
        for operation, feature, weight in _WEIGHTS:
            if feature is None or feature in b.features:
                self._inner += [operation] * weight
        if b.options.wild and {Feature.DEAD_CODE, Feature.SUBREGISTERS} <= b.features:
            self._inner += [arithmetic.replace_word] * 8
        for family, needs, weight in _TABLED:
            if needs <= b.features and b.vocabulary[family]:
                self._inner += [_WRITERS[family]] * weight
        self._sources: list[Operation] = [arithmetic.constant, arithmetic.integer]
        if Feature.SCALARS in b.features:
            self._sources += [arithmetic.scalar_constant, accesses.scalar_load]
        if Feature.SUBREGISTERS in b.features:
            self._sources += [arithmetic.constant_vector]
        self._has_memory = bool(accesses.spaces(b))
        if self._has_memory:
            self._sources += [accesses.load] * 5
            if Feature.BUNDLES in b.features:
                self._sources += [accesses.bundled_load] * 2
            self._inner += [accesses.store] * 4 + [accesses.dependent_load] * 2
        self.has_matrices = Feature.MATRICES in b.features and matrices.has_matrices(b)
        if self.has_matrices:
            self._inner += [matrices.multiply] * 3
        self._has_markers = not markers.MARKERS.isdisjoint(b.features)

    def write(self, dag: Dag) -> None:
        b = self._b
        results: dict[int, Value] = {}
        for number in random_order(b.choices, dag):
            if self._has_markers:
                markers.maybe_mark(b)
            sources, kind = dag[number]
            results[number] = self._node(kind, [results[source] for source in sources])
        if self._has_markers:
            markers.maybe_mark(b)

    def _node(self, kind: str, inputs: list[Value]) -> Value:
        b = self._b
        if kind == "matrix" and self.has_matrices:
            total = next((value for value in inputs if value.is_accumulator), None)
            return matrices.multiply(b, inputs[-2], inputs[-1], total)
        if kind == "load" and self._has_memory:
            return accesses.load(b)
        if not inputs:
            return b.choices.pick(self._sources)(b, any_value(b), any_value(b))
        while len(inputs) > 2:
            inputs = [arithmetic.three_integers(b, *inputs[:3]), *inputs[3:]]
        is_alone = len(inputs) == 1 and b.choices.percent(30)
        return self.apply(inputs[0], any_value(b) if is_alone else inputs[-1])

    def apply(self, x: Value, y: Value) -> Value:
        return self._b.choices.pick(self._inner)(self._b, x, y)

    def read_leftovers(self, start: int) -> None:
        """Reads what the visible values from an index on still hold, so that no code is dead."""
        b = self._b
        group: list[Value] = []
        # A store may add a copy, which this loop must then see.
        index = start
        while index < len(b.visible):
            value = b.visible[index]
            index += 1
            if not value.unread or self._may_stay_unread(value):
                continue
            is_storable = value.words == 1 or (value.bank == "vgpr" and value.words in (2, 4))
            if value.is_accumulator and b.choices.percent(90):
                b.define("vgpr", value.words, f"COPY {b.read(value)}")
            elif (
                self._has_memory
                and is_storable
                and not value.is_accumulator
                and b.choices.percent(40)
            ):
                accesses.store(b, value, value)
            else:
                b.read(value)
                group.append(value)
                if len(group) >= b.choices.between(1, 6):
                    self._sink(group)
        self._sink(group)

    def _may_stay_unread(self, value: Value) -> bool:
        """Compiled code often leaves part of a wide load unread."""
        b = self._b
        if value.has_one_def and value.was_read and b.sometimes(Feature.UNREAD_LANES, 70):
            return True
        return not value.must_be_read and b.sometimes_unrealistically(Feature.DEAD_CODE, 30)

    def _sink(self, group: list[Value]) -> None:
        if group:
            self._b.crowd(group.copy(), Role.USE)
            group.clear()
