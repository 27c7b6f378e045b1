"""LLVM's block frequencies, with its rounding: stages divide and compare them as integers.

A unit of mass flows from each loop header through the loop, innermost loops first. What does not
come back to the header gives the trip count, and the loop then acts as one block in its parent.

Follows `BlockFrequencyInfoImpl.cpp`.
"""

import re
from collections import Counter
from fractions import Fraction

import networkx as nx

from ...mir import Function
from ..errors import NotModelled
from .control_flow import dominator_parents, flow_graph
from .program import Program

_CERTAIN = 1 << 31
_FULL_MASS = (1 << 64) - 1
_ENDLESS_TRIPS = 4096
_HOTTEST = 1 << 54
_WEIGHTED_SUCCESSOR = re.compile(r"%bb\.(\d+)[^,(]*(?:\((\w+)\))?")


def block_frequencies(program: Program) -> list[int]:
    graph = flow_graph(program)
    order = list(nx.dfs_postorder_nodes(graph, 0))[::-1]
    rank = {block: index for index, block in enumerate(order)}
    loops = _natural_loops(graph, rank)
    outflow = {block: _branch_weights(program.function, block) for block in order}
    nested: list[tuple[int | None, dict[int, int], Fraction]] = []
    enclosed: set[int] = set()
    for header, body in [*sorted(loops.items(), key=lambda loop: len(loop[1])), (None, set(order))]:
        members = [block for block in order if block in body and block not in enclosed]
        masses = dict.fromkeys(members, 0) | {members[0]: _FULL_MASS}
        exits: Counter[int] = Counter()
        returning = 0
        for block in members:
            for target, mass in _distribute(masses[block], outflow[block], rank):
                if target == header:
                    returning += mass
                elif target in body:
                    masses[target] += mass
                else:
                    exits[target] += mass
        leaving = _FULL_MASS - returning
        trips = _rounded(1 / _share(leaving)) if leaving else Fraction(_ENDLESS_TRIPS)
        nested.append((header, masses, trips))
        if header is not None:
            outflow[header] = exits
            enclosed |= body - {header}
    frequencies: dict[int, Fraction] = {}
    for header, masses, trips in reversed(nested):
        scale = trips if header is None else _rounded(trips * frequencies[header])
        frequencies |= {block: _rounded(scale * _share(mass)) for block, mass in masses.items()}
    factor = _rounded(_HOTTEST / max(frequencies.values()))
    return [
        max(1, int(_rounded(frequencies[block] * factor))) if block in frequencies else 0
        for block in range(len(program.blocks))
    ]


def _natural_loops(graph: nx.DiGraph, rank: dict[int, int]) -> dict[int, set[int]]:
    dominated = nx.DiGraph((parent, block) for block, parent in dominator_parents(graph).items())
    loops: dict[int, set[int]] = {}
    for latch, header in graph.edges:
        if rank[header] <= rank[latch]:
            body = loops.setdefault(header, {header})
            if latch != header:
                if not nx.has_path(dominated, header, latch):
                    raise NotModelled("block frequencies in a loop with several entries")
                body |= {latch} | nx.ancestors(nx.restricted_view(graph, [header], []), latch)
    return loops


def _branch_weights(function: Function, block: int) -> Counter[int]:
    written = _WEIGHTED_SUCCESSOR.findall(function.blocks[block].successors or "")
    edges = [(int(target), int(weight or "0", 0)) for target, weight in written]
    if not any(weight for _, weight in edges):
        edges = [(target, 1) for target in function.successors[block]]
    total = sum(weight for _, weight in edges)
    weights: Counter[int] = Counter()
    for target, weight in edges:
        weights[target] += _probability(weight, total)
    return weights


def _probability(part: int, whole: int) -> int:
    return (part * _CERTAIN + whole // 2) // whole


def _distribute(mass: int, weights: Counter[int], rank: dict[int, int]) -> list[tuple[int, int]]:
    """Each share is taken from what is left, so that rounding loses nothing."""
    amounts = {target: max(1, weights[target]) for target in sorted(weights, key=rank.__getitem__)}
    if (bits := sum(amounts.values()).bit_length()) > 32:
        shift = bits - 31
        amounts = {t: max(1, amount + (1 << shift - 1) >> shift) for t, amount in amounts.items()}
    remaining = sum(amounts.values())
    shares = []
    for target, amount in amounts.items():
        share = mass * _probability(amount, remaining) // _CERTAIN
        shares.append((target, share))
        mass, remaining = mass - share, remaining - amount
    return shares


def _share(mass: int) -> Fraction:
    return Fraction(mass + 1, _FULL_MASS + 1)


def _rounded(number: Fraction) -> Fraction:
    """To 64 significant bits."""
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    exponent += number >= Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - 64)
    return int(number / unit + Fraction(1, 2)) * unit
