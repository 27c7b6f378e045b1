"""Asks Z3 whether two address expressions, in IR or in machine code, can overlap."""

import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

import z3

from ..solver import new_solver
from .answers import Answer, Disjoint, Overlap, Unknown
from .ir_types import IrTypes
from .ir_values import IrValues, Operation, value_of, without_cast_type

Bits = Any
"""A Z3 bit-vector expression."""

ARITHMETIC: dict[str, Callable[[Bits, Bits], Bits]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor, "shl": operator.lshift, "lshr": z3.LShR,
    "ashr": operator.rshift, "udiv": z3.UDiv, "urem": z3.URem,
}  # fmt: skip
MOST_DEPTH = 40
_SELECT_DEPTH = 6
"""What a `select` counts for, as its arms are encoded anew each time."""


def decide_overlap(
    solver: z3.Solver,
    distance: Bits,
    first: Iterable[tuple[int, int]],
    second: Iterable[tuple[int, int]],
    inputs: dict[str, Bits],
) -> Answer:
    """`distance` is the second base less the first; the ranges are offsets and sizes."""
    solver.add(
        z3.Or(
            [
                z3.ULT(distance + (other - start + other_size - 1), size + other_size - 1)
                for other, other_size in second
                for start, size in first
            ]
        )
    )
    result = solver.check()
    if result == z3.unsat:
        return Disjoint()
    if result != z3.sat:
        return Unknown("Z3 ran out of its budget on the addresses")
    model = solver.model()
    values = [f"{name} = {model.eval(bits, True)}" for name, bits in list(inputs.items())[:6]]
    return Overlap("they overlap when " + ", ".join(values) if values else "they always overlap")


class IrAddresses:
    """IR arithmetic as bit-vectors. Flags such as `nsw` are facts, since breaking one is poison."""

    def __init__(self, values: IrValues, types: IrTypes) -> None:
        self._values = values
        self._types = types
        self._solver = new_solver()
        self._inputs: dict[str, Bits] = {}
        self._encoded: dict[tuple[str, int], Bits] = {}
        self._hidden: set[str] = set()
        """Inputs that we treat as free, though the IR says more about them."""

    def overlap(
        self, first: str, first_range: tuple[int, int], second: str, second_range: tuple[int, int],
        bits: int,
    ) -> Answer:  # fmt: skip
        distance = z3.simplify(self._encode(second, bits, 0) - self._encode(first, bits, 0))
        answer = decide_overlap(self._solver, distance, [first_range], [second_range], self._inputs)
        if isinstance(answer, Overlap) and not z3.is_bv_value(distance):
            used = {str(variable) for variable in z3.z3util.get_vars(distance)}
            if hidden := sorted(used & self._hidden):
                return Unknown(f"whether they overlap depends on the IR value {hidden[0]}")
        return answer

    def _encode(self, value: str, bits: int, depth: int) -> Bits:
        if (value, bits) not in self._encoded:
            self._encoded[value, bits] = self._translate(value, bits, depth)
        return self._encoded[value, bits]

    def _translate(self, value: str, bits: int, depth: int) -> Bits:
        literal = {"null": "0", "zeroinitializer": "0", "false": "0", "true": "1"}.get(value, value)
        if re.fullmatch(r"-?\d{1,40}", literal):
            return z3.BitVecVal(int(literal), bits, self._solver.ctx)
        operation = self._values.operation(value)
        if operation and depth < MOST_DEPTH:
            known = self._operation(operation, bits, depth + 1)
            if known is not None:
                return known
        free = self._inputs[value] = z3.BitVec(value, bits, self._solver.ctx)
        definition = self._values.definition(value)
        if limits := re.search(r"range\(i\d+ (-?\d+), (-?\d+)\)", definition):
            low, high = map(int, limits.groups())
            self._solver.add(z3.ULT(free - low, high - low))
        is_source = not operation or operation.opcode in ("load", "alloca")
        is_source |= re.search(r"@llvm\.amdgcn\.work(item|group)\.id", definition) is not None
        if not is_source or "!range" in definition or self._values.has_assumptions:
            self._hidden.add(value)
        return free

    def _operation(self, operation: Operation, bits: int, depth: int) -> Bits | None:
        opcode, operands = operation.opcode, operation.operands
        if opcode == "getelementptr" and len(operands) >= 2:
            return self._element_address(operation, bits, depth)
        if opcode in ARITHMETIC and len(operands) == 2 and _integer_bits(operands[0]) == bits:
            left, right = (self._encode(value_of(operand), bits, depth) for operand in operands)
            self._assume_flags(operation, left, right)
            return ARITHMETIC[opcode](left, right)
        if opcode == "select" and len(operands) == 3 and operands[0].startswith("i1 "):
            condition = self._encode(value_of(operands[0]), 1, depth)
            chosen, other = (
                self._without_facts(value_of(arm), bits, depth) for arm in operands[1:]
            )
            return z3.If(condition == 1, chosen, other)
        if opcode in ("zext", "sext", "trunc", "inttoptr") and operands:
            source = without_cast_type(operands[0])
            if not (width := _integer_bits(source)):
                return None
            value = self._encode(value_of(source), width, depth)
            if "nneg" in operation.flags:
                self._solver.add(value >= 0)
            return resize(value, bits, signed=opcode == "sext")
        if opcode in ("bitcast", "freeze", "ptrtoint") and operands and operands[0][:3] == "ptr":
            return self._encode(value_of(without_cast_type(operands[0])), bits, depth)
        return None

    def _without_facts(self, value: str, bits: int, depth: int) -> Bits:
        """The arm that a `select` does not take may be poison, so its flags promise nothing."""
        known = dict(self._encoded)
        self._solver.push()
        encoded = self._encode(value, bits, depth + _SELECT_DEPTH)
        self._solver.pop()
        self._encoded = known
        return encoded

    def _assume_flags(self, operation: Operation, left: Bits, right: Bits) -> None:
        apply, bits = ARITHMETIC[operation.opcode], left.size()
        if "disjoint" in operation.flags:
            self._solver.add(left & right == 0)
        for flag in operation.flags & {"nsw", "nuw"}:
            left_wide, right_wide, result = (
                resize(value, 2 * bits, flag == "nsw")
                for value in (left, right, apply(left, right))
            )
            self._solver.add(apply(left_wide, right_wide) == result)

    def _element_address(self, operation: Operation, bits: int, depth: int) -> Bits | None:
        element, pointer, *indices = operation.operands
        address = self._encode(value_of(pointer), bits, depth)
        current = f"[0 x {element}]"
        for index in indices:
            width, step = _integer_bits(index), self._types.step_into(current, value_of(index))
            if not width or not step:
                return None
            current, stride, offset = step
            value = resize(self._encode(value_of(index), width, depth), bits, signed=True)
            if stride and operation.flags & {"inbounds", "nusw"}:
                limit = (1 << bits - 1) // stride
                self._solver.add(-limit <= value, value <= limit - 1)
            address = address + value * stride + offset
        return address


def _integer_bits(operand: str) -> int:
    match = re.match(r"i(\d{1,3}) ", operand)
    return int(match[1]) if match else 0


def resize(value: Bits, bits: int, signed: bool) -> Bits:
    if value.size() >= bits:
        return z3.Extract(bits - 1, 0, value)
    return (z3.SignExt if signed else z3.ZeroExt)(bits - value.size(), value)
