"""The MFMAs that can move to AGPRs, and the instructions around them that need copies.

Follows `RewriteMFMAFormStage::initHeuristics` in `GCNSchedStrategy.cpp`.
"""

from typing import NamedTuple

from ...mir import Operand
from ...target import RegisterClass, agpr_form, find_class
from ..code.control_flow import Values
from ..code.liveness import Liveness
from ..code.ops import Op
from ..code.program import Program
from ..errors import NO_VALUE, LlvmAborts, NotModelled

_EITHER_BANK_CONSTANTS = ("AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO")


class Place(NamedTuple):
    """One operand of an instruction."""

    op: Op
    operand: int


def in_bank(register_class: RegisterClass, bank: str) -> RegisterClass:
    """The class of the same width in the `vgpr` or the `agpr` bank."""
    bits = register_class.bits
    found = find_class(f"{bank}_32" if bits == 32 else f"{bank[0]}reg_{bits}_align2")
    assert found
    return found


def accumulator(mfma: Op) -> Operand | None:
    """Its third input, unless that is a constant."""
    operand = mfma.named("src2")
    return operand if operand and operand.register else None


def result_of(op: Op) -> str:
    """LLVM assumes that a def is the first operand."""
    if not op.operands[0].is_virtual:
        raise LlvmAborts("a first operand is taken for a virtual register", op.name)
    return op.operands[0].register


class MfmaChains:
    def __init__(self, program: Program, liveness: Liveness) -> None:
        self._program = program
        self._liveness = liveness
        self.values = Values(program)
        self._uses: dict[str, list[Place]] = {}
        for op in (op for op in program.ops() if not op.is_debug):
            for index, operand in enumerate(op.operands):
                if operand.register and not operand.is_def:
                    self._uses.setdefault(operand.register, []).append(Place(op, index))
        self.members = {op: None for op in program.ops() if self._can_move(op)}
        """In program order."""
        if any(agpr_form(m.opcode) for op in program.ops() for m in op.instruction.members):
            raise NotModelled("the rewrite of an MFMA in a bundle")
        self._accumulators = {a.register for op in self.members if (a := accumulator(op))}
        self._accumulator_defs = {op: self._find_accumulator_defs(op) for op in self.members}

    def _can_move(self, op: Op) -> bool:
        if not agpr_form(op.name):
            return False
        uses = self._uses.get(op.operands[0].register, ())
        return all("mai" in use.op.traits or use.op.name == "COPY" for use in uses)

    def note_copy(self, copy: Op, block: int) -> None:
        """LLVM looks for readers while it rewrites, so it finds its own copies among them."""
        self.values.block_of[copy] = block
        self._uses.setdefault(copy.operands[1].register, []).append(Place(copy, 1))

    def accumulator_defs(self, mfma: Op) -> list[Op]:
        """The defs of its accumulator that must be copied to AGPRs."""
        return self._accumulator_defs[mfma]

    def outside_readers(self, mfma: Op) -> list[Place]:
        """The readers of its result that need it copied back to VGPRs."""
        return [use for use in self._readers(mfma) if use.op not in self.members]

    def other_defs(self, mfma: Op) -> list[Op]:
        """What else those readers may see must go through the AGPRs too."""
        readers = (use for use in self.outside_readers(mfma) if "mai" not in use.op.traits)
        defs = (op for use in readers for op in self._reaching_defs(use))
        return list(dict.fromkeys(op for op in defs if "mai" not in op.traits))

    def _find_accumulator_defs(self, mfma: Op) -> list[Op]:
        if not accumulator(mfma):
            return []
        defs = list(dict.fromkeys(self._reaching_defs(Place(mfma, mfma.opcode.positions["src2"]))))
        readers = (use.op for op in defs for use in self._readers(op))
        if any(reader.name != "COPY" and reader not in self.members for reader in readers):
            return defs
        return [op for op in defs if not self._writes_agprs(op)]

    def _writes_agprs(self, op: Op) -> bool:
        if op.name == "COPY":
            return op.operands[1].register in self._accumulators
        return op in self.members or op.name in _EITHER_BANK_CONSTANTS

    def _readers(self, op: Op) -> list[Place]:
        register = result_of(op)
        uses = self._uses.get(register, ())
        current = (use for use in uses if use.op.operands[use.operand].register == register)
        return [use for use in current if op in self._reaching_defs(use)]

    def _reaching_defs(self, use: Place) -> list[Op]:
        operand, block = use.op.operands[use.operand], self.values.block_of[use.op]
        if not operand.is_virtual:
            raise LlvmAborts("assertion: Not a virtual register", operand.register)
        if "undef" in operand.flags:
            position = self._program.blocks[block].index(use.op)
            if operand.register not in self._liveness.live_before(block, position):
                raise LlvmAborts(NO_VALUE, operand.register)
        return self.values.reaching_defs(use.op, operand.register)
