"""The edges that keep memory accesses, side effects and floating-point traps in order.

Follows the chain dependences of `ScheduleDAGInstrs::buildSchedGraph` in `ScheduleDAGInstrs.cpp`.
"""

from collections.abc import Iterable

from ..code.ops import Op
from .aliasing import Aliasing
from .graph import Kind, ScheduleDAG, SUnit

_HINTS = ("SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT")
_HUGE_REGION = 500
_UNKNOWN = ""

_ByObject = dict[str, list[SUnit]]


class MemoryOrder:
    """Takes the nodes from the bottom up."""

    def __init__(self, graph: ScheduleDAG, ops: list[Op], aliasing: Aliasing) -> None:
        self._graph = graph
        self._ops = ops
        self._aliasing = aliasing
        self._barrier: SUnit | None = None
        self._stores: _ByObject = {}
        self._loads: _ByObject = {}
        self._traps: list[SUnit] = []
        self._accesses = 0

    def add(self, node: SUnit, op: Op) -> None:
        traits = op.traits
        is_invariant = "load" in traits and self._aliasing.is_invariant_load(op)
        is_ordered = "side-effects" in traits or (op.is_ordered and not is_invariant)
        if is_ordered and op.name not in _HINTS:
            self._keep_above_barrier(node)
            self._become_barrier(node, self._traps)
            return
        if "fp-exception" in traits:
            self._keep_above_barrier(node)
            if len(self._traps) + 1 >= _HUGE_REGION:
                self._barrier = node
                self._keep_above(node, self._traps)
                self._traps = []
            else:
                self._traps.append(node)
        if "store" in traits or ("load" in traits and not is_invariant):
            self._keep_above_barrier(node)
            self._accesses += 1
            if self._accesses >= _HUGE_REGION:
                # LLVM bounds its own work by making this access a barrier.
                self._become_barrier(node, [])
                self._accesses = 0
            else:
                self._add_access(node, op)

    def _keep_above(self, node: SUnit, others: Iterable[SUnit]) -> None:
        stores = "store" in self._ops[node.index].traits
        for other in others:
            self._graph.connect(node, other, Kind.BARRIER, int(stores and other.may_load))

    def _keep_above_barrier(self, node: SUnit) -> None:
        if self._barrier and self._barrier is not node:
            self._keep_above(node, [self._barrier])

    def _become_barrier(self, node: SUnit, traps: list[SUnit]) -> None:
        self._barrier = node
        for nodes in (*self._stores.values(), *self._loads.values(), traps):
            self._keep_above(node, nodes)
        for waiting in (self._stores, self._loads, traps):
            waiting.clear()

    def _add_access(self, node: SUnit, op: Op) -> None:
        is_store = "store" in op.traits
        # A load waits a cycle for a store.
        conflicts = [(self._stores, 0), (self._loads, 1)] if is_store else [(self._stores, 0)]
        objects = self._aliasing.objects(op)
        if objects is None:
            groups = [
                (nodes, latency) for accesses, latency in conflicts for nodes in accesses.values()
            ]
        else:
            groups = [
                (seen.get(name, []), latency) for name in objects for seen, latency in conflicts
            ]
            groups += [(seen.get(_UNKNOWN, []), latency) for seen, latency in reversed(conflicts)]
        for nodes, latency in groups:
            for other in nodes:
                if self._aliasing.may_conflict(op, self._ops[other.index]):
                    self._graph.connect(node, other, Kind.MEMORY, latency)
        for name in [_UNKNOWN] if objects is None else objects:
            (self._stores if is_store else self._loads).setdefault(name, []).append(node)
