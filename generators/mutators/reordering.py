"""Shuffles neighbours that do not depend on each other. The order decides the starting pressure."""

from itertools import combinations

import networkx as nx

from ...model import Instruction
from ...model.target import traits_of
from .draft import Draft
from .survey import may_be_boundary

_LONGEST_WINDOW = 48
_READ_BY_ALL = ("$exec", "$mode")
_MEMORY = "memory"


def reorder(draft: Draft) -> None:
    gaps, choices = draft.survey.gaps, draft.choices
    block, start, *_ = choices.pick(gaps)
    open_positions = {gap.position for gap in gaps if gap.block == block}
    window: list[Instruction] = []
    candidates = draft.survey.blocks[block].instructions[start:]
    for position, instruction in enumerate(
        candidates[: choices.between(2, _LONGEST_WINDOW)], start
    ):
        is_free = position + 1 in open_positions and not draft.is_edited(block, position)
        if not is_free or may_be_boundary(instruction):
            break
        window.append(instruction)
    graph = nx.empty_graph(len(window), nx.DiGraph)
    footprints = enumerate(map(_footprint, window))
    for (one, (used, changed)), (other, (other_used, other_changed)) in combinations(footprints, 2):
        if changed & other_used or used & other_changed:
            graph.add_edge(one, other)
    priority = choices.shuffled(range(len(window)))
    for new, old in enumerate(nx.lexicographical_topological_sort(graph, priority.__getitem__)):
        if new != old:
            draft.replace(block, start + new, window[old])


def _footprint(instruction: Instruction) -> tuple[set[str], set[str]]:
    """All that it uses, and what it changes. Registers count whole, so their flags stay true."""
    used, changed = set[str](), set[str]()
    for part in instruction.parts:
        for operand in part.operands:
            if operand.is_virtual or operand.unit in _READ_BY_ALL:
                (changed if operand.is_def else used).add(operand.unit)
            elif operand.unit:
                changed.add("physical registers")
        traits = traits_of(part.opcode)
        if not traits.isdisjoint(("store", "side-effects")) or part.opcode.startswith("INLINEASM"):
            changed.add(_MEMORY)
        elif "load" in traits:
            used.add(_MEMORY)
    return used | changed, changed
