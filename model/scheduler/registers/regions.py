"""The peak pressure of regions, measured top-down.

Follows `GCNDownwardRPTracker` in `GCNRegPressure.cpp`, and
`GCNScheduleDAGMILive::computeBlockPressure`.
"""

from itertools import groupby

from ..code.liveness import Liveness, virtual_only
from ..code.ops import LaneMasks, Op, is_read
from ..code.program import Program, Region
from ..errors import LlvmAborts
from .pressure import LiveSet, RegisterPressure


class DownwardTracker:
    """What an instruction kills is removed only when the next one is reached."""

    def __init__(self, program: Program, liveness: Liveness, live: LaneMasks) -> None:
        self._classes = program.classes
        self._written = liveness.written
        self.live = LiveSet(live, program.classes)
        self.peak = list(self.live.counts)
        self._last: tuple[Op, LaneMasks] | None = None

    def step(self, op: Op, live_after: LaneMasks) -> None:
        if op.is_debug:
            return
        if self._last:
            self.release(*self._last)
            self._raise_peak()
        self.define(op)
        self._raise_peak()
        self._last = op, live_after

    def define(self, op: Op) -> None:
        for _, operand in op.virtual_defs():
            lane_mask = operand.lanes & self._classes[operand.register].lane_mask
            self.live.set(
                operand.register, self.live.lane_masks.get(operand.register, 0) | lane_mask
            )

    def release(self, op: Op, still_live: LaneMasks) -> None:
        """Of the registers that are both in `still_live` and named by `op`, keep only that."""
        named = (
            o.register for o in op.instruction.operands if o.is_virtual and (o.is_def or is_read(o))
        )
        for register in still_live.keys() & named:
            if register in self.live.lane_masks:
                self.live.set(register, self.live.lane_masks[register] & still_live[register])
            elif self._written.get(register, 0) & ~still_live[register]:
                raise LlvmAborts("unreachable: register isn't live")

    def _raise_peak(self) -> None:
        self.peak = list(map(max, self.peak, self.live.counts))


def measure_region(program: Program, liveness: Liveness, region: Region) -> RegisterPressure:
    """Starts from the recorded live-ins, so a stale one counts throughout."""
    walk = DownwardTracker(program, liveness, region.live_in)
    span = program.span(region)
    ops = program.blocks[region.block][span]
    for op, live_after in zip(ops, liveness.live_after_each(region.block, span), strict=True):
        walk.step(op, live_after)
    return RegisterPressure(*walk.peak)


def record_live_ins(program: Program, liveness: Liveness) -> None:
    """Sets each region's live-ins and pressure in one walk per block.

    The walk goes on into a sole successor, and it has not yet released what the instruction above
    a region killed. That makes the live-ins stale.
    """
    inherited: dict[int, LaneMasks] = {}
    for block, group in groupby(program.regions, key=lambda region: region.block):
        ops = program.blocks[block]
        spans = [(region, program.span(region)) for region in group][::-1]
        position = 0 if block in inherited else spans[0][1].start
        live = inherited.get(block)
        if live is None:
            live = virtual_only(liveness.live_before(block, position))
        walk = DownwardTracker(program, liveness, live)
        steps = list(zip(ops, liveness.live_after_each(block, slice(0, len(ops))), strict=True))
        for region, span in spans:
            for step in steps[position : span.start]:
                walk.step(*step)
            region.live_in = dict(walk.live.lane_masks)
            walk.peak = [0] * len(walk.peak)
            for step in steps[span]:
                walk.step(*step)
            region.pressure, position = RegisterPressure(*walk.peak), span.stop
        successors = program.function.successors[block]
        if len(successors) == 1 and (successor := successors[0]) > block:
            if len(program.function.predecessors[successor]) == 1:
                for step in steps[position:]:
                    walk.step(*step)
                inherited[successor] = walk.live.lane_masks


def record_live_outs(program: Program, liveness: Liveness) -> None:
    for region in program.regions:
        region.live_out = virtual_only(
            liveness.live_before(region.block, program.span(region).stop)
        )
