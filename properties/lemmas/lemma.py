"""What a lemma is, and what comes of trying to prove one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from ...model.target import Cpu, find_cpu

CPUS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")
"""Those of the generator, which this package may not import."""

Bounds = tuple[int, int]


class Outcome(StrEnum):
    PROVED = auto()
    REFUTED = auto()
    UNDECIDED = auto()


class NotAssumed(Exception):
    """The lemma claims nothing for these inputs."""


class Given:
    """The inputs of a claim: symbols during a proof, and plain values during a replay."""

    def __init__(self, cpu_name: str | None, value_of: Callable[[str], int]) -> None:
        self._cpu_name = cpu_name
        self._value_of = value_of
        self.bounds: dict[str, Bounds] = {}
        self.shown: dict[str, object] = {}

    @property
    def cpu(self) -> Cpu:
        cpu = find_cpu(self._cpu_name) if self._cpu_name else None
        if cpu is None:
            raise LookupError("the lemma reads a CPU, but names none that the tables have")
        return cpu

    def integer(self, name: str, least: int, most: int) -> int:
        if self.bounds.setdefault(name, (least, most)) != (least, most):
            raise ValueError(f"the input {name} has two different bounds")
        return self._value_of(name)

    def flag(self, name: str) -> bool:
        return self.integer(name, 0, 1) == 1

    def assume(self, condition: object) -> None:
        if not condition:
            raise NotAssumed

    def show(self, **values: object) -> None:
        """Results that help to read a counterexample."""
        self.shown.update(values)


Claim = Callable[[Given], bool]


@dataclass(frozen=True, slots=True)
class Lemma:
    name: str
    statement: str
    recorded: Outcome
    claim: Claim
    cpus: tuple[str, ...] = ()
    """Empty if the claim does not depend on the CPU."""


def lemma(recorded: Outcome, cpus: tuple[str, ...] = ()) -> Callable[[Claim], Lemma]:
    """The function's name and docstring become the lemma's name and statement."""

    def declare(claim: Claim) -> Lemma:
        statement = " ".join((claim.__doc__ or "").split())
        return Lemma(claim.__name__.replace("_", "-"), statement, recorded, claim, cpus)

    return declare


@dataclass(frozen=True, slots=True)
class Counterexample:
    """Inputs for which the claim was run on plain ints, and was false."""

    cpu: str | None
    inputs: Mapping[str, int]
    results: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class LemmaResult:
    lemma: Lemma
    outcome: Outcome
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    """Of each input; the widest, where they depend on the CPU."""
    counterexample: Counterexample | None = None
    reason: str = ""
    """Why it is undecided."""

    @property
    def is_as_recorded(self) -> bool:
        return self.outcome is self.lemma.recorded and self.outcome is not Outcome.UNDECIDED
