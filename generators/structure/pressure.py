"""Brings the pressure of a stretch of code to just under or just over an occupancy step."""

from dataclasses import dataclass

from ..building.builder import Builder, Lines, Role, Value
from ..building.frames import reserved_sgprs
from ..building.operands import any_value, source
from ..building.registers import ADDRESSABLE_SGPRS
from ..building.vocabulary import Family
from ..operations import accesses, tabled
from ..options import Feature

_WIDTHS = {"sgpr": (16, 8, 4, 2, 1)} | dict.fromkeys(
    ("vgpr", "agpr", "av"), (32, 16, 8, 4, 3, 2, 1)
)


@dataclass(frozen=True, slots=True)
class Mark:
    gap: Lines
    position: int


def mark(b: Builder) -> Mark:
    return Mark(b.gap(), b.position)


def aim(b: Builder, start: Mark, end: Mark) -> None:
    """Adds registers that live from one mark to the other. Call it when all other code exists."""
    if Feature.VGPR_PRESSURE in b.features:
        present = b.peak_pressure(False, start.position, end.position)
        missing = _vector_target(b, present) - present
        if b.cpu.has_agprs and not b.options.spills and missing > 8 and b.choices.percent(40):
            share = 4 * b.choices.between(1, missing // 8)
            _add_ballast(b, b.choices.pick(("agpr", "av")), share, start, end)
            missing -= share * b.cpu.unified_vgprs
        _add_ballast(b, "vgpr", missing, start, end)
    if Feature.SGPR_PRESSURE in b.features:
        steps = [most for most, _ in b.cpu.sgpr_steps if most < ADDRESSABLE_SGPRS]
        # The scheduler has two limits: the function's budget, and what is allocatable of it.
        steps += [ADDRESSABLE_SGPRS - reserved_sgprs(b.cpu), ADDRESSABLE_SGPRS]
        target = b.choices.pick(steps) + b.choices.between(-3, 6)
        present = b.peak_pressure(True, start.position, end.position)
        _add_ballast(b, "sgpr", target - present, start, end)


def _vector_target(b: Builder, present: int) -> int:
    limit = b.cpu.arch_vgprs
    if b.options.spills:
        return limit + b.choices.between(6, b.choices.pick((16, 24, 48)))
    steps = [most for most, _ in b.cpu.vgpr_steps if present - 6 <= most <= limit] or [limit]
    step = steps[min(b.choices.below(len(steps)), b.choices.below(len(steps)))]
    return step + b.choices.between(-3, 7)


def _add_ballast(b: Builder, bank: str, words: int, start: Mark, end: Mark) -> None:
    registers: list[Value] = []
    for width in _WIDTHS[bank]:
        while words >= width:
            registers.append(b.ballast(bank, width))
            words -= width
    while registers:
        count = b.choices.between(1, 8)
        group, registers = registers[:count], registers[count:]
        if b.sometimes_unrealistically(Feature.UNDEFINED_READS, 20):
            b.crowd(group, Role.UNDEFINED, gap=start.gap)
        else:
            b.crowd(group, Role.DEF, gap=start.gap)
        b.crowd(group, Role.USE, gap=end.gap)


def rematerializable(b: Builder) -> tuple[Value, Value]:
    """A cheap def that nothing has read, and the input that must still be live at its use."""
    form = b.choices.below(8)
    is_scalar = Feature.SGPR_PRESSURE in b.features and b.choices.percent(60)
    if is_scalar and form < 3:
        words = b.choices.pick((1, 4, 8, 16))
        code = accesses.scalar_load_code(b, words, is_constant=b.choices.percent(75))
        return b.define("sgpr", words, code, is_private=True), b.argument("base")
    if form < 5 or is_scalar:
        number = b.choices.below(100)
        code = f"S_MOV_B32 {number}" if is_scalar else f"V_MOV_B32_e32 {number}, implicit $exec"
        value = b.define("sgpr" if is_scalar else "vgpr", 1, code, is_private=True)
        return value, value
    if form == 5 and Feature.SUBREGISTERS in b.features:
        value = b.define("vgpr", 2, f"V_MOV_B64_PSEUDO {b.choices.below(64)}, implicit $exec", True)
        return value, value
    operand = any_value(b)
    if b.sometimes(Feature.ANY_OPCODE, 50):
        drawn = b.choices.pick(b.vocabulary[Family.VECTOR])
        return tabled.apply(b, drawn, operand, operand, is_private=True), operand
    opcode, state = b.choices.pick(
        (("V_NOT_B32_e32", ""), ("nofpexcept V_CVT_I32_F32_e32", "implicit $mode, "))
    )
    code = f"{opcode} {source(b, operand)}, {state}implicit $exec"
    return b.define("vgpr", 1, code, is_private=True), operand
