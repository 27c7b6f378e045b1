"""The one source of every decision that the generator makes."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices(ABC):
    """Smaller answers give simpler cases, so that a source which shrinks them shrinks the case."""

    @abstractmethod
    def below(self, limit: int) -> int:
        """A number from 0 up to but not including the limit."""

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def percent(self, chance: int) -> bool:
        return self.below(100) >= 100 - chance

    def shuffled(self, items: Sequence[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in items]


class RandomChoices(Choices):
    """Python promises the same `random()` sequence for a seed in every version."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)


class ByteChoices(Choices):
    """For a fuzzer that mutates bytes. Past their end, every answer is zero."""

    def __init__(self, data: bytes) -> None:
        self._bytes = iter(data)

    def below(self, limit: int) -> int:
        number, span = 0, 1
        while span < limit:
            number, span = number << 8 | next(self._bytes, 0), span << 8
        return number * limit // span
