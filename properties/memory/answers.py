"""The three answers to "may these two instructions change places?"."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Disjoint:
    pass


@dataclass(frozen=True, slots=True)
class Overlap:
    why: str


@dataclass(frozen=True, slots=True)
class Unknown:
    why: str


Answer = Disjoint | Overlap | Unknown
