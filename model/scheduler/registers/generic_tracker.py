"""The pressure that picks go by, unless the GCN trackers are on.

It is coarse. A register with any live subregister lane counts in full; one that the region does not
name does not count; physical registers do.

Follows `RegPressureTracker` and `PressureDiff` in `RegisterPressure.cpp`.
"""

from collections.abc import Iterable, Mapping

from ...target import RegisterClass
from ..code.moving import Around, MovingLiveness
from ..code.ops import LaneMasks, Op, is_read, physical_words
from ..picking.tracker import Counts

_NO_WEIGHT = (0, 0)
_WORD_WEIGHTS = {"$sgpr": (1, 0), "$vcc": (1, 0), "$vgpr": (0, 1)}
_ASSUMED_LIVE = Around(before=1, after=1, passing=0, ending=0, read_above=0)


class _Counter:
    def __init__(self, weights: Mapping[str, Counts], counts: Counts = (0, 0)) -> None:
        self._weights = weights
        self.sgprs, self.vgprs = counts

    @property
    def counts(self) -> Counts:
        return self.sgprs, self.vgprs

    def add(self, register: str, times: int = 1) -> None:
        sgprs, vgprs = self._weights[register]
        self.sgprs += times * sgprs
        self.vgprs += times * vgprs


class _Side(_Counter):
    def __init__(self, weights: Mapping[str, Counts], live: LaneMasks) -> None:
        super().__init__(weights)
        self.live = {register: lane_mask for register, lane_mask in live.items() if lane_mask}
        for register in self.live:
            self.add(register)


