"""Finds the registers whose def may be repeated in front of their only reader.

Follows `Rematerializer::analyze` in `Rematerializer.cpp`, and `PreRARematStage::initGCNSchedStage`.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ...mir import Operand
from ..code.control_flow import Values
from ..code.liveness import Liveness, step_back
from ..code.ops import CONSTANT_REGISTERS, LaneMasks, Op, is_read, physical_words
from ..code.program import Program, Region
from ..errors import LlvmAborts

_CHEAP_ENCODINGS = frozenset({"vop1", "vop2", "vop3", "sdwa", "salu"})
_NEVER_REPEATED = frozenset({"not-duplicable", "store", "fp-exception", "side-effects"})


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    register: str
    lane_mask: int
    definition: Op
    user: Op
    def_region: Region
    use_region: Region

    @property
    def description(self) -> str:
        return (
            f"moves the def of {self.register} from region {self.def_region.index} "
            f"to region {self.use_region.index}"
        )


class CandidateSearch:
    def __init__(
        self, program: Program, liveness: Liveness, allocatable_words: frozenset[str]
    ) -> None:
        self._program = program
        self._liveness = liveness
        self._allocatable_words = allocatable_words
        self._values = Values(program)
        self._def_counts: Counter[str] = program.count_defs()
        self._regions = {
            op: region
            for region in program.regions
            for op in (*program.ops_of(region), region.end)
            if op
        }
        self._users: dict[str, dict[Op, None]] = {}
        for op in (op for op in program.ops() if not op.is_debug):
            for operand in op.operands:
                if operand.is_virtual and not operand.is_def:
                    self._users.setdefault(operand.register, {})[op] = None
        self._seen: set[str] = set()
        self._repeatable: dict[str, Op] = {}

    def candidates(self) -> list[Candidate]:
        """No candidate feeds another: of two such, the one that is scanned first is taken."""
        for register in self._program.numbers:
            self._visit(register)
        found: dict[str, Candidate] = {}
        for register, definition in self._scan():
            user, *other_users = self._users[register]
            inputs = self._inputs(definition)
            if (
                other_users
                or user.operands[0].register in found
                or not found.keys().isdisjoint(inputs)
            ):
                continue
            if all(self._is_same_at(user, definition, *item) for item in inputs.items()):
                regions = self._regions[definition], self._regions[user]
                found[register] = Candidate(
                    register, definition.writes[register], definition, user, *regions
                )
        return list(found.values())

    def _scan(self) -> Iterable[tuple[str, Op]]:
        """By register number, with inputs first."""
        return self._repeatable.items()

    def _visit(self, register: str) -> None:
        if register in self._seen or self._def_counts[register] != 1:
            return
        self._seen.add(register)
        (definition,), users = self._values.defs[register], self._users.get(register)
        if not users or not all(op in self._regions for op in (definition, *users)):
            return
        # A reader inside a bundle is in no region.
        if self._can_repeat(definition) and not any(user.instruction.members for user in users):
            for source in self._inputs(definition):
                self._visit(source)
            self._repeatable[register] = definition

    def _inputs(self, op: Op) -> LaneMasks:
        """An input that could be repeated itself must be available in full."""
        return {
            register: self._repeatable[register].writes[register]
            if register in self._repeatable
            else lane_mask
            for register, lane_mask in op.named_reads.items()
            if register[0] == "%"
        }

    def _is_same_at(self, user: Op, definition: Op, register: str, lane_mask: int) -> bool:
        value = self._values.before(definition, register)
        if value is None:
            raise LlvmAborts("a register has no value where it is read", register)
        live = self._live_before(user, register)
        is_live = live and not lane_mask & self._liveness.written[register] & ~live
        return bool(is_live) and value == self._values.before(user, register)

    def _live_before(self, user: Op, register: str) -> int:
        """Steps over the register's own instructions only, as a block can have thousands."""
        block, position = self._values.block_of[user], self._positions[user]
        live = {register: self._liveness.live_out[block].get(register, 0)}
        for op in reversed(self._touches.get((block, register), ())):
            if self._positions[op] >= position:
                step_back(live, op.writes, op.reads)
        return live.get(register, 0)

    @cached_property
    def _positions(self) -> dict[Op, int]:
        return {op: position for position, op in enumerate(self._program.ops())}

    @cached_property
    def _touches(self) -> dict[tuple[int, str], list[Op]]:
        touches: dict[tuple[int, str], list[Op]] = {}
        for block, ops in enumerate(self._program.blocks):
            for op in ops:
                for register in op.writes.keys() | op.reads.keys():
                    touches.setdefault((block, register), []).append(op)
        return touches

    def _can_repeat(self, op: Op) -> bool:
        is_plain_undefined = op.name == "IMPLICIT_DEF" and len(op.operands) == 1
        if not is_plain_undefined and not (
            "rematerializable" in op.traits and self._is_trivial(op)
        ):
            return False
        physical = (o for o in op.operands if o.register and not o.is_virtual and not o.is_def)
        return all(self._is_constant(o) or _is_ignorable(op, o) for o in physical)

    def _is_trivial(self, op: Op) -> bool:
        traits, operands = op.traits, op.operands
        is_invariant = bool(op.memory) and all({"load", "invariant"} <= m.words for m in op.memory)
        if not traits.isdisjoint(_CHEAP_ENCODINGS) or ("smem" in traits and is_invariant):
            implicit = operands[len(op.opcode.operands) :]
            has_usual_operands = len(implicit) == len(op.opcode.implicit_uses)
            if (
                has_usual_operands
                and not any(o.is_def for o in implicit)
                and "fp-exception" not in traits
            ):
                return True
        if not traits.isdisjoint(_NEVER_REPEATED) or (
            "load" in traits and not op.is_invariant_load
        ):
            return False
        result = operands[0]
        if result.subregister and (0 not in op.undef or result.register in op.named_reads):
            return False
        return all(
            o.register == result.register if o.is_def else not o.is_virtual and self._is_constant(o)
            for o in operands
            if o.register
        )

    def _is_constant(self, operand: Operand) -> bool:
        words = physical_words(operand.register)
        return operand.register.startswith(CONSTANT_REGISTERS) or (
            self._allocatable_words.isdisjoint(words) and self._values.defs.keys().isdisjoint(words)
        )


def _is_ignorable(op: Op, operand: Operand) -> bool:
    """LLVM takes a vector instruction to give the same result under any exec mask."""
    depends_on_mask = "compare" in op.traits or op.name == "V_READFIRSTLANE_B32"
    is_mask = operand.register == "$exec" and operand.is_implicit and is_read(operand)
    return is_mask and "valu" in op.traits and not depends_on_mask
