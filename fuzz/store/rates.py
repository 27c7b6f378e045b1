"""Whether a patch makes something significantly more frequent. Both builds get the same cases."""

from collections import Counter
from fractions import Fraction
from math import comb, erfc, sqrt

from msgspec import Struct

from ...properties.comparing import Standing
from .results import Count

_LEVEL_FOR_A_CAUSE, _LEAST_RATIO = 0.0001, 1.5
LEVEL_FOR_ESTIMATES, LEVEL_FOR_REAL_FIGURES = 0.008, 0.001
"""The allocator adds noise, so the estimate shows a mistake of the scheduler sooner."""
_LEAST_NET_SHARE = 0.05
_MOST_EXACT = 2000


def sign_test(more: int, fewer: int) -> float:
    """The chance of a split at least this uneven, in this direction, if both were as likely."""
    total = more + fewer
    if total > _MOST_EXACT:
        return erfc((more - fewer - 1) / sqrt(2 * total)) / 2
    return float(Fraction(sum(comb(total, count) for count in range(fewer + 1)), 2**total))


class Tally(Struct):
    """The cases that hit one cause."""

    both: Count = 0
    new: Count = 0
    old: Count = 0
    """This and `new` are on that build alone."""

    @property
    def has_risen(self) -> bool:
        is_large = self.both + self.new >= _LEAST_RATIO * (self.both + self.old)
        return is_large and sign_test(self.new, self.old) < _LEVEL_FOR_A_CAUSE


class Balance(Struct):
    """The cases whose schedule changed. Any change to a heuristic makes some of them worse."""

    worse: Count = 0
    better: Count = 0
    changed: Count = 0

    def add(self, standings: Counter[Standing]) -> None:
        self.worse += (worse := standings[Standing.WORSE])
        self.better += (better := standings[Standing.BETTER])
        self.changed += worse + better + standings[Standing.ALIKE]

    def is_lost(self, level: float) -> bool:
        is_large = self.worse - self.better >= _LEAST_NET_SHARE * self.changed
        return is_large and sign_test(self.worse, self.better) < level
