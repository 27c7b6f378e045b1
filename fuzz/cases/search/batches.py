"""The unit of a campaign's work."""

from dataclasses import dataclass, field
from typing import Protocol

from ....generators import Case as Drawn
from ....generators import Options, joined
from ....model import Config, Function
from ..case import Case
from ..files import run_line


@dataclass(frozen=True, slots=True)
class Group:
    """Cases that one run of LLVM can take."""

    case: Case
    numbers: dict[str, int]
    """Of each function's case."""
    options: dict[str, Options] = field(default_factory=dict[str, Options])
    """That each function was generated with."""

    @classmethod
    def of(cls, cases: dict[int, Drawn], config: Config) -> "Group":
        module = joined([case.module for case in cases.values()])
        names = [function.name for function in module.functions]
        options = {name: case.options for name, case in zip(names, cases.values(), strict=True)}
        return cls(
            Case(module, config, is_canonical=True), dict(zip(names, cases, strict=True)), options
        )

    def text(self, function: Function) -> str:
        return run_line(self.case.config) + str(self.case.module.with_functions([function]))


class Batch(Protocol):
    """A small recipe, from which a worker makes the same cases each time."""

    def groups(self) -> list[Group]: ...


@dataclass(frozen=True, slots=True)
class Job:
    batch: Batch
    is_deep: bool
    indices: range = range(0)
    ends_batch: bool = False
    """False for the first part of one, where `--cases` stops in its middle."""
    explored: tuple[str, ...] = ()
    """The names of Atheris's inputs, which have no indices."""
