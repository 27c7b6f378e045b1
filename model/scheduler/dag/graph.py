"""The graph itself. The order of a node's edges decides the order of the ready queues.

Follows `ScheduleDAG`, `SUnit` and `SDep` in `ScheduleDAG.h`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import networkx as nx


class Kind(Enum):
    DATA = auto()
    ANTI = auto()
    OUTPUT = auto()
    BARRIER = auto()
    MEMORY = auto()
    ARTIFICIAL = auto()
    CLUSTER = auto()
    """A weak edge, which a pick may go against."""


class Unit(Enum):
    """The hardware units that coexec balances, in its order for ties."""

    MATRIX = auto()
    VALU = auto()
    TRANSCENDENTAL = auto()
    VMEM = auto()
    LDS = auto()
    SALU = auto()
    DMA = auto()
    FENCE = auto()
    OTHER = auto()


@dataclass(slots=True, eq=False)
class SDep:
    source: "SUnit"
    target: "SUnit"
    kind: Kind
    latency: int
    register: str
    surcharge: int = 0
    """Latency that only the source's side of the edge knows of."""


@dataclass(slots=True, eq=False)
class SUnit:
    index: int
    latency: int = 0
    micro_ops: int = 1
    resources: dict[int, int] = field(default_factory=dict)
    unit: Unit = Unit.OTHER
    may_load: bool = False
    is_vector_access: bool = False
    """It is an LDS, flat, buffer or image instruction."""
    reads_physical: bool = False
    """It is a copy from a physical register."""
    writes_physical: bool = False
    """It is a copy to a physical register."""
    sets_physical: bool = False
    """It moves an immediate into a physical register."""
    cluster: object = None
    predecessors: list[SDep] = field(default_factory=list, repr=False)
    successors: list[SDep] = field(default_factory=list, repr=False)
    depth: int = 0
    height: int = 0


class ScheduleDAG:
    def __init__(self, nodes: list[SUnit]) -> None:
        self.nodes = nodes
        self.exit = SUnit(len(nodes))
        """Stands for everything below the region."""
        self._edges: dict[tuple[int, int], list[SDep]] = {}
        self._descendants: list[int] | None = None

    def connect(
        self, source: SUnit, target: SUnit, kind: Kind, latency: int = 0, register: str = ""
    ) -> None:
        """A repeated edge only raises the latency."""
        parallel = self._edges.setdefault((source.index, target.index), [])
        for edge in parallel:
            if edge.kind is kind and edge.register == register:
                edge.latency = max(edge.latency, latency)
                return
        edge = SDep(source, target, kind, latency, register)
        parallel.append(edge)
        source.successors.append(edge)
        target.predecessors.append(edge)
        if self._descendants and not self.reaches(source, target):
            gained = self._descendants[target.index] | 1 << target.index
            self._descendants = [
                below | gained if index == source.index or below >> source.index & 1 else below
                for index, below in enumerate(self._descendants)
            ]

    def try_connect(self, source: SUnit, target: SUnit, kind: Kind) -> bool:
        """False if the edge would close a cycle. An artificial edge is never a second one."""
        if self.reaches(target, source):
            return False
        if kind is not Kind.ARTIFICIAL or not self.between(source, target):
            self.connect(source, target, kind)
        return True

    def disconnect(self, edge: SDep) -> None:
        self.between(edge.source, edge.target).remove(edge)
        edge.source.successors.remove(edge)
        edge.target.predecessors.remove(edge)
        self._descendants = None

    def between(self, source: SUnit, target: SUnit) -> list[SDep]:
        return self._edges.get((source.index, target.index), [])

    def reaches(self, source: SUnit, target: SUnit) -> bool:
        """Mutations ask this for most pairs between edits, so the answers are kept as bit sets."""
        if self._descendants is None:
            below = self._descendants = [0] * (len(self.nodes) + 1)
            for node in reversed(list(self._in_order())):
                for edge in node.successors:
                    below[node.index] |= below[edge.target.index] | 1 << edge.target.index
        return bool(self._descendants[source.index] >> target.index & 1)

    def measure_paths(self) -> None:
        """Sets depths and heights, and puts each node's deepest data edge first."""
        order = list(self._in_order())
        for node in order:
            node.depth = max((e.source.depth + e.latency for e in node.predecessors), default=0)
        for node in reversed(order):
            heights = (e.target.height + e.latency + e.surcharge for e in node.successors)
            node.height = max(heights, default=0)
        for node in order:
            edges = node.predecessors
            data = [index for index, edge in enumerate(edges) if edge.kind is Kind.DATA]
            if len(data) > 1:
                deepest = max([0, *data], key=lambda index: edges[index].source.depth)
                edges[0], edges[deepest] = edges[deepest], edges[0]

    def _in_order(self) -> Iterator[SUnit]:
        nodes = [*self.nodes, self.exit]
        if all(source < target for source, target in self._edges):
            return iter(nodes)
        graph = nx.DiGraph(pair for pair, edges in self._edges.items() if edges)
        graph.add_nodes_from(range(len(nodes)))
        return (nodes[index] for index in nx.topological_sort(graph))
