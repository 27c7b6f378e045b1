"""Decides whether two instructions that touch memory or have side effects may change places."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from ...model import Function, Instruction, Module
from ...model.mir import MemoryOperand
from ..effects import Effects, Role, effects_of
from .addresses import Address, address_of, memory_operands, reachable_spaces, spaces_of
from .answers import Answer, Disjoint, Overlap, Unknown
from .ir_types import IrTypes
from .ir_values import IrValues, value_of
from .metadata import Metadata

CompareAddresses = Callable[[Address, Address], Answer | None]
"""Compares two addresses of the same form, by what the caller knows about their bases."""

_STACK_OBJECT = re.compile(r"%(stack|fixed-stack)\.(\d+)")
_NARROW_SPACES = (2, 3, 5, 6)


class Aliasing:
    def __init__(self, module: Module, function: Function) -> None:
        self._module = module
        self._function = function
        self._answers: dict[tuple[str, str], Answer] = {}

    def compare(self, first: Effects, second: Effects, by_address: CompareAddresses) -> Answer:
        if first.instruction.members or second.instruction.members:
            return _strictest(
                self.compare(effects_of(one), effects_of(other), lambda *_: None)
                for one in first.instruction.parts
                for other in second.instruction.parts
            )
        roles = {first.role, second.role}
        if roles & {Role.PURE, Role.EXEC} or roles == {Role.LOAD}:
            return Disjoint()
        if max(roles) >= Role.BARRIER:
            return _across_barrier(*sorted((first, second), key=lambda effects: effects.role))
        one, other = first.instruction, second.instruction
        if _is_ordered(one) and _is_ordered(other):
            return Overlap("both are volatile or atomic")
        if "store" not in first.traits | second.traits:
            return Disjoint()
        if reachable_spaces(one).isdisjoint(reachable_spaces(other)):
            return Disjoint()
        return self._compare_locations(one, other, by_address)

    def _compare_locations(
        self, first: Instruction, second: Instruction, by_address: CompareAddresses
    ) -> Answer:
        if not first.memory or not second.memory:
            return Overlap("both export to the same kind of target")
        one, other = address_of(first), address_of(second)
        in_code = by_address(one, other) if one and other and one.form == other.form else None
        if isinstance(in_code, Disjoint):
            return in_code
        declared = _strictest(
            self._declared(texts, accesses)
            for texts, accesses in _pairs(first, second)
            if any("store" in access.words for access in accesses)
            or len(first.memory) == len(second.memory) == 1
        )
        return in_code if in_code and isinstance(declared, Overlap) else declared

    def _declared(
        self, texts: tuple[str, str], accesses: tuple[MemoryOperand, MemoryOperand]
    ) -> Answer:
        if texts not in self._answers:
            self._answers[texts] = self._compare_operands(*accesses)
        return self._answers[texts]

    def _compare_operands(self, first: MemoryOperand, second: MemoryOperand) -> Answer:
        if spaces_of(first).isdisjoint(spaces_of(second)):
            return Disjoint()
        if first.metadata and second.metadata and self._metadata.separates(first, second):
            return Disjoint()
        if not first.pointer or not second.pointer:
            return Overlap("nothing says that their addresses differ")
        one, other = self._pointer(first.pointer), self._pointer(second.pointer)
        if one == other and first.size is not None and second.size is not None:
            gap = second.offset - first.offset
            overlaps = -second.size < gap < first.size
            return Overlap(f"both access {first.pointer}") if overlaps else Disjoint()
        if one != other and self._point_to_distinct_objects(one, other):
            return Disjoint()
        objects = self._values.objects
        if not first.size or not second.size or objects(one).isdisjoint(objects(other)):
            return Overlap(f"{first.pointer} may point to the same memory as {second.pointer}")
        from .overlap import IrAddresses  # Z3 is slow to load, and rarely needed.

        bits = 32 if first.address_space in _NARROW_SPACES else 64
        return IrAddresses(self._values, self._types).overlap(
            one, (first.offset, first.size), other, (second.offset, second.size), bits
        )

    def _pointer(self, source: str) -> str:
        """The IR value, or for a pseudo source a name that IR cannot have."""
        if source.startswith("%ir."):
            return "%" + source.removeprefix("%ir.")
        if source.startswith(("`", "@")):
            return value_of(source.strip("`"))
        slot = _STACK_OBJECT.match(source)
        if slot and slot[1] == "stack" and (name := self._stack_names.get(slot[2])):
            return "%" + name
        return "!" + (slot[0] if slot else source)

    def _point_to_distinct_objects(self, first: str, second: str) -> bool:
        if first.startswith("!") or second.startswith("!"):
            return True
        values = self._values
        return all(
            values.are_distinct(one, other)
            for one in values.objects(first)
            for other in values.objects(second)
        )

    @cached_property
    def _stack_names(self) -> dict[str | None, str | None]:
        return {row.get("id"): row.get("name") for row in self._function.table("stack")}

    @cached_property
    def _values(self) -> IrValues:
        return IrValues(self._module.ir_functions.get(self._function.name))

    @cached_property
    def _types(self) -> IrTypes:
        return IrTypes(self._module.ir or "")

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata((self._module.ir or "") + self._function.section("machineMetadataNodes"))


def compare_offsets(first: Address, second: Address) -> Answer:
    """For two addresses whose bases hold the same values."""
    offset = first.overlap(second)
    return Disjoint() if offset is None else Overlap(f"both access offset {offset} of one address")


def _pairs(
    first: Instruction, second: Instruction
) -> Iterable[tuple[tuple[str, str], tuple[MemoryOperand, MemoryOperand]]]:
    for text, access in zip(first.memory, memory_operands(first), strict=True):
        for other_text, other in zip(second.memory, memory_operands(second), strict=True):
            yield (text, other_text), (access, other)


def _is_ordered(instruction: Instruction) -> bool:
    return any(access.is_ordered for access in memory_operands(instruction))


def _across_barrier(other: Effects, barrier: Effects) -> Answer:
    if barrier.role is Role.CONTROL:
        # Of the terminators, only calls and returns touch memory, and no path leads past them.
        return Disjoint() if other.role is Role.LOAD else Overlap("a terminator ends the block")
    if "export" in other.traits:
        # LLVM frees exports from all barriers on purpose: nothing in a shader reads them.
        return Disjoint()
    for effects in (barrier, other):
        if "unknown" in effects.traits:
            return Unknown(f"the tables lack the opcode {effects.instruction.opcode}")
    opcode = barrier.instruction.opcode
    if barrier.traits.isdisjoint(("side-effects", "call")):
        if barrier.instruction.memory:
            return Overlap(f"{opcode} is an atomic that orders other accesses")
        return Overlap(f"{opcode} has no memory operand, so it may be volatile or atomic")
    return Overlap(f"{opcode} has side effects")


def _strictest(answers: Iterable[Answer]) -> Answer:
    strictest: Answer = Disjoint()
    for answer in answers:
        if isinstance(answer, Overlap):
            return answer
        if isinstance(answer, Unknown):
            strictest = answer
    return strictest
