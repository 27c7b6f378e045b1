"""The objects of a function's stack frame, as its header lists them."""

import re
from dataclasses import dataclass

from ...model import Function
from ...model.mir import MemoryOperand

_REFERENCE = re.compile(r"%(?:fixed-)?stack\.\d+")


@dataclass(frozen=True, slots=True)
class StackObject:
    reference: str
    """Such as `%stack.0`."""
    alloca: str = ""
    """The IR value that it was made for, if that has a name."""
    offset: int | None = None
    """Known for a fixed object. These lie in the caller's frame, and may overlap each other."""
    is_immutable: bool = False
    is_aliased: bool = True
    """Whether an IR pointer can lead to it."""


class Frame:
    def __init__(self, function: Function) -> None:
        # A tail call writes its arguments over the function's own.
        is_reused = re.search(r"hasTailCall:\s*true", function.section("frameInfo")) is not None
        fixed = [_fixed(row, is_reused) for row in function.table("fixedStack")]
        objects = [*map(_local, function.table("stack")), *fixed]
        self._objects = {found.reference: found for found in objects}

    def object_of(self, access: MemoryOperand) -> StackObject | None:
        reference = _REFERENCE.match(access.pointer)
        return self._objects.get(reference[0], StackObject(reference[0])) if reference else None


def _local(row: dict[str, str]) -> StackObject:
    name = row.get("name", "").strip("'\"")
    is_spill_slot = row.get("type") == "spill-slot"
    return StackObject(f"%stack.{row.get('id')}", name and f"%{name}", is_aliased=not is_spill_slot)


def _fixed(row: dict[str, str], is_reused: bool) -> StackObject:
    offset = row.get("offset", "")
    return StackObject(
        f"%fixed-stack.{row.get('id')}",
        offset=int(offset) if re.fullmatch(r"-?\d{1,18}", offset) else 0,
        is_immutable=row.get("isImmutable") == "true" and not is_reused,
        is_aliased=row.get("isAliased") == "true",
    )
