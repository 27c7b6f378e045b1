"""LLVM's live intervals, for each subregister lane.

Follows `LiveIntervals.cpp`, and for a move `LiveIntervals::handleMove` and
`RegisterOperands::adjustLaneLiveness`.
"""

from collections.abc import Callable, Iterator, Sequence

from .components import split_components
from .moving import MovingLiveness
from .ops import LaneMasks, Op, physical_words
from .program import Program

Access = Callable[[Op], tuple[LaneMasks, LaneMasks]]
"""The subregister lanes that an instruction writes and reads."""


def step_back(live: LaneMasks, writes: LaneMasks, reads: LaneMasks) -> None:
    """Turn what is live after an instruction into what is live before it."""
    for register, lane_mask in writes.items():
        if rest := live.get(register, 0) & ~lane_mask:
            live[register] = rest
        else:
            live.pop(register, None)
    for register, lane_mask in reads.items():
        live[register] = live.get(register, 0) | lane_mask


def virtual_only(live: LaneMasks) -> LaneMasks:
    return {register: lane_mask for register, lane_mask in live.items() if register[0] == "%"}


def _merge(into: LaneMasks, other: LaneMasks) -> bool:
    new = {
        key: lane_mask | into.get(key, 0)
        for key, lane_mask in other.items()
        if lane_mask & ~into.get(key, 0)
    }
    into.update(new)
    return bool(new)


