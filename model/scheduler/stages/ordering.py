"""Schedules one region once: builds its graph, mutates it, picks, and moves the instructions.

Follows `ScheduleDAGMILive::schedule` in `MachineScheduler.cpp`, with the mutations that
`AMDGPUTargetMachine.cpp` adds.
"""

from dataclasses import dataclass
from enum import Flag, auto

from ...trace import Pick
from ..code.liveness import Liveness
from ..code.moving import MovingLiveness
from ..code.ops import Op
from ..code.program import Program, Region
from ..dag import clustering, delays, masks
from ..dag.aliasing import Aliasing
from ..dag.builder import Surroundings, build_graph
from ..dag.graph import Kind, ScheduleDAG
from ..dag.latencies import Latencies
from ..errors import NotModelled
from ..function_info import FunctionInfo
from ..picking.coexec import Priorities
from ..picking.picker import Picker
from ..picking.tracker import Counts, Limits, Tracker
from ..registers.gcn_tracker import GcnTracker
from ..registers.generic_tracker import GenericTracker


class Mutations(Flag):
    MASKS = auto()
    FUSION = auto()
    CLUSTERS_AND_DELAYS = auto()
    ALL = MASKS | FUSION | CLUSTERS_AND_DELAYS


@dataclass(frozen=True, slots=True)
class Ordering:
    graph: ScheduleDAG
    picks: list[Pick]
    order: list[int]
    """The indices of the graph's nodes."""
    has_reached_a_limit: bool


class RegionScheduler:
    """Holds while no instruction is added, removed or changed."""

    def __init__(
        self,
        info: FunctionInfo,
        program: Program,
        liveness: Liveness,
        aliasing: Aliasing,
        priorities: Priorities,
    ) -> None:
        self._info = info
        self._program = program
        self._liveness = liveness
        self._priorities = priorities
        latencies = Latencies(info.machine, program.classes)
        self._around = Surroundings(program.classes, program.count_defs(), latencies, aliasing)

    def schedule(self, region: Region, mutations: Mutations, limits: Limits) -> Ordering:
        info, program, liveness = self._info, self._program, self._liveness
        original = program.ops_of(region)
        ops = [op for op in original if not op.is_debug]
        graph = self._graph(region, ops, mutations)
        live_out = liveness.live_before(region.block, program.span(region).stop + 1)
        moving = MovingLiveness(ops, region.end, live_out)
        tracker = generic = GenericTracker(
            ops,
            region.end,
            moving,
            program.classes,
            info.allocatable_words,
            liveness.tracked_words,
        )
        if info.options.uses_gcn_trackers:
            tracker = GcnTracker(ops, moving, program, liveness, region)
        mover = _Mover(graph, ops, region.end, liveness, moving, tracker)
        loop_latency = self._loop_latency(region, graph, ops, generic)
        picker = Picker(
            graph,
            info.options,
            limits,
            mover,
            info.machine.reserved,
            loop_latency,
            self._priorities,
        )
        picks = list(picker.picks())
        order = mover.top + mover.bottom[::-1]
        program.reorder(region, _with_debug_values([ops[index] for index in order], original))
        return Ordering(graph, picks, order, picker.has_reached_a_limit)

    def restore(self, region: Region, order: list[Op]) -> None:
        """Each instruction in turn is moved up to its old place, and gets its flags there."""
        program, liveness = self._program, self._liveness
        waiting = [op for op in program.ops_of(region) if not op.is_debug]
        live_out = liveness.live_before(region.block, program.span(region).stop)
        moving = MovingLiveness(waiting, None, live_out)
        for op in (op for op in order if not op.is_debug):
            liveness.move(op, moving, at_top=True, is_in_place=waiting[0] is op)
            waiting.remove(op)
        program.reorder(region, order)

    def _graph(self, region: Region, ops: list[Op], mutations: Mutations) -> ScheduleDAG:
        info, function, classes = self._info, self._program.function, self._program.classes
        successors = (function.blocks[block] for block in function.successors[region.block])
        live_ins = [register for block in successors for register in block.livein_registers]
        graph = build_graph(ops, region.end, live_ins, self._around)
        if Mutations.CLUSTERS_AND_DELAYS in mutations and info.options.clusters:
            accesses = clustering.MemoryClustering(
                self._around.aliasing, self._program.numbers, info.cluster_words
            )
            accesses.apply(graph, ops, "load")
            if "gfx11-insts" in info.cpu.features:
                accesses.apply(graph, ops, "store")
        if Mutations.MASKS in mutations:
            masks.apply_barrier_masks(graph, ops, classes)
        if Mutations.FUSION in mutations:
            clustering.fuse_carries(graph, ops)
        if Mutations.CLUSTERS_AND_DELAYS in mutations:
            clustering.cluster_exports(graph, ops)
            delays.add_barrier_latency(
                graph, ops, info.free_fence_scopes, info.options.signal_latency
            )
            delays.add_hazard_latency(
                graph, [*ops, region.end] if region.end else ops, info.cpu, classes
            )
        graph.measure_paths()
        return graph

    def _loop_latency(
        self, region: Region, graph: ScheduleDAG, ops: list[Op], tracker: GenericTracker
    ) -> int:
        """In a block that branches to itself, the longest path from a value of the last iteration
        to the def of the next one."""
        if region.block not in self._program.function.successors[region.block]:
            return 0
        block = self._program.blocks[region.block]
        nodes = dict(zip(ops, graph.nodes, strict=True))
        longest = 0
        for register in tracker.live_out.keys() & self._liveness.live_out[region.block]:
            defs = [op for op in block if register in op.writes]
            if not defs or defs[-1] not in nodes:
                continue
            last = nodes[defs[-1]]
            for reader in tracker.readers(register):
                if block.index(reader) <= block.index(defs[0]):
                    slack = min(
                        last.depth - nodes[reader].depth, nodes[reader].height - last.height
                    )
                    longest = max(longest, slack + last.latency)
        return longest


