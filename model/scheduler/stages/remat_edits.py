"""Moves a def to its reader under a new register, and takes such moves back.

Follows `Rematerializer` in `Rematerializer.cpp`, and `SIInstrInfo::reMaterialize`.
"""

from ...mir import Instruction, parse_operand
from ...target import count_words, find_class
from ..code.ops import Op
from ..code.validity import WRONG_CLASS
from .remat_candidates import Candidate
from .run import Run

_WIDE_LOADS = ("S_LOAD_DWORDX8_IMM", "S_LOAD_DWORDX16_IMM")
_NARROWER_WORDS = (4, 8)


class RematEditor:
    def __init__(self, run: Run) -> None:
        self._run = run
        program = self._program = run.program
        self._blocks = [list(ops) for ops in program.blocks]
        self._firsts = [region.first for region in program.regions]
        self._users: dict[Op, Instruction] = {}
        self._has_narrowed = False

    def move(self, candidate: Candidate) -> None:
        """Debug values keep naming the old register."""
        program = self._program
        old, definition, user = candidate.register, candidate.definition, candidate.user
        new = program.new_register(program.classes[old])
        reads = [index for index, operand in enumerate(user.operands) if operand.register == old]
        narrowed = self._narrowed_load(definition, user, reads, new)
        clone = program.new_op(narrowed or definition.instruction)
        if narrowed:
            self._has_narrowed = True
        else:
            clone.rename(0, new, program.classes)
            clone.undef = set(definition.undef)
        self._users.setdefault(user, user.instruction)
        for index in reads:
            user.rename(index, new, program.classes, whole=bool(narrowed))

        ops = program.blocks[candidate.use_region.block]
        ops.insert(ops.index(user), clone)
        if candidate.use_region.first is user:
            candidate.use_region.first = clone
        ops = program.blocks[candidate.def_region.block]
        position = ops.index(definition)
        del ops[position]
        if candidate.def_region.first is definition:
            candidate.def_region.first = ops[position] if position < len(ops) else None
        for region in program.regions:
            region.live_in.pop(old, None)
            region.live_out.pop(old, None)

    def roll_back(self) -> None:
        """The regions must be in the order that the moves left them in."""
        program = self._program
        program.blocks[:] = self._blocks
        for region, first in zip(program.regions, self._firsts, strict=True):
            region.first = first
        for user, instruction in self._users.items():
            user.become(instruction, program.classes)
        self._run.liveness.update()
        if self._has_narrowed:
            # LLVM makes the wide register's def anew from the clone, which loads only a part.
            self._run.fault = WRONG_CLASS

    def _narrowed_load(self, load: Op, user: Op, reads: list[int], new: str) -> Instruction | None:
        """A wide scalar load is repeated only for the part that is read."""
        part = user.operands[reads[0]]
        if load.name not in _WIDE_LOADS or len(reads) > 1 or not part.subregister:
            return None
        words = count_words(part.lanes)
        register_class = find_class(f"sgpr_{32 * words}")
        if words not in _NARROWER_WORDS or not register_class:
            return None
        self._program.classes[new] = register_class
        skipped_bytes = 2 * ((part.lanes & -part.lanes).bit_length() - 1)
        operands = list(load.operands)
        operands[0] = parse_operand(new, True)
        operands[load.opcode.positions["offset"]] = parse_operand(
            str(load.number("offset") + skipped_bytes)
        )
        old_type = f"(s{8 * (load.memory[0].size or 0)})"
        memory = [text.replace(old_type, f"(s{32 * words})") for text in load.instruction.memory]
        return load.instruction.replace(f"S_LOAD_DWORDX{words}_IMM", operands, memory=memory)