class Liveness:
    """Holds for any order within the regions; other edits need an update."""

    def __init__(self, program: Program) -> None:
        """Like LLVM's analysis, this edits the code: it flags dead defs, and splits registers."""
        self._program = program
        self.tracked_words: set[str] = set()
        """The physical words whose intervals LLVM has computed. It takes all others for live."""
        self.killers = {
            op
            for op in program.ops()
            if any("killed" in o.flags and not o.is_virtual for o in op.operands)
        }
        """The instructions that still have `killed` flags on physical registers."""
        for register in program.function.blocks[0].livein_registers:
            self.tracked_words.update(physical_words(register))
        self.update()
        self._flag_dead_defs()
        if split_components(program):
            self.update()

    def update(self) -> None:
        self.split = {
            operand.register
            for op in self._program.ops()
            for operand in op.operands
            if operand.is_def and operand.is_virtual and operand.subregister
        }
        """The registers that are written in parts."""
        self.written: LaneMasks = {}
        for op in self._program.ops():
            for register, lane_mask in op.writes.items():
                self.written[register] = self.written.get(register, 0) | lane_mask
        self.live_out = self._solve(lambda op: (op.writes, op.reads), self._narrow_reads())

    def live_before(self, block: int, position: int) -> LaneMasks:
        live = dict(self.live_out[block])
        for op in reversed(self._program.blocks[block][position:]):
            step_back(live, op.writes, op.reads)
        return live

    def live_after_each(self, block: int, span: slice) -> list[LaneMasks]:
        """For each instruction, the live subregister lanes of the registers that it names."""
        live = self.live_before(block, span.stop)
        result: list[LaneMasks] = []
        for op in reversed(self._program.blocks[block][span]):
            result.append({key: live.get(key, 0) for key in (*op.writes, *op.named_reads)})
            step_back(live, op.writes, op.reads)
        return result[::-1]

    def _flag_dead_defs(self) -> None:
        for op, register, is_dead in self.dead_defs():
            if is_dead:
                op.dead.update(n for n, o in op.virtual_defs() if o.register == register)

    def dead_defs(self) -> Iterator[tuple[Op, str, bool]]:
        """For each def, whether nothing reads the register before it is written anew.

        Here the register counts as a whole, and a def of a part without `undef` reads the rest.
        """

        def access(op: Op) -> tuple[LaneMasks, LaneMasks]:
            reads = dict.fromkeys(self.split.intersection(op.named_reads), 1)
            writes = dict.fromkeys(self.split.intersection(op.writes), 1)
            return writes, reads | dict.fromkeys(filter(op.keeps_rest_of, writes), 1)

        whole_out = self._solve(access, None) if self.split else [{} for _ in self.live_out]
        for block, ops in enumerate(self._program.blocks):
            live, whole = dict(self.live_out[block]), dict(whole_out[block])
            for op in reversed(ops):
                for register in op.writes:
                    if register[0] == "%":
                        yield (
                            op,
                            register,
                            register not in (whole if register in self.split else live),
                        )
                step_back(live, op.writes, op.reads)
                if self.split:
                    step_back(whole, *access(op))

    def _narrow_reads(self) -> list[LaneMasks]:
        """Drop undefined subregister lanes from the reads. Gives what each block leaves defined."""
        program = self._program
        defined_in: list[LaneMasks] = [{} for _ in program.blocks]
        defined_out: list[LaneMasks] = [{} for _ in program.blocks]
        is_changing = True
        while is_changing:
            is_changing = False
            for block, ops in enumerate(program.blocks):
                defined = defined_out[block] = dict(defined_in[block])
                for op in ops:
                    self._define(op, defined)
                for successor in program.function.successors[block]:
                    is_changing |= _merge(defined_in[successor], defined) and successor <= block
        return defined_out

    def _define(self, op: Op, defined: LaneMasks) -> None:
        op.reads = op.named_reads
        if not self.split.isdisjoint(op.reads):
            narrowed = (
                (
                    register,
                    lane_mask & defined.get(register, 0) if register in self.split else lane_mask,
                )
                for register, lane_mask in op.named_reads.items()
            )
            op.reads = {register: lane_mask for register, lane_mask in narrowed if lane_mask}
        for index in op.undef:
            defined.pop(op.operands[index].register, None)
        for register in self.split.intersection(op.writes):
            defined[register] = defined.get(register, 0) | op.writes[register]

    def _solve(self, access: Access, defined: Sequence[LaneMasks] | None) -> list[LaneMasks]:
        """What is live at the end of each block."""
        program = self._program
        accesses = [[access(op) for op in reversed(ops)] for ops in program.blocks]
        live_out: list[LaneMasks] = [{} for _ in program.blocks]
        waiting = set(range(len(program.blocks)))
        while waiting:
            waiting.remove(block := max(waiting))
            live = dict(live_out[block])
            for writes, reads in accesses[block]:
                step_back(live, writes, reads)
            for predecessor in program.function.predecessors[block]:
                arriving = dict(live)
                if defined:
                    for register in self.split.intersection(live):
                        arriving[register] &= defined[predecessor].get(register, 0)
                if _merge(live_out[predecessor], arriving):
                    waiting.add(predecessor)
        return live_out

    def note_move(self, op: Op) -> None:
        """Moving an instruction makes LLVM compute the intervals of its physical registers."""
        self.killers.discard(op)
        self.tracked_words.update(key for key in (*op.writes, *op.reads) if key[0] == "$")

    def move(self, op: Op, moving: MovingLiveness, at_top: bool, is_in_place: bool) -> None:
        """Place an instruction, and give its defs of parts the flags that they have there."""
        if not at_top and not is_in_place:
            self._pass_last_readers(op, moving)
        moving.place(op, at_top)
        if not is_in_place:
            self.note_move(op)
        op.undef = {index for index in op.undef if index >= len(op.instruction.operands)}
        for index, operand in op.virtual_defs() if not self.split.isdisjoint(op.writes) else ():
            others = moving.around(op, operand.register).after & ~op.writes[operand.register]
            if operand.subregister and not others:
                op.undef.add(index)
            elif others and index in op.dead and at_top and not is_in_place:
                op.dead.clear()

    def _pass_last_readers(self, op: Op, moving: MovingLiveness) -> None:
        """The last reader of a register loses all its `killed` flags if another sinks below it."""
        for register, lane_mask in op.reads.items():
            for other in self.killers & moving.users[register]:
                if (
                    not moving.is_placed(other)
                    and moving.around(other, register).ending & lane_mask
                ):
                    self.killers.remove(other)