class _Mover:
    """Follows the picks with the instructions, and passes them on to the pressure tracker."""

    def __init__(
        self,
        graph: ScheduleDAG,
        ops: list[Op],
        boundary: Op | None,
        liveness: Liveness,
        moving: MovingLiveness,
        tracker: Tracker,
    ) -> None:
        self._graph = graph
        self._ops = ops
        self._boundary = boundary
        self._liveness = liveness
        self._moving = moving
        self._tracker = tracker
        self._waiting = list(range(len(ops)))
        self.top: list[int] = []
        self.bottom: list[int] = []
        """From the bottom up."""

    def current(self, at_top: bool) -> Counts:
        return self._tracker.current(at_top)

    def after(self, index: int, at_top: bool) -> Counts:
        return self._tracker.after(index, at_top)

    def place(self, index: int, at_top: bool) -> None:
        is_in_place = self._waiting[0 if at_top else -1] == index
        self._waiting.remove(index)
        self._liveness.move(self._ops[index], self._moving, at_top, is_in_place)
        self._tracker.place(index, at_top)
        placed = self.top if at_top else self.bottom
        below = self.bottom[-1] if self.bottom else None
        for copy in self._physical_copies(index, at_top):
            self._liveness.note_move(self._ops[copy])
            if copy != below:
                placed.remove(copy)
                placed.insert(
                    len(placed) if at_top or below is None else placed.index(below) + 1, copy
                )
        placed.append(index)

    def _physical_copies(self, index: int, at_top: bool) -> list[int]:
        """The placed copies and constants that serve only this node, through a physical register.
        They are pulled next to it."""
        node, copies = self._graph.nodes[index], []
        for edge in node.predecessors if at_top else node.successors:
            other = edge.source if at_top else edge.target
            is_physical = edge.kind is Kind.DATA and edge.register.startswith("$")
            if is_physical and len(other.successors if at_top else other.predecessors) == 1:
                op = self._boundary if other is self._graph.exit else self._ops[other.index]
                if op and (op.name == "COPY" or "move-immediate" in op.traits):
                    if op is self._boundary:
                        raise NotModelled("a region's boundary that LLVM moves into the region")
                    copies.append(other.index)
        return copies


def _with_debug_values(order: list[Op], original: list[Op]) -> list[Op]:
    """Each debug instruction stays after the instruction that it followed."""
    followers: dict[Op | None, list[Op]] = {}
    leader = None
    for op in original:
        if op.is_debug:
            followers.setdefault(leader, []).append(op)
        else:
            leader = op
    return followers.get(None, []) + [part for op in order for part in (op, *followers.get(op, ()))]
