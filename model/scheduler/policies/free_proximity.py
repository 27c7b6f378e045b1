"""225334: each of coexec's units prefers the nodes that are closest to freeing a register.

Follows that pull request's change to `HardwareUnitInfo` in `AMDGPUCoExecSchedStrategy.cpp`.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import count

from ..code.program import Program, hash_bucket
from ..dag.graph import Kind, SUnit
from ..errors import NotModelled
from ..picking.coexec import Priorities
from .proximity_order import Contender, Proximity, is_near_limit, preference, proximity
from .reference import Policy

_INLINE_BUCKETS, _LEAST_HEAP_BUCKETS = 8, 64


class Mode(Enum):
    OFF = auto()
    AUTO = auto()
    ALWAYS = auto()


class FreeProximity(Policy):
    def __init__(self, mode: Mode) -> None:
        self._mode = mode

    def priorities(self, program: Program) -> Priorities:
        return ProximityPriorities(self._mode, program.numbers)


class ProximityPriorities(Priorities):
    def __init__(self, mode: Mode, numbers: Mapping[str, int]) -> None:
        self._mode = mode
        self._numbers = numbers
        self._is_near_limit = False
        """As of the last contested pick, which may have been in another region."""

    def note_pressure(self, vgprs: int, excess_limit: int) -> bool:
        """When the pressure falls, the priorities of the other order stay until they run out."""
        self._is_near_limit = is_near_limit(vgprs, excess_limit)
        return self._is_near_limit

    def first_among(self, nodes: list[SUnit], placed: set[SUnit]) -> list[SUnit]:
        is_on = self._mode is Mode.ALWAYS or (self._mode is Mode.AUTO and self._is_near_limit)
        if not is_on or len(nodes) < 2:
            return super().first_among(nodes, placed)
        readings = {node: self._readings(node, placed) for node in nodes}
        first = nodes[:1]
        for node in nodes[1:]:
            verdicts = {
                max(-1, min(preference(new, best), 1))
                for new in readings[node]
                for best in readings[first[0]]
            }
            if len(verdicts) > 1:
                raise NotModelled(
                    "a free proximity that depends on the hash of a physical register"
                )
            if verdicts == {1}:
                first = [node]
            elif verdicts == {0}:
                first.append(node)
        return first

    def _readings(self, node: SUnit, placed: set[SUnit]) -> list[Contender]:
        found = proximities(readers_left(node, placed), self._numbers)
        return [Contender(node.is_vector_access, node.depth, each) for each in found]


def readers_left(node: SUnit, placed: set[SUnit]) -> dict[str, int]:
    """For each input, the open data edges of its producer, whichever register they carry."""
    counts: dict[str, int] = {}
    for edge in node.predecessors:
        if edge.kind is Kind.DATA:
            left = sum(
                e.kind is Kind.DATA and e.target not in placed for e in edge.source.successors
            )
            counts[edge.register] = max(counts.get(edge.register, 0), left)
    return counts


def proximities(counts: Mapping[str, int], numbers: Mapping[str, int]) -> set[Proximity]:
    """The tables lack the numbers of physical registers: with one, any input might be first."""
    if all(register in numbers for register in counts):
        return {proximity([counts[register] for register in _in_hash_order(counts, numbers)])}
    values = list(counts.values())
    return {proximity(values[first:] + values[:first]) for first in range(len(values))}


def _in_hash_order(registers: Iterable[str], numbers: Mapping[str, int]) -> list[str]:
    """As a SmallDenseMap lists them: it probes in growing steps, and is under 3/4 full."""
    registers, size = list(registers), _INLINE_BUCKETS
    while 4 * len(registers) >= 3 * size:
        size = max(2 * size, _LEAST_HEAP_BUCKETS)
    table: dict[int, str] = {}
    for register in registers:
        home = hash_bucket(numbers[register], size)
        probes = ((home + step * (step + 1) // 2) % size for step in count())
        table[next(bucket for bucket in probes if bucket not in table)] = register
    return [table[bucket] for bucket in sorted(table)]
