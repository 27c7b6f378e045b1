"""Brings a stretch of real code to the edge of an occupancy step, so that the later stages run."""

from ..building.forms import nop
from ..building.registers import ADDRESSABLE_SGPRS, class_name
from .draft import Draft
from .markers import end_region
from .survey import Gap, Pressure

_BANKS = ("vgpr",) * 7 + ("sgpr", "sgpr", "agpr")
_MOST_CHEAP_VALUES = 24


def add_pressure(draft: Draft) -> None:
    """Adds registers that live across the stretch. Some are cheap enough to rematerialize."""
    choices = draft.choices
    bank = choices.pick(_BANKS if draft.cpu.has_agprs else _BANKS[:-1])
    stretch = _draw_stretch(draft, bank)
    start, end = stretch[0], stretch[-1]
    peak = Pressure(*map(max, zip(*(gap.pressure for gap in stretch), strict=True)))
    words = max(1, _shortfall(draft, bank, peak))
    cheap = 0
    if bank != "agpr" and choices.percent(65):
        cheap = min(words, choices.between(1, _MOST_CHEAP_VALUES))
    registers = _define_costly(draft, start, bank, words - cheap)
    registers += _define_cheap(draft, start, bank, cheap)
    # Only a def that is in another region than its use is rematerialized.
    for gap in (start, end):
        if choices.percent(70 if cheap else 25):
            end_region(draft, gap)
    draft.read(end, registers[::-1])


def _draw_stretch(draft: Draft, bank: str) -> list[Gap]:
    """The first gap dominates the last. Most stretches hold the peak of the function."""
    survey, choices = draft.survey, draft.choices
    gaps = survey.gaps
    if choices.percent(30):
        middle = choices.below(len(gaps))
    else:
        loads = [g.pressure.sgprs if bank == "sgpr" else sum(g.pressure[1:]) for g in gaps]
        middle = loads.index(max(loads))
    above = survey.dominators(gaps[middle].block)[: choices.pick((1, 2, len(gaps)))]
    first = _draw_among(draft, [n for n in range(middle, -1, -1) if gaps[n].block in above])
    later = dict.fromkeys(gap.block for gap in gaps[middle:])
    below = [block for block in later if gaps[first].block in survey.dominators(block)]
    reach = set(below[: choices.pick((1, 3, len(below)))])
    last = _draw_among(draft, [n for n in range(middle, len(gaps)) if gaps[n].block in reach])
    return gaps[first : last + 1]


def _draw_among(draft: Draft, indices: list[int]) -> int:
    """Often a region edge, so that whole regions are covered."""
    edges = [index for index in indices if draft.survey.gaps[index].is_region_edge]
    return draft.choices.pick(edges if edges and draft.choices.percent(50) else indices)


def _shortfall(draft: Draft, bank: str, peak: Pressure) -> int:
    """The registers to add to end just under or just over a limit."""
    cpu, choices = draft.cpu, draft.choices
    in_bank = {"sgpr": peak.sgprs, "vgpr": peak.vgprs, "agpr": peak.agprs}[bank]
    room = (ADDRESSABLE_SGPRS if bank == "sgpr" else cpu.arch_vgprs) - in_bank
    if choices.percent(15):
        return room + choices.between(1, choices.pick((8, 24)))
    present = in_bank
    if bank != "sgpr" and cpu.unified_vgprs:
        present = cpu.vector_registers(peak.vgprs, peak.agprs)
    # A step above the function's best occupancy limits nothing.
    best = draft.function.occupancy or cpu.max_waves
    steps = cpu.sgpr_steps if bank == "sgpr" else cpu.vgpr_steps
    distances = [most - present for most, waves in steps if waves <= best]
    reachable = [distance for distance in distances if -6 <= distance <= room]
    return draft.early(reachable or [room]) + choices.between(-3, 7)


def _define_costly(draft: Draft, gap: Gap, bank: str, words: int) -> list[str]:
    if bank == "vgpr" and draft.cpu.has_agprs and draft.choices.percent(10):
        bank = "av"
    registers = []
    while words:
        width = min(1 << words.bit_length() - 1, 16 if bank == "sgpr" else 32)
        register_class = class_name(bank, width, draft.cpu.aligns_vgprs)
        registers.append(draft.new_register())
        draft.add(gap, nop("implicit-def", [f"{registers[-1]}:{register_class}"]))
        words -= width
    return registers


def _define_cheap(draft: Draft, gap: Gap, bank: str, count: int) -> list[str]:
    """The defs and their input, if any, which must be live wherever they are to move."""
    survey, choices = draft.survey, draft.choices
    inputs = []
    if count and bank == "vgpr" and choices.percent(30):
        inputs = [r for r in survey.values_at(gap) if survey.classes[r].name == "vgpr_32"][:1]
    registers = []
    for number in range(count):
        if bank == "sgpr":
            code = f"sgpr_32 = S_MOV_B32 {number}"
        elif inputs and choices.percent(60):
            code = f"vgpr_32 = V_XOR_B32_e32 {number}, {inputs[0]}, implicit $exec"
        else:
            code = f"vgpr_32 = V_MOV_B32_e32 {number}, implicit $exec"
        registers.append(draft.new_register())
        draft.add(gap, f"{registers[-1]}:{code}")
    return inputs + registers