class GenericTracker:
    def __init__(
        self,
        ops: list[Op],
        boundary: Op | None,
        liveness: MovingLiveness,
        classes: Mapping[str, RegisterClass],
        allocatable_words: frozenset[str],
        tracked_words: set[str],
    ) -> None:
        """Must be made before the region's `undef` flags are cleared."""
        self._ops = ops
        self._liveness = liveness
        self._classes = classes
        self._tracked_words = tracked_words
        self._weights = {
            register: _weight(register, classes)
            for register in liveness.users
            if register in classes or register in allocatable_words
        }
        self._readers: dict[str, list[Op]] = {}
        self._differences = {op: _Counter(self._weights) for op in ops}
        """What placing an instruction at the bottom is thought to change, kept up to date."""
        self._uses = {op: [r for r in op.named_reads if r in self._weights] for op in ops}
        self._defs = {op: self._named_defs(op, ()) for op in ops}
        self._is_plain = {op: _has_plain_operands(op) for op in ops}

        self.live_out: LaneMasks = {}
        """As far as a walk up the region discovers it."""
        walk = _Side(self._weights, {})
        if boundary:
            self._uses[boundary] = [r for r in boundary.named_reads if r in self._weights]
            self._defs[boundary] = self._named_defs(boundary, boundary.undef)
            self._recede(walk, boundary, self._live_defs(boundary), self.live_out)
        for op in reversed(ops):
            defs = self._live_defs(op, self._named_defs(op, op.undef) if op.undef else None)
            self._recede(walk, op, defs, self.live_out)
            self._start_difference(op, defs)
        self._top = _Side(self._weights, walk.live)
        self._bottom = _Side(self._weights, self.live_out)
        self._adjust_readers(dict.fromkeys(self.live_out, True))
        if boundary:
            self._adjust_readers(
                self._recede(self._bottom, boundary, self._live_defs(boundary), {})
            )

    def readers(self, register: str) -> list[Op]:
        """Those that do not also write it."""
        return self._readers.get(register, [])

    def current(self, at_top: bool) -> Counts:
        return (self._top if at_top else self._bottom).counts

    def after(self, index: int, at_top: bool) -> Counts:
        op = self._ops[index]
        if at_top:
            return self._after_top(op)
        if not self._is_plain[op]:
            return self._after_bottom(op)
        difference = self._differences[op]
        return self._bottom.sgprs + difference.sgprs, self._bottom.vgprs + difference.vgprs

    def place(self, index: int, at_top: bool) -> None:
        op = self._ops[index]
        if at_top:
            self._advance(op)
        else:
            self._adjust_readers(self._recede(self._bottom, op, self._live_defs(op), {}))

    def _around(self, op: Op, register: str) -> Around:
        if register[0] == "$" and register not in self._tracked_words:
            return _ASSUMED_LIVE
        return self._liveness.around(op, register)

    def _named_defs(self, op: Op, undef: Iterable[int]) -> LaneMasks:
        """A def with the `undef` flag counts for the whole register, and a dead one not at all."""
        defs: LaneMasks = {}
        for index, operand in enumerate(op.operands):
            if not operand.is_def or index in op.dead or not operand.register:
                continue
            if operand.is_virtual:
                lane_mask = self._classes[operand.register].lane_mask
                lane_mask &= -1 if index in undef else operand.lanes
                defs[operand.register] = defs.get(operand.register, 0) | lane_mask
            else:
                defs |= {
                    word: 1 for word in physical_words(operand.register) if word in self._weights
                }
        return defs

    def _live_defs(self, op: Op, defs: LaneMasks | None = None) -> LaneMasks:
        return {
            register: live
            for register, lane_mask in (self._defs[op] if defs is None else defs).items()
            if (live := lane_mask & self._around(op, register).after)
        }

    def _start_difference(self, op: Op, defs: LaneMasks) -> None:
        for register in defs:
            self._differences[op].add(register, -1)
        for register in self._uses[op]:
            self._differences[op].add(register)
        read = {o.register for o in op.instruction.operands if o.is_virtual and is_read(o)}
        for register in read - {o.register for n, o in op.virtual_defs() if n not in op.dead}:
            self._readers.setdefault(register, []).append(op)

    def _adjust_readers(self, is_now_live: Mapping[str, bool]) -> None:
        """Reading a register that is live below costs nothing."""
        for register, is_live in is_now_live.items():
            for op in self.readers(register):
                self._differences[op].add(register, -1 if is_live else 1)

    def _recede(self, side: _Side, op: Op, defs: LaneMasks, live_out: LaneMasks) -> dict[str, bool]:
        """Move up over an instruction. The result has the registers that became live or dead."""
        changes: dict[str, bool] = {}
        for register, lane_mask in defs.items():
            old = side.live.get(register, 0)
            side.live[register] = old & ~lane_mask
            if unseen := lane_mask & ~old:
                # LLVM counts the register again, even if its other subregister lanes count already.
                live_out[register] = live_out.get(register, 0) | unseen
                side.add(register)
            if not side.live[register]:
                changes[register] = False
                side.add(register, -1)
        for register in self._uses[op]:
            around, old = self._around(op, register), side.live.get(register, 0)
            side.live[register] = old | around.before
            if around.before and not old:
                side.add(register)
                if changes.pop(register, None) is None:
                    changes[register] = True
                if around.passing:
                    live_out[register] = live_out.get(register, 0) | around.passing
        return changes

    def _advance(self, op: Op) -> None:
        top = self._top
        for register in self._uses[op]:
            around, old = self._around(op, register), top.live.get(register, 0)
            if around.before and not old:
                top.add(register)
            top.live[register] = (old | around.before) & ~around.ending
            if around.ending and old and not old & ~around.ending:
                top.add(register, -1)
        for register, lane_mask in self._live_defs(op).items():
            if not top.live.get(register):
                top.add(register)
            top.live[register] = top.live.get(register, 0) | lane_mask

    def _after_top(self, op: Op) -> Counts:
        """Defs are judged by what was live before the kills, so a register that is read for the
        last time and written again seems to be freed."""
        live, result = self._top.live, _Counter(self._weights, self._top.counts)
        for register in self._uses[op]:
            around, old = self._around(op, register), live.get(register, 0)
            ending = around.ending & ~around.read_above if register[0] == "%" else around.ending
            if old and not old & ~ending:
                result.add(register, -1)
        for register in self._live_defs(op):
            if not live.get(register):
                result.add(register)
        return result.counts

    def _after_bottom(self, op: Op) -> Counts:
        live, result = self._bottom.live, _Counter(self._weights, self._bottom.counts)
        uses = {register: self._around(op, register).before for register in self._uses[op]}
        for register, lane_mask in self._live_defs(op).items():
            old = live.get(register, 0)
            if old and not old & (~lane_mask | uses.get(register, 0)):
                result.add(register, -1)
        for register, lane_mask in uses.items():
            if lane_mask and not live.get(register):
                result.add(register)
        return result.counts


def _weight(register: str, classes: Mapping[str, RegisterClass]) -> Counts:
    if register[0] == "$":
        return _WORD_WEIGHTS.get(register.partition(".")[0], _NO_WEIGHT)
    weight, sets = classes[register].weight, classes[register].pressure_sets
    return weight * ("sgpr" in sets), weight * ("vgpr" in sets)


def _has_plain_operands(op: Op) -> bool:
    """For the others LLVM does not trust its kept differences."""
    return not any(
        not operand.is_virtual or (operand.is_def and operand.subregister)
        for operand in op.instruction.operands
        if operand.register and not operand.is_implicit
    )
