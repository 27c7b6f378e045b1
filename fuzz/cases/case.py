"""What a scheduler is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...model import Config, Function, Module
from ...properties import realism_of


@dataclass(frozen=True, eq=False)
class Case:
    module: Module
    config: Config
    """It names the pass too."""
    ir: bytes | None = None
    """If there is any, each build compiles it, and the module only names the functions."""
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
        return replace(self, module=self.module.with_functions(functions))

    def without(self, *flags: str) -> Self:
        return replace(self, config=self.config.without(*flags))
