"""LLVM's basic alias analysis, which is the only one that a run of the scheduler alone has.

Follows `BasicAAResult::aliasCheck` in `BasicAliasAnalysis.cpp`.
"""

import re
from functools import cache, cached_property, partial

from ...mir import Module, split_outside_brackets
from .offsets import decompose, may_meet, underlying_object
from .values import IrValues, aligned, untyped

_Question = tuple[str, int | None, str, int | None]

_MOST_NESTED_CHOICES = 512
"""Beyond this depth, LLVM takes two pointers to overlap."""
_UNDEFINED = ("undef", "poison")
_OPAQUE_SOURCES = ("load", "call", "inttoptr", "extractvalue", "extractelement")
_LOCAL_NAME = re.compile(r'%(?:"[^"]*"|[\w$.-]+)')
_DERIVING = ("getelementptr", "bitcast", "addrspacecast", "phi", "select")
_KEEPS_NO_POINTER = re.compile(
    r"\s*(?:\S+ = )?(?:load |#dbg|.*@llvm\.(?:lifetime|mem|dbg|amdgcn\.(?!addr)))"
)


def ir_value(pointer: str) -> str:
    """How IR writes the pointer of a memory operand; empty if it is no IR value."""
    if pointer.startswith("%ir."):
        return "%" + pointer.removeprefix("%ir.")
    if pointer.startswith("`"):
        return untyped(pointer.strip("`"))
    return pointer if pointer.startswith("@") else ""


class Pointers:
    def __init__(self, module: Module, function: str) -> None:
        self._values = IrValues(module, function)
        self._answers: dict[_Question, bool] = {}
        # Each pointer is compared with hundreds of others.
        self._sum_of = cache(partial(decompose, self._values))
        self.underlying_object = cache(partial(underlying_object, self._values))

    def identified_objects(self, pointer: str) -> list[str] | None:
        """None unless each object that it may point into is known to be one of its own."""
        objects = self._objects(pointer)
        return objects if all(map(self._is_identified, objects)) else None

    def _objects(self, pointer: str) -> list[str]:
        seen: dict[str, None] = {}
        waiting = [pointer]
        while waiting:
            if (value := self.underlying_object(waiting.pop())) not in seen:
                seen[value] = None
                waiting += self._values.choices(value)
        return [value for value in seen if not self._values.choices(value)]

    def may_overlap(self, one: str, size: int | None, other: str, other_size: int | None) -> bool:
        """A size of None is anywhere around the pointer."""
        question = one, size, other, other_size
        if question not in self._answers:
            self._answers[question] = self._follow_choices(question)
        return self._answers[question]

    def _follow_choices(self, question: _Question) -> bool:
        """A question that leads back to itself through a phi adds no way to overlap."""
        seen, waiting = {question}, {question}
        for _ in range(_MOST_NESTED_CHOICES):
            following: set[_Question] = set()
            for answer in (self._compare(*asked) for asked in waiting):
                if answer is True:
                    return True
                following.update(answer or ())
            if not (waiting := following - seen):
                return False
            seen |= waiting
        return True

    def _compare(
        self, one: str, size: int | None, other: str, other_size: int | None
    ) -> bool | list[_Question]:
        """The answer, or one question for each value that a phi or a select may take."""
        if one in _UNDEFINED or other in _UNDEFINED:
            return False
        mine, theirs = self.underlying_object(one), self.underlying_object(other)
        if self._are_distinct(mine, theirs):
            return False
        if self._is_too_small(mine, other_size) or self._is_too_small(theirs, size):
            return False
        first, second = self._sum_of(one), self._sum_of(other)
        distance = first.minus(second)
        if first.base == second.base:
            return may_meet(self._values, distance, size, other_size)
        if distance.offset or distance.terms:
            size = other_size = None
        for merged, rest in ((first.base, second.base), (second.base, first.base)):
            if choices := self._values.choices(merged):
                outside = [value for value in choices if self.underlying_object(value) != merged]
                if len(outside) < len(choices):
                    size = other_size = None
                sizes = (size, other_size) if merged == first.base else (other_size, size)
                return [(value, sizes[0], rest, sizes[1]) for value in outside]
        return True

    def _are_distinct(self, one: str, other: str) -> bool:
        if one == other:
            return False
        if self._is_identified(one) and self._is_identified(other):
            return True
        return any(
            self._is_local(local)
            and (outer in self._values.parameters or self._cannot_lead_to(outer, local))
            for local, outer in ((one, other), (other, one))
        )

    def _is_too_small(self, value: str, size: int | None) -> bool:
        """An access cannot be to a stack object that is smaller than it."""
        opcode, _, operands = self._values.operation(value)
        if size is None or opcode != "alloca":
            return False
        alignment = operands[1].removeprefix("align ") if len(operands) > 1 else ""
        if not alignment.isdecimal():
            return False
        return aligned(self._values.layout(operands[0])[0], int(alignment)) < size

    def _is_local(self, value: str) -> bool:
        operation = self._values.operation(value)
        if operation.opcode == "call":
            return "noalias" in operation.operands[0].partition("@")[0]
        attributes = self._values.parameters.get(value, "")
        return operation.opcode == "alloca" or bool(re.search(r"\b(noalias|byval)\b", attributes))

    def _is_identified(self, value: str) -> bool:
        return value.startswith("@") or self._is_local(value)

    def _cannot_lead_to(self, value: str, local: str) -> bool:
        """A pointer that is loaded or returned is not one whose address never left the function."""
        is_opaque = self._values.operation(value).opcode in _OPAQUE_SOURCES
        return is_opaque and local not in self._escaped

    @cached_property
    def _escaped(self) -> set[str]:
        """Objects whose address is put to any use but an access."""
        escaped: set[str] = set()
        for line in self._values.body.splitlines():
            code = line.partition(" = ")[2].strip() or line.strip()
            if code.startswith(("store", "atomicrmw", "cmpxchg")):
                operands = split_outside_brackets(code, ",")
                code = operands[0] if code.startswith("store") else ",".join(operands[1:])
            if not code.startswith(_DERIVING) and not _KEEPS_NO_POINTER.match(line):
                for name in _LOCAL_NAME.findall(code):
                    escaped.update(self._objects(name))
        return escaped
