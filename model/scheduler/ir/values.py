"""Looks up how an IR value is computed, and how large an IR type is.

Follows `DataLayout` and `StructLayout` in `DataLayout.cpp` for the sizes.
"""

import re
from typing import NamedTuple

from ...mir import Module, split_outside_brackets
from ..errors import NotModelled

_NAME = r'[%@](?:"[^"]*"|[\w$.-]+)'
_DEFINITION = re.compile(rf"^\s*({_NAME}) = (?:\w*tail )?(.*)", re.MULTILINE)
_OPERATION = re.compile(r"(\w+)((?: (?:inbounds|nusw|nuw|nsw|exact|disjoint|nneg)\b)*) ?(.*)")
_EXPRESSION = re.compile(r"\b(?:getelementptr|addrspacecast|inttoptr|ptrtoint)\b[a-z ]*\(.*")
_LAST_WORD = re.compile(rf"(?:{_NAME}|\S+)$")
_CASTS = ("addrspacecast", "bitcast", "inttoptr", "ptrtoint", "sext", "trunc", "zext")
_SCALAR_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_POINTER_BYTES = {"2": 4, "3": 4, "5": 4, "6": 4, "7": 32, "8": 16, "9": 32}


class Operation(NamedTuple):
    opcode: str
    flags: str
    operands: list[str]
    """With their types, where IR writes them."""

    def value(self, index: int) -> str:
        return untyped(self.operands[index])


def untyped(operand: str) -> str:
    """`%p` from `ptr addrspace(1) %p`, or the whole of a constant expression."""
    match = (operand.endswith(")") and _EXPRESSION.search(operand)) or _LAST_WORD.search(operand)
    return match[0] if match else ""


class IrValues:
    def __init__(self, module: Module, function: str) -> None:
        self._ir = module.ir or ""
        definition = module.ir_functions.get(function)
        self.body = definition.body if definition else ""
        self._definitions = dict(_DEFINITION.findall(self.body))
        parameters = split_outside_brackets(definition.parameters, ",") if definition else []
        self.parameters = {untyped(text.strip()): text for text in parameters}
        self._operations: dict[str, Operation] = {}
        self._layouts: dict[str, tuple[int, int]] = {}

    def operation(self, value: str) -> Operation:
        """With an empty opcode for a parameter, a global or a literal."""
        if value not in self._operations:
            is_expression = bool(_EXPRESSION.match(value))
            match = _OPERATION.match(value if is_expression else self._definitions.get(value, ""))
            opcode, flags, text = match.groups() if match else ("", "", "")
            parts = split_outside_brackets(text[1:-1] if is_expression else text, ",")
            operands = [part.strip() for part in parts if not part.strip().startswith("!")]
            if opcode in _CASTS:
                operands = [operands[0].rpartition(" to ")[0]]
            self._operations[value] = Operation(opcode, flags, operands)
        return self._operations[value]

    def choices(self, value: str) -> list[str]:
        """The values that a phi or a select chooses from; none for anything else."""
        operation = self.operation(value)
        if operation.opcode == "select":
            return [operation.value(1), operation.value(2)]
        pairs = operation.operands if operation.opcode == "phi" else []
        return [split_outside_brackets(p[p.index("[ ") + 2 : -1], ",")[0].strip() for p in pairs]

    def element(self, type_name: str, index: int | None) -> tuple[str, int]:
        """The type of a member; with its offset, or with its stride if the index is None."""
        type_name = self._expanded(type_name)
        if match := re.fullmatch(r"[\[<]\d+ x (.*)[\]>]", type_name):
            return match[1], self.layout(match[1])[0] * (1 if index is None else index)
        fields, offsets, _ = self._fields(type_name)
        return fields[index or 0], offsets[index or 0]

    def layout(self, type_name: str) -> tuple[int, int]:
        """The size with padding, and the alignment."""
        if type_name not in self._layouts:
            self._layouts[type_name] = self._lay_out(self._expanded(type_name))
        return self._layouts[type_name]

    def _lay_out(self, type_name: str) -> tuple[int, int]:
        if match := re.fullmatch(r"([\[<])(\d+) x (.*)[\]>]", type_name):
            size, alignment = self.layout(match[3])
            size *= int(match[2])
            padded = _power_of_two(size)
            return (size, alignment) if match[1] == "[" else (padded, padded)
        if match := re.fullmatch(r"ptr(?: addrspace\((\d+)\))?", type_name):
            size = _POINTER_BYTES.get(match[1], 8)
            return size, size
        if type_name in _SCALAR_BITS or re.fullmatch(r"i\d+", type_name):
            size = _power_of_two(((_SCALAR_BITS.get(type_name) or int(type_name[1:])) + 7) // 8)
            return size, min(size, 8)
        _, offsets, alignment = self._fields(type_name)
        return aligned(offsets[-1], alignment), alignment

    def _fields(self, type_name: str) -> tuple[list[str], list[int], int]:
        """The types of a structure's fields, their offsets and its end, and its alignment."""
        match = re.fullmatch(r"(<?)\{(.*)\}>?", type_name)
        if not match:
            raise NotModelled(f"the IR type {type_name}")
        fields = [field.strip() for field in split_outside_brackets(match[2], ",") if field.strip()]
        offsets, end, largest = [], 0, 1
        for size, alignment in map(self.layout, fields):
            alignment = 1 if match[1] else alignment
            offsets.append(aligned(end, alignment))
            end, largest = offsets[-1] + size, max(largest, alignment)
        return fields, [*offsets, end], largest

    def _expanded(self, type_name: str) -> str:
        named = type_name[0] == "%" and re.search(rf"{re.escape(type_name)} = type (.*)", self._ir)
        return named[1] if named else type_name


def _power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
