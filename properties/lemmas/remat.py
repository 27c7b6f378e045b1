"""Lemmas about the score by which rematerialization ranks its candidates."""

import operator

from ...model.scheduler.stages import remat_scores
from ...model.scheduler.stages.remat_scores import Relief, Score
from .executor import merged
from .inputs import MOST_FREQUENCY, any_count
from .lemma import Given, Outcome, lemma

_WIDEST_REGISTER = 32
_ranks_below = merged(operator.lt)


def _position(given: Given, name: str) -> int:
    return any_count(given, f"{name}.position")


def _score(given: Given, name: str, position: int, regions: int = 3) -> Score:
    """Of a candidate that helps at least one region, as all do that are ranked."""
    reliefs = [
        Relief(
            given.integer(f"{name}.saves{region}", 0 if region else 1, _WIDEST_REGISTER),
            given.flag(f"{name}.is_certain{region}"),
            given.integer(f"{name}.frequency{region}", 0, MOST_FREQUENCY),
        )
        for region in range(regions)
    ]
    gain = given.integer(f"{name}.frequency_gain", -MOST_FREQUENCY, MOST_FREQUENCY)
    return merged(remat_scores.score)(reliefs, gain, position, given.flag("reduces_spills"))


@lemma(Outcome.PROVED)
def score_is_strict_weak_order(given: Given) -> bool:
    """No candidate ranks below itself, ranking below is transitive, and so is a tie: a sort by
    score is well defined. Each candidate helps up to three regions."""
    a, b, c = (_score(given, name, _position(given, name)) for name in "abc")

    def ties(one: Score, other: Score) -> bool:
        return not (_ranks_below(one, other) or _ranks_below(other, one))

    if _ranks_below(a, a):
        return False
    if _ranks_below(a, b) and _ranks_below(b, c):
        return _ranks_below(a, c)
    return ties(a, c) if ties(a, b) and ties(b, c) else True


@lemma(Outcome.PROVED)
def score_leaves_no_tie(given: Given) -> bool:
    """Candidates at different places in the scan never tie, so the result does not depend on
    whether the sort is stable."""
    first, second = _position(given, "a"), _position(given, "b")
    given.assume(first != second)
    a, b = _score(given, "a", first), _score(given, "b", second)
    return _ranks_below(a, b) or _ranks_below(b, a)


@lemma(Outcome.REFUTED)
def score_ignores_register_numbers(given: Given) -> bool:
    """The better of two candidates stays the better when they swap places in the scan, as they
    do when their registers swap numbers."""
    a, b = _score(given, "a", 0, regions=1), _score(given, "b", 1, regions=1)
    given.assume((a.frequency_gain >= 0) & (b.frequency_gain >= 0))
    later_a, earlier_b = _score(given, "a", 1, regions=1), _score(given, "b", 0, regions=1)
    a_wins, later_a_wins = _ranks_below(b, a), _ranks_below(earlier_b, later_a)
    given.show(a_wins=a_wins, a_wins_after_the_swap=later_a_wins)
    return a_wins == later_a_wins


@lemma(Outcome.PROVED)
def frequency_gain_beats_any_impact(given: Given) -> bool:
    """Where the regions are equally hot, as they always count when the aim is occupancy, the
    candidate with the greater gain in frequency wins, whatever the two impacts."""
    a, b = (_score(given, name, _position(given, name)) for name in "ab")
    given.assume(a.hottest_region == b.hottest_region)
    given.assume(a.frequency_gain > b.frequency_gain)
    return _ranks_below(b, a)


@lemma(Outcome.REFUTED)
def score_weighs_impact_against_frequency(given: Given) -> bool:
    """Where the regions are equally hot, a candidate with 32 times the impact of another wins if
    its gain in frequency is within a millionth of the other's."""
    a, b = _score(given, "a", 0, regions=1), _score(given, "b", 1, regions=1)
    given.assume(a.hottest_region == b.hottest_region)
    given.assume(a.impact >= 32 * b.impact)
    given.assume(1_000_000 * abs(a.frequency_gain - b.frequency_gain) <= b.frequency_gain)
    given.show(a=a, b=b)
    return _ranks_below(b, a)


LEMMAS = (
    score_is_strict_weak_order,
    score_leaves_no_tie,
    score_ignores_register_numbers,
    frequency_gain_beats_any_impact,
    score_weighs_impact_against_frequency,
)
