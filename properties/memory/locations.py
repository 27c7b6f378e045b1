"""Compares two memory operands by what they point to: stack objects and IR values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ...model import Function, Module
from ...model.mir import MemoryOperand
from .addresses import spaces_of
from .answers import Answer, Disjoint, Overlap, strictest
from .frame import Frame
from .ir_objects import IrObjects
from .ir_types import IrTypes
from .ir_values import IrValues, value_of
from .metadata import Metadata

_FLAT, _LDS, _PRIVATE = 0, 3, 5
_NARROW_SPACES = (2, 3, 5, 6)
_MOST_SELECTS = 6
"""In a row. Each can double the number of cases."""


@dataclass(frozen=True, slots=True)
class _Location:
    kind: Literal["IR", "slot", "hidden"]
    """An IR value; a stack object that IR may point to; or memory that IR cannot name."""
    base: str
    offset: int
    access: MemoryOperand


class Locations:
    def __init__(self, module: Module, function: Function) -> None:
        self._module = module
        self._function = function

    def compare(self, first: MemoryOperand, second: MemoryOperand) -> Answer:
        if spaces_of(first).isdisjoint(spaces_of(second)):
            return Disjoint()
        if first.metadata and second.metadata and self._metadata.separates(first, second):
            return Disjoint()
        if not first.pointer or not second.pointer:
            return Overlap("nothing says that their addresses differ")
        return self._compare(self._locate(first), self._locate(second), _MOST_SELECTS)

    def _locate(self, access: MemoryOperand) -> _Location:
        source, offset = access.pointer, access.offset
        if source.startswith("%ir."):
            return _Location("IR", "%" + source.removeprefix("%ir."), offset, access)
        if source.startswith(("`", "@")):
            return _Location("IR", value_of(source.strip("`")), offset, access)
        slot = self.frame.object_of(access)
        if not slot:
            return _Location("hidden", source, offset, access)
        if slot.alloca:
            return _Location("IR", slot.alloca, offset, access)
        base = slot.reference if slot.offset is None else "the stack arguments"
        kind = "slot" if slot.is_aliased else "hidden"
        return _Location(kind, base, offset + (slot.offset or 0), access)

    def _compare(self, first: _Location, second: _Location, selects: int) -> Answer:
        one, other = first.access, second.access
        kinds = {first.kind, second.kind}
        may_overlap = Overlap(f"{one.pointer} may point to the same memory as {other.pointer}")
        if first.base == second.base:
            if one.size is None or other.size is None:
                return may_overlap
            overlaps = -other.size < second.offset - first.offset < one.size
            return Overlap(f"both access {one.pointer}") if overlaps else Disjoint()
        if "IR" not in kinds or "hidden" in kinds:
            return Disjoint()
        if "slot" in kinds:
            pointer = first.base if first.kind == "IR" else second.base
            return may_overlap if self._objects.may_be_unnamed_slot(pointer) else Disjoint()
        if self._are_apart(first, second) or self._are_apart(second, first):
            return Disjoint()
        if selects and (cases := self._cases(first, second)):
            return strictest(self._compare(*case, selects - 1) for case in cases)
        roots = self._values.objects
        if not one.size or not other.size or roots(first.base).isdisjoint(roots(second.base)):
            return may_overlap
        from .overlap import IrAddresses  # Z3 is slow to load, and rarely needed.

        bits = 32 if one.address_space in _NARROW_SPACES else 64
        return IrAddresses(self._values, self._types).overlap(
            first.base, (first.offset, one.size), second.base, (second.offset, other.size), bits
        )

    def _are_apart(self, first: _Location, second: _Location) -> bool:
        """Whether the first points into objects that the second cannot access."""
        objects = self._objects
        is_flat = first.access.address_space == _FLAT
        other_is_local = is_flat and second.access.address_space in (_LDS, _PRIVATE)
        return all(
            objects.are_distinct(one, other)
            or (one != other and objects.is_smaller_than(one, second.access.size))
            or (one != other and is_flat and objects.is_invalid(one))
            or (other_is_local and objects.is_out_of_hosts_reach(one, other))
            for one in self._values.objects(first.base)
            for other in self._values.objects(second.base)
        )

    def _cases(self, first: _Location, second: _Location) -> list[tuple[_Location, _Location]]:
        """The pairs that a choice between pointers leads to, if either is one."""
        one, other = self._values.choice(first.base), self._values.choice(second.base)
        if one and other and one.condition == other.condition:
            bases = list(zip(one.arms, other.arms, strict=True))
        elif one:
            bases = [(arm, second.base) for arm in one.arms]
        else:
            bases = [(first.base, arm) for arm in other.arms] if other else []
        return [(replace(first, base=a), replace(second, base=b)) for a, b in bases]

    @cached_property
    def frame(self) -> Frame:
        return Frame(self._function)

    @cached_property
    def _values(self) -> IrValues:
        return IrValues(self._module.ir_functions.get(self._function.name))

    @cached_property
    def _objects(self) -> IrObjects:
        definition = self._module.ir_functions.get(self._function.name)
        return IrObjects(self._module.ir or "", definition, self._values, self._types)

    @cached_property
    def _types(self) -> IrTypes:
        return IrTypes(self._module.ir or "")

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata((self._module.ir or "") + self._function.section("machineMetadataNodes"))
