"""The pressure that picks go by with the GCN trackers: live words of all virtual registers."""

from ...target import count_words
from ..code.liveness import Liveness
from ..code.moving import MovingLiveness
from ..code.ops import Lanes, Op, is_read
from ..code.program import Program, Region
from ..errors import LlvmAborts
from ..picking.tracker import Counts
from .pressure import LiveSet
from .regions import DownwardWalk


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
        self._top = DownwardWalk(program, liveness, region.live_in)
        self._bottom = LiveSet(region.live_out, program.classes)
        self._read_earlier = _lanes_read(program.blocks[region.block][: program.span(region).start])
        """Until its first step, LLVM's tracker believes that it is at the start of the block."""
        self._follows_bundle = False

    def current(self, at_top: bool) -> Counts:
        pressure = (self._top.live if at_top else self._bottom).pressure
        return pressure.sgprs, pressure.arch_vgprs

    def after(self, index: int, at_top: bool) -> Counts:
        op = self._ops[index]
        live = self._top.live.lanes if at_top else self._bottom.lanes
        sgprs, vgprs = self.current(at_top)
        for register, lanes in (self._below(op) if at_top else self._above(op)).items():
            change = count_words(lanes) - count_words(live.get(register, 0))
            bank = self._classes[register].bank
            if bank == "sgpr":
                sgprs += change
            elif bank != "agpr":
                vgprs += change
        return sgprs, vgprs

    def place(self, index: int, at_top: bool) -> None:
        op = self._ops[index]
        if not at_top:
            for register, lanes in self._above(op).items():
                self._bottom.set(register, lanes)
            return
        around = {
            r: self._moving.around(op, r) for r in (*op.named_reads, *op.writes) if r[0] == "%"
        }
        self._top.release(
            op, {r: lanes.before for r, lanes in around.items() if r in op.named_reads}
        )
        self._top.define(op)
        self._top.release(op, {register: lanes.after for register, lanes in around.items()})
        self._read_earlier = {}
        self._follows_bundle = bool(op.instruction.members)

    def _below(self, op: Op) -> Lanes:
        """The new lanes of the instruction's registers, if it came next from the top."""
        if self._follows_bundle:
            raise LlvmAborts("the downward tracker steps into a bundle")
        live, changed = self._top.live.lanes, Lanes()
        for register in op.named_reads:
            if register[0] == "%":
                around = self._moving.around(op, register)
                ending = around.ending & ~around.read_above & ~self._read_earlier.get(register, 0)
                changed[register] = live.get(register, 0) & ~ending
        for index, operand in enumerate(op.operands):
            if operand.is_def and operand.is_virtual and index not in op.dead:
                register = operand.register
                lanes = operand.lanes & self._moving.around(op, register).after
                changed[register] = changed.get(register, live.get(register, 0)) | lanes
        return changed

    def _above(self, op: Op) -> Lanes:
        live, changed = self._bottom.lanes, Lanes()
        for _, operand in op.virtual_defs():
            register = operand.register
            changed[register] = changed.get(register, live.get(register, 0)) & ~operand.lanes
        for operand in op.instruction.operands:
            if operand.is_virtual and is_read(operand):
                register = operand.register
                lanes = operand.lanes & self._moving.around(op, register).before
                changed[register] = changed.get(register, live.get(register, 0)) | lanes
        return changed


def _lanes_read(ops: list[Op]) -> Lanes:
    """The lanes of virtual registers that any of the instructions reads."""
    lanes: Lanes = {}
    for operand in (o for op in ops if not op.is_debug for o in op.operands):
        if operand.is_virtual and is_read(operand):
            lanes[operand.register] = lanes.get(operand.register, 0) | operand.lanes
    return lanes
