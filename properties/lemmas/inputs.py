"""The model's records, filled with a lemma's inputs."""

from ...model.scheduler.registers.budgets import Budgets, split_vector_file
from ...model.scheduler.registers.pressure import RegisterPressure
from ...model.scheduler.stages.rewrite_costs import Copy
from .lemma import Given

MOST_REGISTERS = 4096
MOST_FREQUENCY = 1 << 54
"""What LLVM scales the hottest block of a function to."""
_DEAREST_COPY = 32


def any_count(given: Given, name: str, least: int = 0) -> int:
    return given.integer(name, least, MOST_REGISTERS)


def any_frequency(given: Given, name: str) -> int:
    return given.integer(f"{name}_frequency", 1, MOST_FREQUENCY)


def any_copy(given: Given, name: str, frequency: int | None = None) -> Copy:
    cost = given.integer(f"{name}_cost", 1, _DEAREST_COPY)
    return Copy(cost, any_frequency(given, name) if frequency is None else frequency)


def any_pressure(given: Given, name: str, has_tuples: bool = False) -> RegisterPressure:
    """Only the comparison of two pressures reads the widths of tuples."""
    fields = [f for f in RegisterPressure._fields if has_tuples or not f.endswith("_tuples")]
    return RegisterPressure(**{f: any_count(given, f"{name}.{f}") for f in fields})


def any_budgets(given: Given) -> Budgets:
    """More than attributes can produce: each field varies by itself, within the CPU's files."""
    cpu = given.cpu
    sgprs, vgprs = cpu.sgpr_budgets[0], cpu.vgpr_budgets[0]
    most = {
        "least_waves": cpu.max_waves,
        "most_waves": cpu.max_waves,
        "workgroup_waves": cpu.max_waves,
        "sgprs": sgprs,
        "vgprs": vgprs,
        "allocatable_sgprs": sgprs + 2,  # VCC is allocatable too.
        "allocatable_vgprs": cpu.arch_vgprs,
        "arch_vgpr_share": cpu.arch_vgprs,
        "cautious_sgprs": sgprs,
    }
    fields = {name: given.integer(f"budgets.{name}", 1, most[name]) for name in most}
    return Budgets(cpu, agpr_share=given.integer("budgets.agpr_share", 0, cpu.arch_vgprs), **fields)


def widest_budgets(given: Given) -> Budgets:
    """For a refutation, which should not rest on budgets that no function has."""
    cpu = given.cpu
    sgprs, vgprs = cpu.sgpr_budgets[0], cpu.vgpr_budgets[0]
    arch_vgprs, agprs = split_vector_file(cpu, vgprs, None)
    return Budgets(
        cpu,
        least_waves=1,
        most_waves=cpu.max_waves,
        workgroup_waves=cpu.max_waves,
        sgprs=sgprs,
        vgprs=vgprs,
        allocatable_sgprs=sgprs,
        allocatable_vgprs=arch_vgprs,
        arch_vgpr_share=arch_vgprs,
        agpr_share=agprs,
        cautious_sgprs=sgprs,
    )


def assume_no_higher(given: Given, lower: RegisterPressure, higher: RegisterPressure) -> None:
    for ours, theirs in zip(lower, higher, strict=True):
        given.assume(ours <= theirs)
