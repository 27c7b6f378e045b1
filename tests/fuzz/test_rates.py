"""The tests by which `run --against` tells a patch's doing from chance."""

import random
from functools import partial
from math import comb

import pytest

from gcnfuzz.fuzz.store.rates import LEVEL_FOR_ESTIMATES, Balance, Tally, sign_test
from gcnfuzz.fuzz.store.state import State


@pytest.mark.parametrize(("more", "fewer"), [(0, 0), (5, 0), (9, 4), (1080, 990), (1500, 1500)])
def test_the_sign_test_is_the_tail_of_the_binomial(more, fewer):
    total = more + fewer
    exact = sum(comb(total, count) for count in range(more, total + 1)) / 2**total
    assert sign_test(more, fewer) == pytest.approx(exact, rel=0.01)


def test_a_cause_has_risen_only_if_it_did_so_significantly_and_by_half():
    assert [Tally(new=count).has_risen for count in (13, 14)] == [False, True]
    assert not Tally(both=1000, new=400).has_risen
    assert Tally(both=1000, new=500).has_risen
    assert not Tally(old=100).has_risen


def test_a_balance_is_lost_only_by_a_significant_and_sizeable_margin():
    lost = partial(Balance.is_lost, level=LEVEL_FOR_ESTIMATES)
    assert [lost(Balance(count, 0, count)) for count in (6, 7)] == [False, True]
    assert not lost(Balance(5400, 5000, 20_000))
    assert not lost(Balance(0, 100, 100))


@pytest.mark.parametrize(
    ("counts", "fails"),
    [((7, 0, 17), True), ((22, 6, 38), True), ((27, 6, 173), True), ((0, 0, 5), False),
     ((23, 9, 1124), False)],
)  # fmt: skip
def test_the_balance_tells_real_mistakes_from_tie_breaks(counts, fails):
    state = State({}, balance=Balance(1, 1, counts[2]), estimated_balance=Balance(*counts))
    assert state.is_worse == fails
    assert not State({}, estimated_balance=Balance(*counts)).is_worse


@pytest.mark.parametrize("hits", [20, 100, 400])
def test_a_harmless_change_raises_a_false_alarm_in_under_one_run_of_a_hundred(hits):
    """At its worst: ten causes and both balances, each of which the change deals out anew."""
    choices, runs = random.Random(hits), 2000

    def split():
        new = choices.getrandbits(hits).bit_count()
        return new, hits - new

    alarms = sum(
        State(
            {}, balance=Balance(*split(), hits), estimated_balance=Balance(*split(), hits)
        ).is_worse
        or any(Tally(0, *split()).has_risen for _ in range(10))
        for _ in range(runs)
    )
    assert alarms < runs / 100
