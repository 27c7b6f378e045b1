"""The IR values that memory operands point to: how each is computed, and from which objects."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...model.mir import IrFunction, split_outside_brackets

_NAME = r'[%@](?:"[^"]*"|[\w$.-]+)'
_DEFINITION = re.compile(rf"^\s*({_NAME}) = (?:(?:must|no)?tail )?(.*)", re.MULTILINE)
_OPERATION = re.compile(
    r"(\w+)((?:\s+(?:inbounds|nusw|nuw|nsw|exact|disjoint|nneg|samesign)\b)*)\s*(.*)", re.DOTALL
)
_CONSTANT_EXPRESSION = re.compile(
    r"\b(?:getelementptr|addrspacecast|bitcast|inttoptr|ptrtoint|add|sub|xor|trunc)\b[\w ]*\(.*"
)
_CALL = re.compile(rf"({_NAME})\((.*)\)")
_POINTER_CALLS = ("@llvm.amdgcn.make.buffer.rsrc", "@llvm.ptrmask", "@llvm.launder", "@llvm.strip")
_DERIVED = ("getelementptr", "bitcast", "addrspacecast", "freeze")


@dataclass(frozen=True, slots=True)
class Operation:
    opcode: str
    flags: frozenset[str]
    operands: tuple[str, ...]
    """Each with its type, where IR repeats it."""


def value_of(operand: str) -> str:
    """`%p` from `ptr addrspace(1) noundef %p`, or the whole of a constant expression."""
    if expression := _CONSTANT_EXPRESSION.search(
        re.sub(r'"[^"]*"', lambda m: "_" * len(m[0]), operand)
    ):
        return operand[expression.start() :].strip()
    last = re.search(rf"(?:{_NAME}|\S+)\s*$", operand)
    return last[0].strip() if last else ""


def without_cast_type(operand: str) -> str:
    return operand.rpartition(" to ")[0] or operand


class IrValues:
    def __init__(self, function: IrFunction | None) -> None:
        self._body = function.body if function else ""
        self._definitions = dict(_DEFINITION.findall(self._body))
        parameters = split_outside_brackets(function.parameters, ",") if function else []
        self.parameters = {
            name if (name := value_of(text)).startswith("%") else f"%{index}": text
            for index, text in enumerate(parameters)
        }
        self.has_assumptions = "@llvm.assume" in self._body
        self._objects: dict[str, frozenset[str]] = {}

    def definition(self, value: str) -> str:
        return self._definitions.get(value) or self.parameters.get(value, "")

    def operation(self, value: str) -> Operation | None:
        """None for parameters, globals and literals."""
        is_expression = _CONSTANT_EXPRESSION.match(value) is not None
        match = _OPERATION.match(value if is_expression else self._definitions.get(value, ""))
        if not match:
            return None
        text = match[3].strip()[1:-1] if is_expression else match[3].partition(" ;")[0]
        operands = [part.strip() for part in split_outside_brackets(text, ",")]
        plain = tuple(operand for operand in operands if not operand.startswith("!"))
        return Operation(match[1], frozenset(match[2].split()), plain)

    def objects(self, pointer: str) -> frozenset[str]:
        """The values that the pointer may be derived from."""
        if pointer not in self._objects:
            seen, pending, roots = {pointer}, [pointer], set[str]()
            while pending:
                value = pending.pop()
                sources = self._sources(value)
                if not sources:
                    roots.add(value)
                pending += set(sources) - seen
                seen.update(sources)
            self._objects[pointer] = frozenset(roots - {"undef", "poison"})
        return self._objects[pointer]

    def _sources(self, value: str) -> list[str]:
        operation = self.operation(value)
        if not operation or not operation.operands:
            return []
        opcode, operands = operation.opcode, operation.operands
        if opcode == "getelementptr":
            return [value_of(operand) for operand in operands[1:2]]
        if opcode in (*_DERIVED, "inttoptr", "ptrtoint"):
            return [value_of(without_cast_type(operands[0]))]
        if opcode == "select":
            return [value_of(operand) for operand in operands[1:]]
        if opcode == "phi":
            pairs = (operand[operand.find("[") + 1 : -1] for operand in operands)
            return [value_of(split_outside_brackets(pair, ",")[0]) for pair in pairs]
        call = _CALL.search(operands[0]) if opcode == "call" else None
        if call and call[1].startswith(_POINTER_CALLS):
            return [value_of(split_outside_brackets(call[2], ",")[0])]
        if opcode == "add" and (base := self.operation(value_of(operands[0]))):
            return [value_of(operands[0])] if base.opcode == "ptrtoint" else []
        return []

    def are_distinct(self, first: str, second: str) -> bool:
        """Whether two objects can never share a byte."""
        if first == second:
            return False
        if self._is_identified(first) and self._is_identified(second):
            return True
        return any(
            self._is_local(one) and (other in self.parameters or one not in self._escaped)
            for one, other in ((first, second), (second, first))
        )

    def _is_local(self, value: str) -> bool:
        if value in self.parameters:
            return re.search(r"\b(noalias|byval)\b", self.parameters[value]) is not None
        return re.match(r"alloca |call[^@]* noalias ", self.definition(value)) is not None

    def _is_identified(self, value: str) -> bool:
        return value.startswith("@") or self._is_local(value)

    @cached_property
    def _escaped(self) -> frozenset[str]:
        """Objects whose address is stored, passed on or turned into a number."""
        leaks = re.findall(rf"\b(?:store(?: \w+)?|ptrtoint) ptr[^,%]*({_NAME})", self._body)
        for callee, arguments in _CALL.findall(self._body):
            if not callee.startswith("@llvm."):
                leaks += re.findall(_NAME, arguments)
        return frozenset[str]().union(*map(self.objects, leaks))
