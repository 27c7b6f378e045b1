"""Mutations that compute nothing: region boundaries, scheduling hints and debug values."""

from ...model.mir import parse_operand
from .draft import Draft
from .survey import Gap

_BOUNDARIES = ("SCHED_BARRIER 0", "S_SETPRIO 1", "SCHED_BARRIER 0")
_INSTRUCTION_CLASSES = 11


def end_region(draft: Draft, gap: Gap) -> None:
    """With a new block where that needs no live-in registers and no change to a PHI."""
    if not gap.held and not draft.survey.has_phis and draft.choices.percent(50):
        draft.start_block(gap)
    else:
        draft.add(gap, draft.choices.pick(_BOUNDARIES))
    draft.new_edges.append(gap)


def split_region(draft: Draft) -> None:
    """Cuts that lie close together leave tiny regions."""
    gaps, choices = draft.survey.gaps, draft.choices
    index = choices.below(len(gaps))
    for _ in range(choices.between(1, 3)):
        end_region(draft, gaps[index % len(gaps)])
        index += choices.between(1, choices.pick((3, len(gaps))))


def add_hints(draft: Draft) -> None:
    choices = draft.choices
    nearby = draft.survey.gaps[choices.below(len(draft.survey.gaps)) :][:40]
    in_groups = choices.percent(30)
    for _ in range(choices.between(1, 4)):
        mask = 1 << choices.below(_INSTRUCTION_CLASSES)
        if in_groups:
            hint = f"SCHED_GROUP_BARRIER {mask}, {choices.between(1, 4)}, 0"
        else:
            others = choices.below(1 << _INSTRUCTION_CLASSES) if choices.percent(50) else 0
            hint = f"SCHED_BARRIER {mask | others}"
        draft.add(choices.pick(nearby), hint)


def add_debug_values(draft: Draft) -> None:
    survey, choices = draft.survey, draft.choices
    edges = [gap for gap in survey.gaps if gap.is_region_edge] or survey.gaps
    for _ in range(choices.between(1, 6)):
        gap = choices.pick(choices.pick((draft.new_edges or edges, edges, edges, survey.gaps)))
        register = draft.early(survey.values_at(gap) or ["$noreg"])
        line = f"DBG_VALUE {register}, $noreg"
        if survey.debug_values:
            like = choices.pick(survey.debug_values)
            line = like.replace(operands=[parse_operand(register), *like.operands[1:]]).text
        draft.add(gap, line, on_top=choices.percent(50))
