"""Splits a pointer into a base, a constant and scaled variables, and compares two such sums.

Follows `BasicAAResult::DecomposeGEPExpression` and `BasicAAResult::aliasGEP` in
`BasicAliasAnalysis.cpp`.
"""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .values import IrValues, Operation

_DEPTH = 6
_POINTER_DEPTH = 10
_POINTER_CALL = re.compile(
    r"@llvm\.(?:amdgcn\.make\.buffer\.rsrc|ptrmask|launder|strip)[\w.]*\([^%@]*([%@][\w.$-]+)"
)


class Variable(NamedTuple):
    value: str
    extensions: tuple[str, ...]


class Term(NamedTuple):
    scale: int
    cannot_wrap: bool


class _Linear(NamedTuple):
    variable: Variable
    scale: int = 1
    offset: int = 0
    cannot_wrap: bool = True


@dataclass(slots=True)
class Sum:
    base: str
    offset: int = 0
    terms: dict[Variable, Term] = field(default_factory=dict)

    def add(self, variable: Variable, term: Term) -> None:
        if old := self.terms.pop(variable, None):
            term = Term(old.scale + term.scale, False)
        if term.scale:
            self.terms[variable] = term

    def minus(self, other: "Sum") -> "Sum":
        difference = Sum(self.base, self.offset - other.offset, dict(self.terms))
        for variable, term in other.terms.items():
            difference.add(variable, Term(-term.scale, term.cannot_wrap))
        return difference


def literal(value: str) -> int | None:
    return int(value) if re.fullmatch(r"-?\d+", value) else None


def decompose(values: IrValues, pointer: str) -> Sum:
    total = Sum(pointer)
    for _ in range(_POINTER_DEPTH):
        operation = values.operation(total.base)
        if operation.opcode == "getelementptr":
            _add_indices(values, operation, total)
        if not (source := _derived_from(values, total.base)):
            break
        total.base = source
    return total


def underlying_object(values: IrValues, pointer: str) -> str:
    for _ in range(_POINTER_DEPTH):
        pointer = _derived_from(values, pointer) or pointer
    return pointer


def _derived_from(values: IrValues, pointer: str) -> str | None:
    """The pointer into the same object that this one is made from."""
    operation = values.operation(pointer)
    if operation.opcode == "getelementptr":
        return operation.value(1)
    if operation.opcode in ("bitcast", "addrspacecast"):
        return operation.value(0)
    if operation.opcode == "call":
        match = _POINTER_CALL.search(operation.operands[0])
        return match[1] if match else None
    choices = values.choices(pointer)
    return choices[0] if len(choices) == 1 else None


def _add_indices(values: IrValues, operation: Operation, total: Sum) -> None:
    type_name = f"[0 x {operation.operands[0]}]"
    is_in_bounds = "inbounds" in operation.flags or "nusw" in operation.flags
    for position in range(2, len(operation.operands)):
        index = operation.value(position)
        type_name, size = values.element(type_name, literal(index))
        if literal(index) is not None:
            total.offset += size
            continue
        linear = _linear(values, index, (), _DEPTH)
        total.offset += linear.offset * size
        cannot_wrap = linear.cannot_wrap and (size == 1 or (is_in_bounds and not linear.offset))
        total.add(linear.variable, Term(linear.scale * size, cannot_wrap))


def _linear(values: IrValues, value: str, extensions: tuple[str, ...], depth: int) -> _Linear:
    """An extension can be moved inside only an operation that does not wrap in its sense."""
    opcode, flags, _ = operation = values.operation(value)
    opaque = _Linear(Variable(value, extensions))
    if depth and opcode in ("zext", "sext"):
        kind = "extension" if "nneg" in flags else opcode
        return _linear(values, operation.value(0), (*extensions, kind), depth - 1)
    constant = literal(operation.value(1)) if opcode in ("add", "sub", "or", "mul", "shl") else None
    if not depth or constant is None or (opcode == "or" and "disjoint" not in flags):
        return opaque
    is_signed, is_unsigned = (opcode == "or" or flag in flags for flag in ("nsw", "nuw"))
    allowed = {"sext": is_signed, "zext": is_unsigned, "extension": is_unsigned}
    if not all(allowed[kind] for kind in extensions):
        return opaque
    variable, scale, offset, cannot_wrap = _linear(
        values, operation.value(0), extensions, depth - 1
    )
    if opcode in ("mul", "shl"):
        factor = constant if opcode == "mul" else 1 << constant
        return _Linear(variable, scale * factor, offset * factor, cannot_wrap and is_signed)
    offset += -constant if opcode == "sub" else constant
    return _Linear(variable, scale, offset, cannot_wrap and is_signed)


def may_meet(values: IrValues, distance: Sum, size: int | None, other_size: int | None) -> bool:
    """Whether `size` bytes at the distance may overlap `other_size` bytes at zero."""
    if not distance.terms:
        lower_size = other_size if distance.offset >= 0 else size
        return lower_size is None or lower_size > abs(distance.offset)
    if size is None or other_size is None:
        return True
    strides = (
        scale if cannot_wrap else scale & -scale for scale, cannot_wrap in distance.terms.values()
    )
    period = math.gcd(*strides)
    if other_size <= distance.offset % period <= period - size:
        return False
    least = most = distance.offset
    for variable, (scale, _) in distance.terms.items():
        bits = _possible_bits(values, variable.value, _DEPTH)
        if bits < 0:
            return True
        least, most = least + min(scale * bits, 0), most + max(scale * bits, 0)
    return least < other_size and most + size > 0


def _possible_bits(values: IrValues, value: str, depth: int) -> int:
    """The bits of an integer that may be set: negative if nothing bounds it."""
    if (constant := literal(value)) is not None:
        return constant
    opcode, _, operands = operation = values.operation(value)
    if opcode == "call" and (bound := re.search(r"range\(i\d+ \d+, (\d+)\)", operands[0])):
        return (1 << (int(bound[1]) - 1).bit_length()) - 1
    if opcode == "call" and "@llvm.amdgcn.workitem.id" in operands[0]:
        return 1023
    if not depth:
        return -1

    def bits(index: int) -> int:
        return _possible_bits(values, operation.value(index), depth - 1)

    if opcode in ("zext", "sext", "trunc"):
        return bits(0)
    if opcode == "and":
        return bits(0) & bits(1)
    if opcode in ("or", "xor", "select"):
        return bits(-2) | bits(-1)
    if opcode == "add" and (first := bits(0)) >= 0 and (second := bits(1)) >= 0:
        lowest = (first | second) & -(first | second)
        return (1 << (first + second).bit_length()) - lowest if first & second else first | second
    if opcode in ("shl", "lshr", "ashr") and (shift := literal(operation.value(1))) is not None:
        return bits(0) << shift if opcode == "shl" else bits(0) >> shift
    return -1
