"""Lemmas about the arithmetic of the named policies. Most refute a claim that a patch relies on."""

from ...model.scheduler.policies import excess_counts, proximity_order, weighted_rewrite
from ...model.scheduler.policies.excess_counts import Need
from ...model.scheduler.policies.proximity_order import Contender, Proximity
from ...model.scheduler.policies.weighted_rewrite import Cost
from ...model.scheduler.stages.rewrite_costs import Copy, Estimate, RegionChange
from .executor import merged
from .inputs import MOST_FREQUENCY, any_copy, any_count, any_frequency, widest_budgets
from .lemma import CPUS, Given, Outcome, lemma

_WITH_AGPRS = ("gfx908", "gfx90a", "gfx942", "gfx950")
_WITH_A_UNIFIED_FILE = _WITH_AGPRS[1:]
_MOST_READERS = 1024


def _need_at_the_minimum(given: Given) -> Need:
    """Of a region whose bit is set, and rightly."""
    cpu, sgprs, vgprs = given.cpu, any_count(given, "sgprs"), any_count(given, "vgprs")
    need = excess_counts.need_of(cpu, sgprs, vgprs, cpu.occupancy(sgprs, vgprs))
    given.show(need=need)
    return need


def _does_not_wrap(given: Given) -> bool:
    for_a_wave = _need_at_the_minimum(given).for_a_wave
    return for_a_wave is None or for_a_wave <= any_count(given, "vgprs")


@lemma(Outcome.REFUTED, CPUS)
def draft_need_never_wraps(given: Given) -> bool:
    """118722: a region is never asked to save more VGPRs than it has."""
    return _does_not_wrap(given)


@lemma(Outcome.PROVED, (*_WITH_AGPRS, "gfx1250"))
def draft_need_never_wraps_on_compute_cpus(given: Given) -> bool:
    """118722: where one wave can address the whole register file, a region is never asked to save
    more VGPRs than it has."""
    return _does_not_wrap(given)


@lemma(Outcome.REFUTED, CPUS)
def draft_work_is_never_empty(given: Given) -> bool:
    """118722: a region that counts as work has something to save, whatever the function's minimum
    occupancy."""
    minimum = given.integer("minimum_occupancy", 1, given.cpu.max_waves)
    sgprs, vgprs = any_count(given, "sgprs"), any_count(given, "vgprs")
    need = excess_counts.need_of(given.cpu, sgprs, vgprs, minimum)
    given.show(need=need)
    return not (need.is_work and need.is_met)


@lemma(Outcome.PROVED, CPUS)
def draft_work_at_the_minimum_is_never_empty(given: Given) -> bool:
    """118722: a region at the minimum occupancy that counts as work has something to save. The
    draft looks at no others."""
    need = _need_at_the_minimum(given)
    return not (need.is_work and need.is_met)


@lemma(Outcome.PROVED, CPUS)
def draft_need_gains_a_wave(given: Given) -> bool:
    """118722: a region at the minimum occupancy that saves both of its counts neither spills nor
    stays at that occupancy, unless SGPRs hold it there."""
    cpu, sgprs, vgprs = given.cpu, any_count(given, "sgprs"), any_count(given, "vgprs")
    need, saved = _need_at_the_minimum(given), any_count(given, "saved")
    given.assume(need.for_a_wave is not None and need.after_saving(saved).is_met)
    gains = cpu.occupancy(sgprs, vgprs - saved) > cpu.occupancy(sgprs, vgprs)
    return gains and vgprs - saved <= cpu.capacity.addressable_vgprs


def _readers(given: Given, name: str) -> int:
    return given.integer(f"{name}.readers_left", 1, _MOST_READERS)


def _contender(given: Given, name: str, is_access: bool) -> Contender:
    freed, nearest = any_count(given, f"{name}.freed"), _readers(given, name)
    return Contender(is_access, any_count(given, f"{name}.depth"), Proximity(freed, nearest))


def _prefers(new: Contender, best: Contender) -> int:
    return merged(proximity_order.preference)(new, best)


@lemma(Outcome.REFUTED)
def proximity_ignores_register_numbers(given: Given) -> bool:
    """225334: a node's proximity does not depend on which of its two inputs the hash table lists
    first."""
    counts = [_readers(given, "a"), _readers(given, "b")]
    one, other = proximity_order.proximity(counts), proximity_order.proximity(counts[::-1])
    given.show(a_first=one, b_first=other)
    return one == other


@lemma(Outcome.REFUTED)
def proximity_is_antisymmetric(given: Given) -> bool:
    """225334: of two nodes, each is never better than the other."""
    a, b = (_contender(given, name, given.flag(f"{name}.is_access")) for name in "ab")
    return not (_prefers(a, b) > 0 and _prefers(b, a) > 0)


