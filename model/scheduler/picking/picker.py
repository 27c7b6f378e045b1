"""The list scheduler: takes nodes from both ends of a graph until the ends meet.

Follows `GCNSchedStrategy::pickNode` in `GCNSchedStrategy.cpp`, and
`AMDGPUCoExecSchedStrategy::pickNode`.
"""

from collections.abc import Iterator

from ...trace import Pick
from ..dag.graph import ScheduleDAG, SUnit
from ..errors import LlvmAborts
from ..options import Direction, Options, Strategy
from . import heuristics
from .coexec import HardwareUnits, Priorities
from .heuristics import CandPolicy, SchedCandidate, try_candidate
from .tracker import WITHIN_LIMIT, Limits, Tracker
from .zone import ISSUE_SLOTS, Zone, demand_of

_NO_POLICY = CandPolicy()


class Picker:
    def __init__(
        self,
        graph: ScheduleDAG,
        options: Options,
        limits: Limits,
        tracker: Tracker,
        reserved: frozenset[int] = frozenset(),
        loop_latency: int = 0,
        priorities: Priorities | None = None,
    ) -> None:
        """The graph's paths must be measured. `loop_latency` is that of the longest dependence
        from one iteration to the next, if the region's block is a loop."""
        self._graph = graph
        self._options = options
        self._limits = limits
        self._tracker = tracker
        self._top, self._bottom = (
            Zone(graph, end, reserved, options.ready_limit) for end in (True, False)
        )
        self._demand = demand_of(graph.nodes)
        self._placed: set[SUnit] = {graph.exit}
        self._winners: dict[Zone, SchedCandidate] = {}
        self.has_reached_a_limit = False

        for zone, nodes in ((self._top, graph.nodes), (self._bottom, graph.nodes[::-1])):
            for node in nodes:
                if not zone.edges_left[node.index]:
                    zone.release(node)
        self._release_neighbours(graph.exit, self._bottom)
        self._critical_path = max(node.depth for node in [graph.exit, *self._bottom.available])

        bias = heuristics.physical_bias(self._top, self._bottom)
        self._units = (
            HardwareUnits(graph, self._top, priorities or Priorities())
            if options.strategy is Strategy.COEXEC
            else None
        )
        self._bias = bias
        self._across_zones = [bias, heuristics.cluster]
        if self._units:
            self._within_zone = self._for_pending = self._units.heuristics(bias)
        else:
            is_latency_bound = 0 < loop_latency < self._critical_path and (
                self._critical_path * self._demand[ISSUE_SLOTS]
                > max(loop_latency, self._demand[ISSUE_SLOTS])
            )
            self._within_zone = heuristics.heuristics_of(options.strategy, bias, is_latency_bound)
            pressure = [heuristics.excess_pressure, heuristics.critical_pressure]
            self._for_pending = [bias, *pressure, heuristics.resources]

    def picks(self) -> Iterator[Pick]:
        """Each pick is told to the tracker before it is yielded."""
        for _ in self._graph.nodes:
            candidate = self._pick()
            node, zone = candidate.node, candidate.zone
            if candidate.is_pending:
                zone.wait_for(node)
            self._top.withdraw(node)
            self._bottom.withdraw(node)
            self._tracker.place(node.index, zone.is_top)
            if self._units:
                self._units.place(node)
            zone.issue(node)
            self._release_neighbours(node, zone)
            self._placed.add(node)
            yield Pick(node.index, zone.is_top, candidate.reason.replace("_", " "))

    def _release_neighbours(self, node: SUnit, zone: Zone) -> None:
        for free in zone.release_neighbours(node):
            if free not in self._placed:
                zone.release(free)
                self._winners.pop(zone, None)

    def _pick(self) -> SchedCandidate:
        direction = self._options.direction
        if direction is not Direction.BOTH:
            zone = self._top if direction is Direction.TOP_DOWN else self._bottom
            return self._sole_choice(zone) or self._best_of(zone, _NO_POLICY)
        if sole := self._sole_choice(self._bottom) or self._sole_choice(self._top):
            return sole
        bottom = self._winner_of(self._bottom, self._policy(self._bottom, self._top))
        top = self._winner_of(self._top, self._policy(self._top, self._bottom))
        if bottom.is_pending:
            return top
        if top.is_pending:
            # LLVM takes any difference in bias for a win of the pending node, and so waits.
            bottom.is_pending = bool(self._bias(top, bottom))
            return bottom
        return try_candidate(self._across_zones, top, bottom)

    def _considers_pending(self, zone: Zone) -> bool:
        queued = len(zone.available) + len(zone.pending)
        return self._units is not None or queued <= self._options.pending_limit

    def _sole_choice(self, zone: Zone) -> SchedCandidate | None:
        zone.refresh()
        if len(zone.available) > 1 or (zone.pending and self._considers_pending(zone)):
            return None
        node = zone.available[0]
        return SchedCandidate(
            node, zone, _NO_POLICY, WITHIN_LIMIT, WITHIN_LIMIT, reason="only choice"
        )

    def _policy(self, zone: Zone, other: Zone) -> CandPolicy:
        """Weighs the zone's remaining latency against the resources needed outside it."""
        outside = {
            resource: cycles - zone.used[resource] for resource, cycles in self._demand.items()
        }
        busiest = max(sorted(outside), key=outside.__getitem__)
        remaining = zone.remaining_latency
        is_limited_outside = outside[busiest] - remaining > 1
        is_late = zone.cycle > 0 and zone.cycle + remaining > self._critical_path
        reduces_latency = is_late and not is_limited_outside
        if zone.critical_resource == busiest:
            return CandPolicy(reduces_latency)
        spared = zone.critical_resource if zone.is_resource_limited else 0
        return CandPolicy(reduces_latency, spared, busiest if is_limited_outside else 0)

    def _winner_of(self, zone: Zone, policy: CandPolicy) -> SchedCandidate:
        """LLVM reuses the last winner if there is no policy now, whatever the policy was then."""
        winner = self._winners.get(zone)
        if winner and winner.node not in self._placed and policy == _NO_POLICY:
            winner.is_pending = False
            if self._options.verifies_picks:
                again = self._best_of(zone, policy)
                if again.node is not winner.node:
                    raise LlvmAborts("Last pick result should correspond to re-picking right now")
                winner.is_pending = again.is_pending
        else:
            winner = self._winners[zone] = self._best_of(zone, policy)
        return winner

    def _best_of(self, zone: Zone, policy: CandPolicy) -> SchedCandidate:
        limits, tracker = self._limits, self._tracker
        now = tracker.current(zone.is_top)
        if self._units:
            self._units.note_pressure(now[1], limits.excess_vgprs)

        def candidate(node: SUnit, is_pending: bool) -> SchedCandidate:
            after = tracker.after(node.index, zone.is_top)
            excess, critical = limits.excess(now, after), limits.critical(after)
            if excess != WITHIN_LIMIT or critical != WITHIN_LIMIT:
                self.has_reached_a_limit = True
            return SchedCandidate(node, zone, policy, excess, critical, is_pending)

        best = candidate(zone.available[0], False)
        for node in zone.available[1:]:
            best = try_candidate(self._within_zone, candidate(node, False), best)
        for node in zone.pending if self._considers_pending(zone) else ():
            best = try_candidate(self._for_pending, candidate(node, True), best)
        return best
