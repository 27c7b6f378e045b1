"""The tests by which `run --against` tells a patch's doing from chance."""

import random
from math import comb

import pytest

from gcnfuzz.fuzz.store.rates import Balance, Tally, sign_test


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
    assert [Balance(count, 0, count).is_lost for count in (6, 7)] == [False, True]
    assert not Balance(5400, 5000, 20_000).is_lost
    assert not Balance(0, 100, 100).is_lost


@pytest.mark.parametrize("hits", [20, 100, 400])
def test_a_harmless_change_raises_a_false_alarm_in_under_one_run_of_a_hundred(hits):
    """At its worst: twenty causes and the balance, each of which the change deals out anew."""
    choices, runs = random.Random(hits), 2000

    def split():
        new = choices.getrandbits(hits).bit_count()
        return new, hits - new

    alarms = sum(
        Balance(*split(), hits).is_lost or any(Tally(0, *split()).has_risen for _ in range(20))
        for _ in range(runs)
    )
    assert alarms < runs / 100
