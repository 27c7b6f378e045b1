"""What each register part holds at one point of a segment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .registers import VECTOR_FILES, Registers
from .terms import ACROSS_CALL, UNDEFINED, Kind, Node, Part, Reading, Term, Terms

_CLOBBERED_BY_CALLS = frozenset({*VECTOR_FILES, "$sgpr", "$vcc", "$scc", "$m0"})


@dataclass(eq=False)
class Side:
    """One of the two functions."""

    registers: Registers
    is_before: bool
    shared: frozenset[str]
    terms: Terms
    scalar_offset_bytes: int

    def __post_init__(self) -> None:
        parts_in = self.registers.cutting.parts_in
        self.exec_parts = parts_in("$exec", 0b1111)
        self.mode_parts = parts_in("$mode", 0b11)
        self.scc_parts = parts_in("$scc", 0b11)

    def may_change(self, unit: str, segment: int) -> bool:
        """Calls and loads also change units that they do not name."""
        is_named = unit[0] in "%$" and unit not in _CLOBBERED_BY_CALLS
        return not is_named or segment in self.registers.writers.get(unit, ())


class State(dict[Part, Term]):
    """A part that has not been written gets its term when it is first asked for."""

    def __init__(self, side: Side, segment: int) -> None:
        self._side = side
        self._segment = segment
        self._calls: list[Term] = []
        self._clobberable: dict[Part, None] = {}

    def __missing__(self, part: Part) -> Term:
        unit, side, segment = part[0], self._side, self._segment
        if unit[0] == "%" and not side.registers.may_be_written_before(unit, segment):
            value = UNDEFINED
        elif segment > 0:
            is_before = side.is_before or unit in side.shared or unit == "$exec"
            value = side.terms.add(Node(Kind.ENTRY, (is_before, segment, part)))
        else:
            value = side.terms.add(Node(Kind.INPUT, part))
        if unit in _CLOBBERED_BY_CALLS:
            self._clobberable[part] = None
            for call in self._calls:
                value = self._across_call(call, part, value)
        self[part] = value
        return value

    def write(self, parts: Sequence[Part], values: Iterable[Term]) -> None:
        self.update(zip(parts, values))  # noqa: B905 - the keyword would double its time
        if parts[0][0] in _CLOBBERED_BY_CALLS:
            self._clobberable.update(dict.fromkeys(parts))

    def call(self, call: Term) -> None:
        for part in self._clobberable:
            self[part] = self._across_call(call, part, self[part])
        self._calls.append(call)

    def _across_call(self, call: Term, part: Part, value: Term) -> Term:
        """The callee may keep a register or overwrite it, so the value depends on both."""
        node = Node(Kind.OPERATION, (ACROSS_CALL, part), (value, call), (Reading.OWN,) * 2)
        return self._side.terms.add(node)
