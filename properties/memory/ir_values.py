"""The IR values that memory operands point to: how each is computed, and from which objects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...model.mir import IrFunction, split_outside_brackets

NAME = r'[%@](?:"[^"]*"|[\w$.-]+)'
_DEFINITION = re.compile(rf"^\s*({NAME}) = (?:(?:must|no)?tail )?(.*)", re.MULTILINE)
_STATEMENT = re.compile(rf"^[ \t]+(?:{NAME} = )?(?:(?:must|no)?tail )?(.*)", re.MULTILINE)
_OPERATION = re.compile(
    r"(\w+)((?:\s+(?:inbounds|nusw|nuw|nsw|exact|disjoint|nneg|samesign)\b)*)\s*(.*)", re.DOTALL
)
_CONSTANT_EXPRESSION = re.compile(
    r"\b(?:getelementptr|addrspacecast|bitcast|inttoptr|ptrtoint|add|sub|xor|trunc)\b[\w ]*\(.*"
)
_SWITCH = re.compile(r"switch |i\d+ ")
_COMMENT = re.compile(r'("[^"]*")|;.*')
CALL = re.compile(rf"({NAME})\((.*)\)")
POINTER_CALLS = ("@llvm.amdgcn.make.buffer.rsrc", "@llvm.ptrmask", "@llvm.launder", "@llvm.strip")
_DERIVED = ("getelementptr", "bitcast", "addrspacecast", "freeze")


@dataclass(frozen=True, slots=True)
class Operation:
    opcode: str
    flags: frozenset[str]
    operands: tuple[str, ...]
    """Each with its type, where IR repeats it."""


@dataclass(frozen=True, slots=True)
class Choice:
    condition: str
    arms: tuple[str, str]


def value_of(operand: str) -> str:
    """`%p` from `ptr addrspace(1) noundef %p`, or the whole of a constant expression."""
    if expression := _CONSTANT_EXPRESSION.search(
        re.sub(r'"[^"]*"', lambda m: "_" * len(m[0]), operand)
    ):
        return operand[expression.start() :].strip()
    last = re.search(rf"(?:{NAME}|\S+)\s*$", operand)
    return last[0].strip() if last else ""


def without_cast_type(operand: str) -> str:
    return operand.rpartition(" to ")[0] or operand


def _parse(text: str, is_expression: bool = False) -> Operation | None:
    match = _OPERATION.match(text)
    if not match:
        return None
    text = match[3].strip()[1:-1] if is_expression else _COMMENT.sub(r"\1", match[3])
    operands = [part.strip() for part in split_outside_brackets(text, ",")]
    plain = tuple(operand for operand in operands if not operand.startswith("!"))
    return Operation(match[1], frozenset(match[2].split()), plain)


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
        if _CONSTANT_EXPRESSION.match(value):
            return _parse(value, is_expression=True)
        return _parse(self._definitions.get(value, ""))

    def operations(self) -> Iterator[Operation]:
        """Of the whole body, less `switch`, which spans lines and takes no pointer."""
        lines = (line for line in _STATEMENT.findall(self._body) if not _SWITCH.match(line))
        return filter(None, map(_parse, lines))

    def choice(self, value: str) -> Choice | None:
        """What a `select` chooses from."""
        operation = self.operation(value)
        if not operation or operation.opcode != "select" or len(operation.operands) != 3:
            return None
        condition, chosen, other = map(value_of, operation.operands)
        return Choice(condition, (chosen, other))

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
            source = value_of(without_cast_type(operands[0]))
            # Another address space's null is a real address, so it must not pass for the flat one.
            return [] if source == "null" else [source]
        if choice := self.choice(value):
            return list(choice.arms)
        if opcode == "phi":
            pairs = (operand[operand.find("[") + 1 : -1] for operand in operands)
            return [value_of(split_outside_brackets(pair, ",")[0]) for pair in pairs]
        call = CALL.search(operands[0]) if opcode == "call" else None
        if call and call[1].startswith(POINTER_CALLS):
            return [value_of(split_outside_brackets(call[2], ",")[0])]
        if opcode == "add" and (base := self.operation(value_of(operands[0]))):
            return [value_of(operands[0])] if base.opcode == "ptrtoint" else []
        return []
