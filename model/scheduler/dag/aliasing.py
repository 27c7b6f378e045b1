"""Whether two memory instructions may touch the same bytes, as far as the scheduler can tell.

Follows `MachineInstr::mayAlias`, `SIInstrInfo::areMemAccessesTriviallyDisjoint`, and
`getUnderlyingObjectsForInstr` in `ScheduleDAGInstrs.cpp`.
"""

import re
from functools import cached_property

from ...mir import MemoryOperand, Module
from ..code.ops import CONSTANT_SOURCES, Op
from ..code.program import Program
from ..ir.pointers import Pointers, ir_value
from .addresses import Address, find_address

_MOST_OPERAND_PAIRS = 16
_FRAME_OBJECT = re.compile(r"%(?:fixed-)?stack\.\d+")


class Aliasing:
    def __init__(self, module: Module, program: Program, analyses_ir: bool) -> None:
        self._module = module
        self._program = program
        self._analyses_ir = analyses_ir
        self._addresses: dict[object, Address | None] = {}

    @cached_property
    def pointers(self) -> Pointers:
        return Pointers(self._module, self._program.function.name)

    def address(self, op: Op) -> Address | None:
        if op.instruction not in self._addresses:
            self._addresses[op.instruction] = find_address(op, self._program.classes)
        return self._addresses[op.instruction]

    def objects(self, op: Op) -> list[str] | None:
        """The distinct objects that it may access, or None if any is unknown."""
        found: list[str] = []
        for access in op.memory:
            if value := ir_value(access.pointer):
                objects = self.pointers.identified_objects(value)
            else:
                objects = [access.pointer] if self._is_distinct(access.pointer) else None
            if objects is None or "unordered" in access.words:
                return None
            found += objects
        return found

    def may_conflict(self, upper: Op, lower: Op) -> bool:
        """One of the two must be a store."""
        if self._are_apart_by_opcode(upper, lower):
            return False
        if not 0 < len(upper.memory) * len(lower.memory) <= _MOST_OPERAND_PAIRS:
            return True
        return any(self._may_overlap(one, other) for one in upper.memory for other in lower.memory)

    def _are_apart_by_opcode(self, upper: Op, lower: Op) -> bool:
        """Not symmetric: an LDS access above a global one is apart from it, but not below it."""
        one, other = upper.traits, lower.traits
        if "lds-dma" in one or "lds-dma" in other or "BUNDLE" in (upper.name, lower.name):
            return False
        family = next((name for name in ("ds", "buffer", "smem", "flat") if name in one), None)
        if family in other:
            segments = {"flat-global", "flat-scratch"}
            return segments <= one | other or self._are_apart_by_offset(upper, lower)
        if family == "ds":
            return "flat" not in other or "flat-global" in other or "flat-scratch" in other
        if family in ("buffer", "smem"):
            return (
                "flat-scratch" in other if "flat" in other else other.isdisjoint(("buffer", "smem"))
            )
        return False

    def _are_apart_by_offset(self, upper: Op, lower: Op) -> bool:
        one, other = self.address(upper), self.address(lower)
        if not one or not other or len(upper.memory) != 1 or len(lower.memory) != 1:
            return False
        if [base.plain for base in one.bases] != [base.plain for base in other.bases]:
            return False
        size = (upper if one.offset <= other.offset else lower).memory[0].size
        return size is not None and size <= abs(one.offset - other.offset)

    def _may_overlap(self, one: MemoryOperand, other: MemoryOperand) -> bool:
        values = ir_value(one.pointer), ir_value(other.pointer)
        if one.pointer and one.pointer == other.pointer:
            low = one if one.offset <= other.offset else other
            return None in (one.size, other.size) or (low.size or 0) > abs(
                one.offset - other.offset
            )
        if not all(values):
            return not (any(values) and any(self._is_private(a.pointer) for a in (one, other)))
        if not self._analyses_ir:
            return True
        start = min(one.offset, other.offset)
        sizes = [None if a.size is None else a.size + a.offset - start for a in (one, other)]
        return self.pointers.may_overlap(values[0], sizes[0], values[1], sizes[1])

    def is_invariant_load(self, op: Op) -> bool:
        """Also of an argument on the stack that nothing overwrites."""
        is_constant = (
            not access.is_ordered
            and self._frame_object(access.pointer).get("isImmutable") == "true"
            for access in op.memory
        )
        return op.is_invariant_load or (
            bool(op.memory) and "store" not in op.traits and all(is_constant)
        )

    def _is_distinct(self, pointer: str) -> bool:
        """Whether it is memory of the code generator's that no other pointer leads to."""
        if "hasTailCall: true" in " ".join(self._program.function.section("frameInfo").split()):
            return False
        is_unaliased = self._frame_object(pointer).get("isAliased", "false") == "false"
        is_fixed = pointer.startswith("%fixed-stack") and is_unaliased
        return is_fixed or pointer == "stack" or self._is_private(pointer)

    def _is_private(self, pointer: str) -> bool:
        """Whether no IR value can point to it."""
        is_spill_slot = self._frame_object(pointer).get("type") == "spill-slot"
        return is_spill_slot or pointer in CONSTANT_SOURCES

    def _frame_object(self, pointer: str) -> dict[str, str]:
        match = _FRAME_OBJECT.match(pointer)
        return self._frame.get(match[0], {}) if match else {}

    @cached_property
    def _frame(self) -> dict[str, dict[str, str]]:
        return {
            f"{prefix}.{row.get('id')}": row
            for prefix, key in (("%stack", "stack"), ("%fixed-stack", "fixedStack"))
            for row in self._program.function.table(key)
        }
