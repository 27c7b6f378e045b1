"""One end of the schedule, with its clock and its queues.

Follows `SchedBoundary` in `MachineScheduler.cpp`.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter

from ..dag.graph import Kind, ScheduleDAG, SDep, SUnit

ISSUE_SLOTS = 0
"""Stands among the resources for the one micro-op that can issue in a cycle."""


def demand_of(nodes: Iterable[SUnit]) -> Counter[int]:
    demand: Counter[int] = Counter()
    for node in nodes:
        demand[ISSUE_SLOTS] += node.micro_ops
        demand.update(node.resources)
    return demand


def _swap_out(queue: list[SUnit], position: int) -> None:
    """The last entry takes the free slot, which later ties depend on."""
    queue[position] = queue[-1]
    queue.pop()


class Zone:
    def __init__(
        self, graph: ScheduleDAG, is_top: bool, reserved: frozenset[int], ready_limit: int
    ) -> None:
        self.is_top = is_top
        self.path_behind: Callable[[SUnit], int] = attrgetter("depth" if is_top else "height")
        self.path_ahead: Callable[[SUnit], int] = attrgetter("height" if is_top else "depth")
        self._reserved = reserved
        self._ready_limit = ready_limit
        self.available: list[SUnit] = []
        self.pending: list[SUnit] = []
        """Free of dependences, but waiting for a resource or for room in the other queue."""
        self.cycle = 0
        self.cluster: object = None
        nodes = [*graph.nodes, graph.exit]
        self.ready_cycle = [0] * len(nodes)
        self.weak_left = [sum(e.kind is Kind.CLUSTER for e in self._behind(n)) for n in nodes]
        self.edges_left = [len(self._behind(n)) - self.weak_left[n.index] for n in nodes]
        self.used: Counter[int] = Counter()
        self.critical_resource = ISSUE_SLOTS
        self.is_resource_limited = False
        self._expected_latency = 0
        self._dependent_latency = 0
        self._booked: dict[int, int] = {}
        self._has_advanced = False

    def _behind(self, node: SUnit) -> list[SDep]:
        return node.predecessors if self.is_top else node.successors

    @property
    def scheduled_latency(self) -> int:
        return max(self._expected_latency, self.cycle)

    @property
    def remaining_latency(self) -> int:
        return max([self._dependent_latency, *map(self.path_ahead, self.available + self.pending)])

    def wait_for_operands(self, node: SUnit) -> int:
        return max(self.ready_cycle[node.index] - self.cycle, 0)

    def stall(self, node: SUnit) -> int:
        """LLVM sees a stall only for a node that uses some unreserved resource."""
        return 0 if self._reserved.issuperset(node.resources) else self.wait_for_operands(node)

    def wait_for_resources(self, node: SUnit) -> int:
        wait = 0
        for resource, booked in self._booked.items():
            if resource in node.resources:
                free = booked if self.is_top else booked + node.resources[resource]
                wait = max(wait, free - self.cycle)
        return wait

    def release(self, node: SUnit) -> None:
        is_blocked = self.wait_for_resources(node) or len(self.available) >= self._ready_limit
        (self.pending if is_blocked else self.available).append(node)

    def release_neighbours(self, node: SUnit) -> list[SUnit]:
        """Counts off the edges of a placed node, and returns the nodes that have none left."""
        free = []
        for edge in node.successors if self.is_top else node.predecessors:
            other = edge.target if self.is_top else edge.source
            if edge.kind is Kind.CLUSTER:
                self.weak_left[other.index] -= 1
                continue
            ready = self.ready_cycle[node.index] + edge.latency + edge.surcharge * self.is_top
            self.ready_cycle[other.index] = max(self.ready_cycle[other.index], ready)
            self.edges_left[other.index] -= 1
            if not self.edges_left[other.index]:
                free.append(other)
        return free

    def withdraw(self, node: SUnit) -> None:
        if not self.edges_left[node.index]:
            queue = self.available if node in self.available else self.pending
            _swap_out(queue, queue.index(node))

    def refresh(self) -> None:
        """Sorts the nodes between the queues, and lets time pass until one is available."""
        if self._has_advanced:
            self._promote()
        position = 0
        while self._booked and position < len(self.available):
            if self.wait_for_resources(self.available[position]):
                self.pending.append(self.available[position])
                _swap_out(self.available, position)
            else:
                position += 1
        while not self.available:
            self._advance_to(self.cycle + 1)
            self._promote()

    def wait_for(self, node: SUnit) -> None:
        if wait := max(self.wait_for_operands(node), self.wait_for_resources(node)):
            self._advance_to(self.cycle + wait)
        self._promote()

    def issue(self, node: SUnit) -> None:
        ready = self.ready_cycle[node.index] = max(self.ready_cycle[node.index], self.cycle)
        start = max(ready, self.cycle + self.wait_for_resources(node))
        self.cluster = node.cluster
        used = self.used
        used[ISSUE_SLOTS] += node.micro_ops
        if used[ISSUE_SLOTS] > used[self.critical_resource]:
            self.critical_resource = ISSUE_SLOTS
        for resource, cycles in node.resources.items():
            used[resource] += cycles
            if used[resource] > used[self.critical_resource]:
                self.critical_resource = resource
            if resource in self._reserved:
                self._booked[resource] = start + cycles if self.is_top else start
        self._expected_latency = max(self._expected_latency, self.path_behind(node))
        self._dependent_latency = max(self._dependent_latency, self.path_ahead(node))
        self._advance_to(start + node.micro_ops)

    def _advance_to(self, cycle: int) -> None:
        self._has_advanced |= cycle > self.cycle
        self._dependent_latency = max(self._dependent_latency - (cycle - self.cycle), 0)
        self.cycle = cycle
        self.is_resource_limited = self.used[self.critical_resource] > self.scheduled_latency

    def _promote(self) -> None:
        position = 0
        while position < len(self.pending) and len(self.available) < self._ready_limit:
            if self.wait_for_resources(self.pending[position]):
                position += 1
            else:
                self.available.append(self.pending[position])
                _swap_out(self.pending, position)
        self._has_advanced = False
