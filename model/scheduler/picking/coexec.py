"""How coexec sees a region: hardware units, and the nodes that each should run next.

Follows `HardwareUnitInfo` and `CandidateHeuristics` in `AMDGPUCoExecSchedStrategy.cpp`.
"""

from collections.abc import Callable

from ..dag.graph import ScheduleDAG, SUnit, Unit
from ..errors import LlvmAborts
from .heuristics import Heuristic, SchedCandidate, cluster, excess_pressure, node_order, weak_edges
from .zone import Zone

_OPEN_A_WINDOW = (Unit.MATRIX, Unit.TRANSCENDENTAL)
"""Other instructions can run while these units work."""


def _cycles(node: SUnit) -> int:
    return max(node.resources.values(), default=0)


class Priorities:
    """Which nodes of a unit go first. One object serves all the regions of a function."""

    def first_among(self, nodes: list[SUnit], placed: set[SUnit]) -> list[SUnit]:
        depth = min((node.depth for node in nodes), default=0)
        return [node for node in nodes if node.depth == depth]

    def note_pressure(self, vgprs: int, excess_limit: int) -> bool:
        """Comes before each contested pick. True if the priorities must be chosen anew."""
        return False


class _Workload:
    def __init__(
        self, unit: Unit, nodes: list[SUnit], choose: Callable[[list[SUnit]], list[SUnit]]
    ) -> None:
        self.unit = unit
        self.nodes = nodes
        self.cycles = sum(map(_cycles, nodes))
        self._choose = choose
        self.priority = choose(nodes)

    def remove(self, node: SUnit) -> None:
        """LLVM stops updating a unit with no cycles left, though it may still have nodes."""
        if self.cycles:
            self.cycles -= _cycles(node)
            self.nodes.remove(node)
            remaining = [other for other in self.priority if other is not node]
            self.priority = remaining or self._choose(self.nodes)

    @property
    def rank(self) -> tuple[bool, int, int, int]:
        return self.unit not in _OPEN_A_WINDOW, -self.cycles, len(self.nodes), self.unit.value


class HardwareUnits:
    def __init__(self, graph: ScheduleDAG, top: Zone, priorities: Priorities) -> None:
        self._graph = graph
        self._top = top
        self._priorities = priorities
        self._placed: set[SUnit] = set()
        self._workloads = {
            unit: _Workload(unit, [node for node in graph.nodes if node.unit is unit], self._choose)
            for unit in Unit
        }
        self._ranked = sorted(self._workloads.values(), key=lambda workload: workload.rank)

    def place(self, node: SUnit) -> None:
        self._workloads[node.unit].remove(node)
        self._ranked.sort(key=lambda workload: workload.rank)
        # LLVM marks the node as scheduled only after the units are updated.
        self._placed.add(node)

    def note_pressure(self, vgprs: int, excess_limit: int) -> None:
        if self._priorities.note_pressure(vgprs, excess_limit):
            for workload in self._ranked:
                workload.priority = self._choose(workload.nodes)

    def _choose(self, nodes: list[SUnit]) -> list[SUnit]:
        return self._priorities.first_among(nodes, self._placed)

    def heuristics(self, bias: Heuristic) -> list[Heuristic]:
        own = [self.effective_stall, self.critical_unit, self.enabling_a_critical_unit]
        return [bias, excess_pressure, *own, cluster, weak_edges, node_order]

    def effective_stall(self, new: SchedCandidate, best: SchedCandidate) -> int:
        top = self._top
        mine, theirs = (
            max(top.wait_for_operands(c.node), top.wait_for_resources(c.node)) for c in (new, best)
        )
        return theirs - mine

    def critical_unit(self, new: SchedCandidate, best: SchedCandidate) -> int:
        mine, theirs = self._workloads[new.node.unit], self._workloads[best.node.unit]
        if mine is not theirs:
            return 1 if mine.rank < theirs.rank else -1
        if mine.unit is Unit.LDS and (verdict := self.enabling_a_critical_unit(new, best)):
            return verdict
        first = next((node for node in mine.priority if node in (new.node, best.node)), None)
        return (first is new.node) - (first is best.node)

    def enabling_a_critical_unit(self, new: SchedCandidate, best: SchedCandidate) -> int:
        """Prefers the node that the most critical unit's next node is waiting for."""
        for workload in self._ranked:
            is_matrix = workload.unit is Unit.MATRIX
            if not self._awaited(
                workload, is_matrix and Unit.LDS in (new.node.unit, best.node.unit)
            ):
                continue
            awaited = self._awaited(workload, is_matrix and best.node.unit is Unit.LDS)
            if not awaited:
                raise LlvmAborts(
                    "coexec asks what reaches a matrix instruction that it did not find"
                )
            mine, theirs = (self._graph.reaches(c.node, awaited) for c in (new, best))
            if mine and theirs:
                return 1 if new.node.height > best.node.height else -1
            if mine or theirs:
                return mine - theirs
        return 0

    def _awaited(self, workload: _Workload, looks_deep: bool) -> SUnit | None:
        edges_left = self._top.edges_left
        found = next((node for node in workload.priority if edges_left[node.index]), None)
        if found or not looks_deep:
            return found
        blocked = (node for node in workload.nodes if edges_left[node.index])
        return min(blocked, key=lambda node: node.depth, default=None)
