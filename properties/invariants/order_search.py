"""Encodes "some legal order of this region stays within these limits" for Z3.

Each instruction gets an integer position. A value is live at an instruction if its def is not
later and one of its uses is not earlier, which is LLVM's way to count. The peak of each bank is a
variable of its own, as LLVM adds up peaks that may lie at different instructions.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import z3

from ..dependences import register_dependences
from ..effects import Effects, Role
from ..equivalence.reordering import compare_in_block
from ..memory import Disjoint
from ..pressure import Limits, RegionPressure
from ..schedule import Schedule
from ..solver import new_solver

SEARCH_BUDGET = 1_500_000


class OutOfBudget(Exception):
    pass


class Lifetime(NamedTuple):
    """Words that are born and die together."""

    bank: str
    definition: int | None
    """None if they are live into the region."""
    uses: frozenset[int]
    is_live_out: bool
    replaced_by: int | None
    """An instruction that reads and rewrites them, and so does not hold them twice."""


def search_order(
    code: list[Effects], region: RegionPressure, schedule: Schedule, limits: Limits
) -> list[int] | None:
    """An order within the limits, or None if Z3 proves that there is none."""
    graph = _dependence_graph(code, schedule)
    later = {node: nx.descendants(graph, node) for node in graph}

    def precedes(first: int, second: int) -> str:
        if second in later[first]:
            return "true"
        return "false" if first == second or first in later[second] else f"(< p{first} p{second})"

    lifetimes = _lifetimes(region, schedule)
    banks = sorted({lifetime.bank for lifetime in lifetimes})
    script = [f"(declare-const p{node} Int)" for node in graph]
    script += [f"(declare-const {bank} Int)" for bank in ("sgpr", "vgpr", "agpr", "av", "groups")]
    script += [f"(assert (< p{first} p{second}))" for first, second in graph.edges]
    script.append(f"(assert (distinct {' '.join(f'p{node}' for node in graph)} (- 1)))")
    for node in graph:
        for bank in banks:
            held = [
                f"(ite {_is_live(lifetime, node, precedes)} {words} 0)"
                for lifetime, words in lifetimes.items()
                if lifetime.bank == bank
            ]
            script.append(f"(assert (<= (+ 0 {' '.join(held)}) {bank}))")
    script.append(f"(assert (and (<= sgpr {limits.sgprs}) (<= 0 agpr {limits.each_bank})))")
    script.append(f"(assert (and (<= 0 vgpr) (<= 0 av) (<= (+ vgpr av) {limits.each_bank})))")
    if limits.both_banks is not None:
        script.append("(assert (<= (+ vgpr av) (* 4 groups)))")
        script.append(f"(assert (<= (+ (* 4 groups) agpr) {limits.both_banks}))")
    solver = new_solver(SEARCH_BUDGET)
    solver.from_string("\n".join(script))
    answer = solver.check()
    if answer == z3.unknown:
        raise OutOfBudget
    if answer == z3.unsat:
        return None
    model = solver.model()
    return sorted(
        graph, key=lambda node: int(str(model.eval(z3.Int(f"p{node}", solver.ctx), True)))
    )


def _is_live(lifetime: Lifetime, node: int, precedes: Callable[[int, int], str]) -> str:
    if node == lifetime.definition:
        return "true"
    is_born = "true" if lifetime.definition is None else precedes(lifetime.definition, node)
    is_needed = lifetime.is_live_out or (node in lifetime.uses and node != lifetime.replaced_by)
    needs = ["true"] if is_needed else [precedes(node, use) for use in sorted(lifetime.uses)]
    return f"(and {is_born} (or false {' '.join(needs)}))"


def _dependence_graph(code: list[Effects], schedule: Schedule) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(code)))
    graph.add_edges_from(register_dependences(code))
    ordered = [index for index, effects in enumerate(code) if effects.role is not Role.PURE]
    graph.add_edges_from(
        pair
        for pair in combinations(ordered, 2)
        if not isinstance(compare_in_block(code, *pair, schedule.aliasing), Disjoint)
    )
    return graph


def _lifetimes(region: RegionPressure, schedule: Schedule) -> Counter[Lifetime]:
    """With the number of words in each."""
    classes = schedule.after.classes
    current: dict[tuple[str, int], tuple[int | None, set[int]]] = {
        (unit, word): (None, set())
        for unit, lane_mask in region.live_in.items()
        for word in _words(lane_mask)
    }
    lifetimes: Counter[Lifetime] = Counter()

    def end(key: tuple[str, int], is_live_out: bool, replaced_by: int | None) -> None:
        definition, uses = current.pop(key)
        bank = classes[key[0]].bank.replace("mixed", "vgpr")
        lifetimes[Lifetime(bank, definition, frozenset(uses), is_live_out, replaced_by)] += 1

    for index, steps in enumerate(region.steps):
        for (unit, read, written, _), _, live_after in steps:
            # Writing one half of a word keeps the other.
            kept = {*_words(live_after & ~written)} & {*_words(written)}
            for word in {*_words(read)} | kept:
                if (unit, word) in current:
                    current[unit, word][1].add(index)
            for word in _words(written):
                if (unit, word) in current:
                    end((unit, word), False, index)
                current[unit, word] = index, set()
    for unit, word in list(current):
        end((unit, word), bool(region.live_out.get(unit, 0) >> 2 * word & 3), None)
    return lifetimes


def _words(lane_mask: int) -> Iterator[int]:
    return (word for word in range((lane_mask.bit_length() + 1) // 2) if lane_mask >> 2 * word & 3)
