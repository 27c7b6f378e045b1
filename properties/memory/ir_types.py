"""The sizes and field offsets of IR types in the AMDGPU data layout."""

import re

from ...model.mir import split_outside_brackets

_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}
_POINTER_BYTES = {"2": 4, "3": 4, "5": 4, "6": 4, "7": 32, "8": 16, "9": 32}
_MOST_NESTING = 40

Layout = tuple[int, int]
"""A size and an alignment, in bytes."""


class IrTypes:
    def __init__(self, module_ir: str) -> None:
        self._named = dict(re.findall(r"^\s*(%.+?) = type (.*\S)", module_ir, re.MULTILINE))
        self._layouts: dict[str, Layout | None] = {}

    def size_of(self, name: str) -> int | None:
        layouts = self._all_layouts([name], 0)
        return layouts[0][0] if layouts else None

    def step_into(self, aggregate: str, index: str) -> tuple[str, int, int] | None:
        """What one index of a getelementptr selects: the type, a stride and a fixed offset."""
        members, length, packed = self._members(aggregate)
        layouts = self._all_layouts(members, 0)
        if layouts and length is not None:
            return members[0], layouts[0][0], 0
        if layouts and index.isdigit() and int(index) < len(members):
            return members[int(index)], 0, _offsets(layouts, packed)[int(index)]
        return None

    def _members(self, name: str) -> tuple[list[str], int | None, bool]:
        """A sequence's element and length, or a struct's fields and whether it is packed."""
        name = self._named.get(name, name)
        if sequence := re.fullmatch(r"[\[<](\d{1,18}) x (.*)[\]>]", name):
            return [sequence[2]], int(sequence[1]), False
        struct = re.fullmatch(r"<?\{(.*)\}>?", name)
        fields = split_outside_brackets(struct[1], ",") if struct else []
        return [field.strip() for field in fields], None, name.startswith("<")

    def _all_layouts(self, names: list[str], depth: int) -> list[Layout]:
        """Empty unless all are known."""
        for name in names:
            if name not in self._layouts:
                self._layouts[name] = self._layout(name, depth) if depth < _MOST_NESTING else None
        layouts = [layout for name in names if (layout := self._layouts[name])]
        return layouts if len(layouts) == len(names) else []

    def _layout(self, name: str, depth: int) -> Layout | None:
        if integer := re.fullmatch(r"i(\d{1,4})", name):
            size = _power_of_two((int(integer[1]) + 7) // 8)
            return size, min(size, 8)
        if pointer := re.fullmatch(r"ptr(?: addrspace\((\d+)\))?", name):
            size = _POINTER_BYTES.get(pointer[1], 8)
            return size, size
        if name in _FLOAT_BYTES:
            return _FLOAT_BYTES[name], _FLOAT_BYTES[name]
        members, length, packed = self._members(name)
        layouts = self._all_layouts(members, depth + 1)
        if not layouts:
            return None
        if length is None:
            return _offsets(layouts, packed)[-1], 1 if packed else max(a for _, a in layouts)
        size = length * layouts[0][0]
        return (
            (_power_of_two(size), _power_of_two(size)) if name[0] == "<" else (size, layouts[0][1])
        )


def _offsets(layouts: list[Layout], packed: bool) -> list[int]:
    """Where each field starts, and then the size of the whole."""
    offsets, end = [], 0
    for size, align in [*layouts, (0, max(align for _, align in layouts))]:
        offsets.append(end if packed else end + -end % align)
        end = offsets[-1] + size
    return offsets


def _power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()
