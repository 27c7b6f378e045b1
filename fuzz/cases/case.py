"""What a scheduler is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...model import Config, Function, Module, Pass
from ...model.mir import with_declaration, without_unneeded
from ...properties import realism_of
from ..llvm import Program

BITCODE = b"BC\xc0\xde"


@dataclass(frozen=True, eq=False)
class Case:
    module: Module
    config: Config
    """It names the pass too."""
    ir: bytes | None = None
    """If there is any, each build compiles it, and the module is what the first makes of it."""
    is_canonical: bool = False
    """Whether the functions are numbered and spelled as LLVM prints them."""

    @property
    def function(self) -> Function:
        """The one that a finding is about. Any before it are the neighbours that it needs."""
        return self.module.functions[-1]

    @property
    def size(self) -> int:
        return sum(function.size for function in self.module.functions)

    @property
    def is_realistic(self) -> bool:
        """Whether it has no dead code and reads nothing undefined."""
        return not any(any(realism_of(function)) for function in self.module.functions)

    def with_functions(self, functions: Sequence[Function]) -> Self:
        """IR keeps their callees too, and bitcode all functions. Those are not judged."""
        ir, dropped = self.ir, self.module.by_name.keys() - {f.name for f in functions}
        if ir and dropped and not self.is_bitcode:
            ir = without_unneeded(ir.decode(), dropped).encode()
        return replace(self, module=self.module.with_functions(functions), ir=ir)

    def declaring(self, name: str) -> Self:
        """With no code for a function that LLVM dies on, as far as the input can be edited."""
        rest = self.module.with_functions([f for f in self.module.functions if f.name != name])
        ir = self.ir
        if ir and not self.is_bitcode:
            ir = with_declaration(ir.decode(), name).encode()
        return replace(self, module=rest, ir=ir)

    @property
    def is_bitcode(self) -> bool:
        return (self.ir or b"").startswith(BITCODE)

    @property
    def program(self) -> Program:
        return Program(self.ir) if self.ir else Program(str(self.module).encode(), is_mir=True)

    def through(self, scheduler: Pass) -> Self:
        """In a full compile, to judge this pass."""
        return replace(self, config=self.config.for_pass(scheduler))

    def without(self, *flags: str) -> Self:
        return replace(self, config=self.config.without(*flags))
