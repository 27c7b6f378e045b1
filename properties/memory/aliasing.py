"""Decides whether two instructions that touch memory or have side effects may change places."""

from collections.abc import Callable, Iterable

from ...model import Function, Instruction, Module
from ...model.mir import MemoryOperand
from ..effects import Effects, Role, effects_of
from .addresses import Address, address_of, memory_operands, reachable_spaces
from .answers import Answer, Disjoint, Overlap, Unknown, strictest
from .locations import Locations

CompareAddresses = Callable[[Address, Address], Answer | None]
"""Compares two addresses of the same form, by what the caller knows about their bases."""


class Aliasing:
    def __init__(self, module: Module, function: Function) -> None:
        self._locations = Locations(module, function)
        self._answers: dict[tuple[str, str], Answer] = {}

    def compare(self, first: Effects, second: Effects, by_address: CompareAddresses) -> Answer:
        """An export may change places in one direction only, so `first` is the earlier one."""
        if first.instruction.members or second.instruction.members:
            return strictest(
                self.compare(effects_of(one), effects_of(other), lambda *_: None)
                for one in first.instruction.parts
                for other in second.instruction.parts
            )
        roles = {first.role, second.role}
        if roles & {Role.PURE, Role.EXEC} or roles == {Role.LOAD}:
            return Disjoint()
        for effects, other in ((first, second), (second, first)):
            if effects.role is Role.LOAD and "load" not in effects.traits:
                return _across_exception(effects, other)
        if "export" in first.traits and second.role is Role.BARRIER and "call" not in second.traits:
            # LLVM lets exports sink on purpose, to group them: nothing in a shader reads them.
            return Disjoint()
        if self._reads_what_stays(first, second) or self._reads_what_stays(second, first):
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
        declared = strictest(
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
            self._answers[texts] = self._locations.compare(*accesses)
        return self._answers[texts]

    def _reads_what_stays(self, load: Effects, other: Effects) -> bool:
        """Only a store that names a stack argument could change an immutable one."""
        if load.role is not Role.LOAD or not all("%fixed-" in t for t in load.instruction.memory):
            return False
        read, written = (
            [*map(self._locations.frame.object_of, memory_operands(effects.instruction))]
            for effects in (load, other)
        )
        return all(slot and slot.is_immutable for slot in read) and not any(
            slot and slot.offset is not None for slot in written
        )


def compare_offsets(first: Address, second: Address) -> Answer:
    """For two addresses whose bases hold the same values."""
    offset = first.overlap(second)
    return Disjoint() if offset is None else Overlap(f"both access offset {offset} of one address")


def _pairs(
    first: Instruction, second: Instruction
) -> Iterable[tuple[tuple[str, str], tuple[MemoryOperand, MemoryOperand]]]:
    """Each pair of memory operands, after a key that tells it from all others."""
    for text, access in zip(first.memory, memory_operands(first), strict=True):
        for other_text, other in zip(second.memory, memory_operands(second), strict=True):
            yield (first.opcode + text, second.opcode + other_text), (access, other)


def _is_ordered(instruction: Instruction) -> bool:
    return any(access.is_ordered for access in memory_operands(instruction))


def _across_exception(arithmetic: Effects, other: Effects) -> Answer:
    """Only a side effect or a callee can read the exception flags, or change what traps."""
    if other.role is not Role.BARRIER or other.traits.isdisjoint(("side-effects", "call")):
        return Disjoint()
    opcode = arithmetic.instruction.opcode
    return Overlap(f"{opcode} may raise a floating-point exception, and the other has side effects")


def _across_barrier(other: Effects, barrier: Effects) -> Answer:
    if barrier.role is Role.CONTROL:
        # Of the terminators, only calls and returns touch memory, and no path leads past them.
        return Disjoint() if other.role is Role.LOAD else Overlap("a terminator ends the block")
    for effects in (barrier, other):
        if "unknown" in effects.traits:
            return Unknown(f"the tables lack the opcode {effects.instruction.opcode}")
    opcode = barrier.instruction.opcode
    if barrier.traits.isdisjoint(("side-effects", "call")):
        if barrier.instruction.memory:
            return Overlap(f"{opcode} is an atomic that orders other accesses")
        return Overlap(f"{opcode} has no memory operand, so it may be volatile or atomic")
    return Overlap(f"{opcode} has side effects")
