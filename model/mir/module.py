"""A MIR file: LLVM IR, if any, and the machine functions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .function import Function
from .ir import IrFunction, drop_definitions, ir_functions

_LINE_START = re.compile(r"\n(?=.)")


@dataclass(eq=False)
class Module:
    ir: str | None
    functions: list[Function]

    def __str__(self) -> str:
        ir = "" if self.ir is None else _LINE_START.sub("\n  ", f"--- |\n{self.ir}") + "...\n"
        return ir + "".join(map(str, self.functions))

    @cached_property
    def ir_functions(self) -> dict[str, IrFunction]:
        return ir_functions(self.ir or "")

    @cached_property
    def by_name(self) -> dict[str, Function]:
        return {function.name: function for function in self.functions}

    def attributes(self, function: Function) -> dict[str, str]:
        """The string attributes of the function's IR definition, and `optnone`."""
        definition = self.ir_functions.get(function.name)
        return definition.attributes if definition else {}

    def with_functions(self, functions: Sequence[Function]) -> "Module":
        """A module of these functions, without the IR of the others where nothing refers to it."""
        kept = {function.name for function in functions}
        dropped = [
            self.ir_functions[function.name]
            for function in self.functions
            if function.name not in kept and function.name in self.ir_functions
        ]
        ir = drop_definitions(self.ir, dropped) if self.ir and dropped else self.ir
        return Module(ir, list(functions))
