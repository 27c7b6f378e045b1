"""A case that is being reduced, and the one definition of "simpler"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...model import POST_RA, Function, Module
from ...model.mir import renumber
from ...properties import Realism, realism_of
from ..cases import Case
from .live_ins import with_true_live_ins


@dataclass(frozen=True, eq=False)
class Draft(Case):
    focus: int = -1
    """The function that passes edit. The last one fails; any before it are its neighbours."""
    may_add_dead_code: bool = True
    needs_memory_operands: bool = False
    """An access without one may be volatile, which would make any reordering look wrong."""

    @property
    def function(self) -> Function:
        return self.module.functions[self.focus]

    @property
    def is_allocated(self) -> bool:
        return self.config.scheduler == POST_RA and not self.config.in_pipeline

    def with_function(self, function: Function | None) -> "Draft | None":
        if function is None:
            return None
        functions = list(self.module.functions)
        functions[self.focus] = with_true_live_ins(function) if self.is_allocated else function
        return replace(self, module=Module(self.module.ir, functions))

    @cached_property
    def text(self) -> str:
        return str(self.module)

    @cached_property
    def realism(self) -> Realism:
        return Realism(*map(sum, zip(*map(realism_of, self.module.functions), strict=True)))

    @cached_property
    def outline(self) -> tuple[int, ...]:
        """The counts that nearly always decide which of two cases is simpler."""
        functions = self.module.functions
        instructions = [i for function in functions for i in function.instructions()]
        return (
            len(functions),
            len(instructions),
            sum(len(function.blocks) for function in functions),
            len(self.config.flags),
            sum(operand.is_virtual for i in instructions for operand in i.operands),
        )

    def is_simpler_than(self, other: "Draft") -> bool:
        """A well-founded order, so that shrinking ends whatever the passes propose."""
        if self.outline != other.outline:
            return self.outline < other.outline
        return self._details < other._details

    @cached_property
    def _details(self) -> tuple[int, int, int, str]:
        functions = self.module.functions
        words = sum(found.words for function in functions for found in function.classes.values())
        misnumbered = sum(renumber(function) is not function for function in functions)
        return words, len(self.text.translate(_WITHOUT_DIGITS)), misnumbered, _by_length(self.text)


_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def _by_length(text: str) -> str:
    return f"{len(text):012}{text}"


@dataclass(frozen=True, slots=True)
class Edits:
    """What a pass proposes: things that could go or be simpler, any run of them at once."""

    items: Sequence[Any]
    apply: Callable[[Sequence[Any]], Draft | None]
    """None if these items cannot be edited without making the input invalid."""


NO_EDITS = Edits((), lambda _: None)

Pass = Callable[[Draft], Edits]


def function_edits(
    case: Draft, items: Sequence[Any], apply: Callable[[Sequence[Any]], Function | None]
) -> Edits:
    return Edits(items, lambda chosen: case.with_function(apply(chosen)))
