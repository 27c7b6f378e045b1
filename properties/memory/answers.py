"""The three answers to "may these two instructions change places?"."""

from collections.abc import Iterable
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


def strictest(answers: Iterable[Answer]) -> Answer:
    result: Answer = Disjoint()
    for answer in answers:
        if isinstance(answer, Overlap):
            return answer
        if isinstance(answer, Unknown):
            result = answer
    return result
