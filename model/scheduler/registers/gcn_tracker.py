"""The pressure that picks go by with the GCN trackers: live words of all virtual registers.

Follows `GCNDownwardRPTracker` and `GCNUpwardRPTracker` in `GCNRegPressure.cpp`.
"""

from ...target import count_words
from ..code.liveness import Liveness
from ..code.moving import MovingLiveness
from ..code.ops import LaneMasks, Op, is_read
from ..code.program import Program, Region
from ..errors import LlvmAborts
from ..picking.tracker import Counts
from .pressure import LiveSet
from .regions import DownwardTracker


class GcnTracker:
    def __init__(
        self,
        ops: list[Op],
        moving: MovingLiveness,
        program: Program,
        liveness: Liveness,
        region: Region,
    ) -> None:
        self._ops = ops
        self._moving = moving
        self._classes = program.classes
        self._top = DownwardTracker(program, liveness, region.live_in)
        self._bottom = LiveSet(region.live_out, program.classes)
        self._read_earlier = _read_lane_masks(
            program.blocks[region.block][: program.span(region).start]
        )
        """Until its first step, LLVM's tracker believes that it is at the start of the block."""
        self._follows_bundle = False

    def current(self, at_top: bool) -> Counts:
        pressure = (self._top.live if at_top else self._bottom).pressure
        return pressure.sgprs, pressure.arch_vgprs

    def after(self, index: int, at_top: bool) -> Counts:
        op = self._ops[index]
        live = self._top.live.lane_masks if at_top else self._bottom.lane_masks
        sgprs, vgprs = self.current(at_top)
        for register, lane_mask in (self._below(op) if at_top else self._above(op)).items():
            change = count_words(lane_mask) - count_words(live.get(register, 0))
            bank = self._classes[register].bank
            if bank == "sgpr":
                sgprs += change
            elif bank != "agpr":
                vgprs += change
        return sgprs, vgprs

    def place(self, index: int, at_top: bool) -> None:
        op = self._ops[index]
        if not at_top:
            for register, lane_mask in self._above(op).items():
                self._bottom.set(register, lane_mask)
            return
        around = {
            r: self._moving.around(op, r) for r in (*op.named_reads, *op.writes) if r[0] == "%"
        }
        self._top.release(op, {r: here.before for r, here in around.items() if r in op.named_reads})
        self._top.define(op)
        self._top.release(op, {register: here.after for register, here in around.items()})
        self._read_earlier = {}
        self._follows_bundle = bool(op.instruction.members)

    def _below(self, op: Op) -> LaneMasks:
        """Its registers' live subregister lanes, if the instruction came next from the top."""
        if self._follows_bundle:
            raise LlvmAborts("the downward tracker steps into a bundle")
        live, changed = self._top.live.lane_masks, LaneMasks()
        for register in op.named_reads:
            if register[0] == "%":
                around = self._moving.around(op, register)
                ending = around.ending & ~around.read_above & ~self._read_earlier.get(register, 0)
                changed[register] = live.get(register, 0) & ~ending
        for index, operand in enumerate(op.operands):
            if operand.is_def and operand.is_virtual and index not in op.dead:
                register = operand.register
                lane_mask = operand.lanes & self._moving.around(op, register).after
                changed[register] = changed.get(register, live.get(register, 0)) | lane_mask
        return changed

    def _above(self, op: Op) -> LaneMasks:
        live, changed = self._bottom.lane_masks, LaneMasks()
        for _, operand in op.virtual_defs():
            register = operand.register
            changed[register] = changed.get(register, live.get(register, 0)) & ~operand.lanes
        for operand in op.instruction.operands:
            if operand.is_virtual and is_read(operand):
                register = operand.register
                lane_mask = operand.lanes & self._moving.around(op, register).before
                changed[register] = changed.get(register, live.get(register, 0)) | lane_mask
        return changed


def _read_lane_masks(ops: list[Op]) -> LaneMasks:
    """The subregister lanes of virtual registers that any of the instructions reads."""
    read: LaneMasks = {}
    for operand in (o for op in ops if not op.is_debug for o in op.operands):
        if operand.is_virtual and is_read(operand):
            read[operand.register] = read.get(operand.register, 0) | operand.lanes
    return read