@lemma(Outcome.PROVED)
def proximity_orders_nodes_of_one_kind(given: Given) -> bool:
    """225334: among memory accesses, and among other nodes, the comparison is antisymmetric and
    transitive, and so is a tie."""
    a, b, c = (_contender(given, name, given.flag("are_accesses")) for name in "abc")
    if _prefers(a, b) != -_prefers(b, a):
        return False
    return _prefers(a, c) >= 0 if _prefers(a, b) >= 0 and _prefers(b, c) >= 0 else True


@lemma(Outcome.PROVED)
def proximity_is_always_on_under_a_small_limit(given: Given) -> bool:
    """225334: with an excess limit of 32 or less, auto mode is on at any pressure. The patch's own
    test has a limit of 5."""
    return proximity_order.is_near_limit(any_count(given, "vgprs"), given.integer("limit", 0, 32))


def _region(given: Given, frequency: int) -> RegionChange:
    spills = any_count(given, "spills_before", 1), any_count(given, "spills_after")
    return RegionChange(*spills, frequency, given.integer("agprs", 0, given.cpu.arch_vgprs))


def _cost(given: Given, region: RegionChange, copies: list[Copy], entry_frequency: int) -> Cost:
    estimate = Estimate([region], copies, entry_frequency)
    return merged(weighted_rewrite.weighted_cost)(estimate, widest_budgets(given).agpr_share)


@lemma(Outcome.REFUTED, _WITH_A_UNIFIED_FILE)
def agpr_credit_is_a_cap(given: Given) -> bool:
    """225372: one more AGPR never earns less credit."""
    budget = widest_budgets(given).agpr_share
    agprs = given.integer("agprs", 0, budget - 1)
    credit, with_one_more = (weighted_rewrite.agpr_credit(n, budget) for n in (agprs, agprs + 1))
    given.show(credit=credit, with_one_more=with_one_more)
    return with_one_more <= credit


@lemma(Outcome.REFUTED, _WITH_A_UNIFIED_FILE)
def weighted_rewrite_saves_something(given: Given) -> bool:
    """225372: in straight-line code, a rewrite that adds a copy is accepted only if it saves a
    spill."""
    region = _region(given, 1)
    cost = _cost(given, region, [any_copy(given, "copy", 1)], 1)
    given.show(cost=cost)
    return cost.total > 0 or region.spills_after < region.spills_before


@lemma(Outcome.PROVED, _WITH_A_UNIFIED_FILE)
def agpr_credit_ignores_frequency(given: Given) -> bool:
    """225372: a region that gains no spills earns the same credit however rarely it runs."""
    entry = any_frequency(given, "entry")
    region, at_entry = _region(given, any_frequency(given, "region")), _region(given, entry)
    given.assume(region.spills_after <= region.spills_before)
    return _cost(given, region, [], entry).credit == _cost(given, at_entry, [], entry).credit


@lemma(Outcome.REFUTED, _WITH_A_UNIFIED_FILE)
def weighted_added_spills_are_rejected(given: Given) -> bool:
    """225372: a rewrite is rejected if it adds spills to the only region that spills."""
    region = _region(given, any_frequency(given, "region"))
    given.assume(region.spills_after > region.spills_before)
    cost = _cost(given, region, [], any_frequency(given, "entry"))
    given.show(cost=cost)
    return cost.total > 0


@lemma(Outcome.REFUTED, _WITH_A_UNIFIED_FILE)
def weighted_copies_are_never_free(given: Given) -> bool:
    """225372: a copy costs something if its block runs 99% as often as the entry."""
    region = _region(given, 100)
    given.assume(region.spills_after < region.spills_before)
    cost = _cost(given, region, [any_copy(given, "copy", 99)], 100)
    given.show(cost=cost)
    return cost.copies > 0


@lemma(Outcome.REFUTED, _WITH_A_UNIFIED_FILE)
def weighted_copy_total_never_wraps(given: Given) -> bool:
    """225372: a rewrite that saves one spill at the entry is rejected if it adds a copy to a block
    that runs at least a thousand times as often."""
    copy = Copy(1, given.integer("copy_frequency", 1000, MOST_FREQUENCY))
    cost = _cost(given, RegionChange(1, 0, 1, 0), [copy], 1)
    given.show(cost=cost)
    return cost.total > 0


LEMMAS = (
    draft_need_never_wraps,
    draft_need_never_wraps_on_compute_cpus,
    draft_work_is_never_empty,
    draft_work_at_the_minimum_is_never_empty,
    draft_need_gains_a_wave,
    proximity_ignores_register_numbers,
    proximity_is_antisymmetric,
    proximity_orders_nodes_of_one_kind,
    proximity_is_always_on_under_a_small_limit,
    agpr_credit_is_a_cap,
    weighted_rewrite_saves_something,
    agpr_credit_ignores_frequency,
    weighted_added_spills_are_rejected,
    weighted_copies_are_never_free,
    weighted_copy_total_never_wraps,
)
