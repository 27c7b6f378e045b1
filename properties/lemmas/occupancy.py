"""Lemmas about occupancy, budgets and pressure targets."""

from ...model.scheduler.registers import targets
from ...model.scheduler.registers.pressure import RegisterPressure
from ...model.scheduler.registers.targets import PressureTarget
from .executor import merged
from .inputs import any_budgets, any_count, any_pressure, assume_no_higher, widest_budgets
from .lemma import CPUS, Given, Outcome, lemma


@lemma(Outcome.PROVED, CPUS)
def occupancy_is_monotone(given: Given) -> bool:
    """More live registers, of any kind, never allow more waves."""
    lower, higher = any_pressure(given, "lower"), any_pressure(given, "higher")
    assume_no_higher(given, lower, higher)
    return lower.occupancy(given.cpu) >= higher.occupancy(given.cpu)


@lemma(Outcome.PROVED, CPUS)
def occupancy_inverts_budgets(given: Given) -> bool:
    """A pressure that a single wave can address allows a number of waves exactly if it fits the
    SGPR and VGPR budgets for that number."""
    cpu, pressure = given.cpu, any_pressure(given, "pressure")
    waves = given.integer("waves", 1, cpu.max_waves)

    def fits(waves: int) -> bool:
        sgprs, vgprs = cpu.sgpr_budgets[waves - 1], cpu.vgpr_budgets[waves - 1]
        return (pressure.sgprs <= sgprs) & (pressure.vector_registers(cpu) <= vgprs)

    given.assume(fits(1))
    return fits(waves) == (pressure.occupancy(cpu) >= waves)


@lemma(Outcome.PROVED, CPUS)
def met_target_gives_occupancy(given: Given) -> bool:
    """A pressure that meets the target for a number of waves allows at least that many."""
    cpu, pressure = given.cpu, any_pressure(given, "pressure")
    waves = given.integer("waves", 1, cpu.max_waves)
    given.assume(merged(PressureTarget.for_occupancy)(cpu, waves).is_met(pressure))
    return pressure.occupancy(cpu) >= waves


@lemma(Outcome.PROVED, CPUS)
def missed_target_has_excess(given: Given) -> bool:
    """A pressure misses a target exactly if some count is in excess. So the test that ends
    rematerialization agrees with the counts by which candidates are scored."""
    target = PressureTarget.without_spills(any_budgets(given))
    pressure = any_pressure(given, "pressure")
    return target.is_met(pressure) == (sum(target.excess(pressure)) == 0)


@lemma(Outcome.PROVED, CPUS)
def lower_pressure_is_asymmetric(given: Given) -> bool:
    """Of two pressures, at most one counts as lower than the other (GCNRegPressure::less)."""
    budgets, is_lower = any_budgets(given), merged(targets.is_lower)
    a, b = (any_pressure(given, name, has_tuples=True) for name in "ab")
    return not (is_lower(a, b, budgets) and is_lower(b, a, budgets))


def _singles_and_pairs(given: Given, name: str) -> RegisterPressure:
    fields = ("sgprs", "vgprs", "sgpr_tuples", "vgpr_tuples")
    pressure = RegisterPressure(**{f: any_count(given, f"{name}.{f}") for f in fields})
    given.assume((pressure.sgpr_tuples <= pressure.sgprs) & (pressure.sgpr_tuples % 2 == 0))
    given.assume((pressure.vgpr_tuples <= pressure.vgprs) & (pressure.vgpr_tuples % 2 == 0))
    return pressure


@lemma(Outcome.REFUTED, CPUS)
def lower_pressure_has_no_cycle(given: Given) -> bool:
    """No three pressures are each lower than the next, in a circle (GCNRegPressure::less). They
    hold SGPRs and VGPRs, single or in pairs, and none of them spills."""
    budgets, is_lower = widest_budgets(given), merged(targets.is_lower)
    a, b, c = (_singles_and_pairs(given, name) for name in "abc")
    for pressure in (a, b, c):
        given.assume(PressureTarget.without_spills(budgets).is_met(pressure))
    given.show(waves=[pressure.occupancy(given.cpu) for pressure in (a, b, c)])
    return not (is_lower(a, b, budgets) and is_lower(b, c, budgets) and is_lower(c, a, budgets))


LEMMAS = (
    occupancy_is_monotone,
    occupancy_inverts_budgets,
    met_target_gives_occupancy,
    missed_target_has_excess,
    lower_pressure_is_asymmetric,
    lower_pressure_has_no_cycle,
)
