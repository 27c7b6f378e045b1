"""Schedules a plain networkx DAG with the same picker as a region of MIR.

Follows the loop of `ScheduleDAGMILive::schedule`, with weights in place of registers.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import networkx as nx

from ..trace import Pick
from .dag.graph import Kind, ScheduleDAG, SUnit, Unit
from .options import Direction, Options, Strategy
from .picking.picker import Picker
from .picking.tracker import Counts, Limits

_UNLIMITED = 1 << 30
NO_LIMITS = Limits(_UNLIMITED, _UNLIMITED, _UNLIMITED, _UNLIMITED)


@dataclass(frozen=True, slots=True)
class DagSchedule:
    order: list[Hashable]
    picks: list[Pick]
    """Each names a node by its position among the graph's nodes."""
    peak: Counts
    """The most SGPRs and the most VGPRs that are live between two nodes."""


def schedule_dag(
    dag: nx.DiGraph, strategy: Strategy | str = Strategy.MAX_OCCUPANCY, limits: Limits = NO_LIMITS
) -> DagSchedule:
    """The order in which the graph lists its nodes is the one before scheduling, and breaks ties.

    A node may have these attributes: `latency` (1), `sgprs` (0) and `vgprs` (1) for the result that
    all its successors read, and `unit` (`Unit.VALU`). An edge may have a `latency` of its own. The
    results of nodes without successors are dead. Raises ValueError for a graph with a cycle.
    """
    if not nx.is_directed_acyclic_graph(dag):
        raise ValueError("the graph to schedule has a cycle")
    names, strategy = list(dag), Strategy(strategy)
    nodes = {name: _sunit(index, dag.nodes[name]) for index, name in enumerate(names)}
    graph = ScheduleDAG(list(nodes.values()))
    for source, target, attributes in dag.edges(data=True):
        latency = attributes.get("latency", nodes[source].latency)
        graph.connect(nodes[source], nodes[target], Kind.DATA, latency)
    graph.measure_paths()
    weights = [(dag.nodes[name].get("sgprs", 0), dag.nodes[name].get("vgprs", 1)) for name in names]
    options = Options(
        strategy, Direction.TOP_DOWN if strategy is Strategy.COEXEC else Direction.BOTH
    )
    reserved = frozenset({Unit.MATRIX.value})
    picks = list(Picker(graph, options, limits, _ResultTracker(graph, weights), reserved).picks())
    order = [p.node for p in picks if p.at_top] + [p.node for p in reversed(picks) if not p.at_top]

    replay, peak = _ResultTracker(graph, weights), (0, 0)
    for index in order:
        replay.place(index, True)
        sgprs, vgprs = replay.current(True)
        peak = max(peak[0], sgprs), max(peak[1], vgprs)
    return DagSchedule([names[index] for index in order], picks, peak)


def _sunit(index: int, attributes: dict) -> SUnit:
    """The matrix unit is busy for a node's whole latency; the others take a node each cycle."""
    latency, unit = attributes.get("latency", 1), attributes.get("unit", Unit.VALU)
    resources = {unit.value: latency if unit is Unit.MATRIX else 1}
    return SUnit(
        index, latency, resources=resources, unit=unit, may_load=unit in (Unit.VMEM, Unit.LDS)
    )


class _ResultTracker:
    """A result is live from its node to its last reader."""

    def __init__(self, graph: ScheduleDAG, weights: list[Counts]) -> None:
        self._nodes = graph.nodes
        self._weights = weights
        self._placed_readers = {end: [0] * len(weights) for end in (True, False)}
        self._counts = {True: (0, 0), False: (0, 0)}

    def current(self, at_top: bool) -> Counts:
        return self._counts[at_top]

    def after(self, index: int, at_top: bool) -> Counts:
        node, placed = self._nodes[index], self._placed_readers[at_top]
        sign = 1 if at_top else -1
        changes = [(index, sign)] if node.successors else []
        for source in (edge.source for edge in node.predecessors):
            if placed[source.index] == (len(source.successors) - 1 if at_top else 0):
                changes.append((source.index, -sign))
        sgprs, vgprs = self._counts[at_top]
        for changed, times in changes:
            sgprs += times * self._weights[changed][0]
            vgprs += times * self._weights[changed][1]
        return sgprs, vgprs

    def place(self, index: int, at_top: bool) -> None:
        self._counts[at_top] = self.after(index, at_top)
        for edge in self._nodes[index].predecessors:
            self._placed_readers[at_top][edge.source.index] += 1
