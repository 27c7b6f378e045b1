"""What decides the cases and the findings of a campaign."""

import math
from dataclasses import dataclass
from enum import StrEnum, auto

from ...model import InputError
from ..findings import Setup
from ..llvm import is_model

MAY_CHANGE = ("limits", "corpus")
"""Within one campaign. The kernels themselves must stay the same."""

# Measured: a deep batch costs about this many times what the checks on every case cost.
_DEEP_COST = 4
_DEEP_COST_OF_THE_MODEL = 2
_ATHERIS_PART = 0.1
"""Of the time for the costly checks. docs/search.md says why it is small."""


class Engine(StrEnum):
    MIXED = auto()
    BLIND = auto()
    ATHERIS = auto()


@dataclass(frozen=True, slots=True)
class Settings:
    setup: Setup = Setup()  # noqa: RUF009 - it is frozen
    seed: int | None = None
    """None takes the seed of the campaign that is resumed, or else a random one."""
    cpu: str | None = None
    flags: tuple[str, ...] | None = None
    deep: float = 0.3
    engine: Engine = Engine.MIXED
    corpus: tuple[str, ...] = ()
    """The user's kernels, whose mutants take the place of generated cases."""
    shard: tuple[int, int] = (1, 1)

    def __post_init__(self) -> None:
        if self.corpus and self.engine is Engine.ATHERIS:
            raise InputError(
                "--corpus does not go with --engine atheris, which generates its cases"
            )

    def is_deep(self, batch: int) -> bool:
        """By number and not by the clock, so that a seed gives the same findings on any machine."""
        cost = _DEEP_COST_OF_THE_MODEL if is_model(self.setup.llvm) else _DEEP_COST
        rate = 1.0 if self.deep == 1 else min(1.0, self.deep / (1 - self.deep) / cost)
        return math.ceil((batch + 1) * rate) > math.ceil(batch * rate)

    @property
    def atheris_share(self) -> float:
        if self.engine is Engine.ATHERIS:
            return 1
        return self.deep * _ATHERIS_PART if self.engine is Engine.MIXED and not self.corpus else 0
