"""What IR says about the objects that pointers are derived from."""

import re
from collections.abc import Iterator
from functools import cached_property

from ...model.mir import IrFunction, split_outside_brackets
from .ir_types import IrTypes
from .ir_values import CALL, NAME, POINTER_CALLS, IrValues, Operation

_GLOBAL = re.compile(rf"^\s*({NAME}) = (.*?)\b(global|constant|alias|ifunc) (.*)", re.MULTILINE)
_HEAD = re.compile(rf"^\s*(?:declare|define)\b[^@]*({NAME})\((.*)\)", re.MULTILINE)
_TYPE = re.compile(r"(?:\[\d+ x |<\d+ x )*(?:ptr(?: addrspace\(\d+\))?|%?[\w.$-]+)[\]>]*")
_REPLACEABLE = re.compile(r"\b(?:external|extern_weak|weak|linkonce|common)\b")
_NOT_CAPTURED = re.compile(r"\bnocapture\b|\bcaptures\((?:none|address\w*)\)")
_KEEP_POINTERS_IN_SIGHT = frozenset(
    {"load", "getelementptr", "bitcast", "addrspacecast", "freeze", "select", "phi", "icmp", "ret"}
)


class IrObjects:
    def __init__(
        self, module_ir: str, function: IrFunction | None, values: IrValues, types: IrTypes
    ) -> None:
        self._module_ir = module_ir
        self._attributes = function.attributes if function else {}
        self._values = values
        self._types = types

    def are_distinct(self, first: str, second: str) -> bool:
        """Whether two objects can never share a byte."""
        if first == second:
            return False
        if self._is_identified(first) and self._is_identified(second):
            return True
        return any(
            self._is_local(one) and (other in self._values.parameters or one not in self._escaped)
            for one, other in ((first, second), (second, first))
        )

    def is_invalid(self, flat_object: str) -> bool:
        """Null is an address like any other only outside the flat address space."""
        return flat_object == "null" and "null_pointer_is_valid" not in self._attributes

    def is_out_of_hosts_reach(self, flat_object: str, other: str) -> bool:
        """Whether the host made the first pointer, so that it misses `other` in LDS or scratch."""
        if flat_object in self._values.parameters:
            return "amdgpu_kernel" in self._attributes and self._is_identified(other)
        made = self._values.operation(flat_object)
        if not made or made.opcode != "load" or len(made.operands) < 2:
            return False
        loaded, source = made.operands[:2]
        return loaded == "ptr" and source.startswith("ptr addrspace(4) ")

    def is_smaller_than(self, value: str, access_size: int | None) -> bool:
        """An access lies within one object, so it cannot touch a smaller one."""
        size = self._size(value)
        return bool(size and access_size and size < access_size)

    def may_be_unnamed_slot(self, pointer: str) -> bool:
        """Whether it may lead to a stack object that names no IR value."""
        return any(
            "byval" in self._values.definition(value)
            if value in self._values.parameters
            else not value.startswith("@") and not self._is_named_alloca(value)
            for value in self._values.objects(pointer)
        )

    def _is_named_alloca(self, value: str) -> bool:
        return self._values.definition(value).startswith("alloca ") and not value[1:].isdigit()

    def _is_local(self, value: str) -> bool:
        definition = self._values.definition(value)
        if value in self._values.parameters:
            return re.search(r"\b(noalias|byval)\b", definition) is not None
        return re.match(r"alloca |call[^@]* noalias ", definition) is not None

    def _is_identified(self, value: str) -> bool:
        if value.startswith("@"):
            return value not in self._globals or self._globals[value][1] != "alias"
        return self._is_local(value)

    def _size(self, value: str) -> int | None:
        """Rounded up to the alignment, since LLVM may widen a load that far."""
        linkage, kind, text = self._globals.get(value, ("", "", ""))
        if (definition := self._values.definition(value)).startswith("alloca "):
            text = definition.removeprefix("alloca ")
        elif kind not in ("global", "constant") or _REPLACEABLE.search(linkage):
            return None
        contents, *rest = (part.strip() for part in split_outside_brackets(text, ","))
        name, aligned = _TYPE.match(contents), re.search(r", align (\d{1,10})", text)
        has_count = any(re.match(r"i\d+ ", part) for part in rest)
        size = self._types.size_of(name[0]) if name and not has_count else None
        return size and size + -size % (int(aligned[1]) if aligned else 1)

    @cached_property
    def _globals(self) -> dict[str, tuple[str, str, str]]:
        found = _GLOBAL.findall(self._module_ir)
        return {
            name: (linkage, kind, rest) for name, linkage, kind, rest in found if name[0] == "@"
        }

    @cached_property
    def _declared_parameters(self) -> dict[str, str]:
        return dict(_HEAD.findall(self._module_ir))

    @cached_property
    def _escaped(self) -> frozenset[str]:
        """Objects whose address may come back by a way that `IrValues.objects` does not follow."""
        leaks = " ".join(text for made in self._values.operations() for text in self._leaks(made))
        return frozenset[str]().union(*map(self._values.objects, re.findall(NAME, leaks)))

    def _leaks(self, operation: Operation) -> Iterator[str]:
        opcode, operands = operation.opcode, operation.operands
        call = CALL.search(operands[0]) if opcode == "call" and operands else None
        if opcode == "store":
            yield from operands[:1]
        elif opcode in ("atomicrmw", "cmpxchg"):
            yield from operands[1:]
        elif call:
            yield from self._captured_arguments(operands[0][: call.start()], call[1], call[2])
        elif opcode not in _KEEP_POINTERS_IN_SIGHT:
            yield from operands

    def _captured_arguments(self, result: str, callee: str, arguments: str) -> Iterator[str]:
        passed = split_outside_brackets(arguments, ",")
        if callee.startswith("@llvm."):
            if "store" in callee:
                yield passed[0]
            if "ptr" not in result or callee.startswith(POINTER_CALLS):
                return
        declared = self._declared_parameters.get(callee, "").split(",")
        for index, argument in enumerate(passed):
            parameter = declared[index] if len(declared) == len(passed) else ""
            if not _NOT_CAPTURED.search(argument + parameter):
                yield argument
