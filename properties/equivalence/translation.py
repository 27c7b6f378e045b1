"""Rewrites a term of one segment into the terms of a predecessor."""

from collections.abc import Callable

from ..verdicts import Finding, Undecided
from .pair import Pair
from .terms import Kind, Lanes, Node, Reading, Term

CrossEvents = Callable[[int, Node, bool, int], Finding | Undecided | None]
"""What speaks against a load of a segment and side changing places with some of its events."""


class UndecidedMerge(Exception):
    """The lanes must first be split by this guard."""

    def __init__(self, guard: Term) -> None:
        self.guard = guard


class Translation:
    def __init__(self, pair: Pair, cross_events: CrossEvents) -> None:
        self._pair = pair
        self._terms = pair.terms
        self._cross_events = cross_events
        self._done: dict[tuple[int, int, Lanes], dict[tuple[Term, bool, bool], Term]] = {}
        self.obstacles: dict[Term, Finding | Undecided] = {}
        """For each load that cannot move to the start of its segment, why."""

    def to_predecessor(
        self, root: Term, is_before: bool, segment: int, predecessor: int, lanes: Lanes
    ) -> Term:
        terms = self._terms
        if (node := terms.nodes[root]).kind is Kind.ENTRY:
            return self._pair.sides[node.label[0]].final_value(predecessor, node.label[2])
        done = self._done.setdefault((segment, predecessor, lanes), {})
        pending = [(root, True, is_before)]
        while pending:
            term, is_own, _ = task = pending[-1]
            if task in done:
                pending.pop()
                continue
            node = terms.nodes[terms.seen_by(term, lanes) if is_own else term]
            if is_own and node.kind is Kind.MERGE:
                raise UndecidedMerge(node.guard)
            sources = [
                (source, is_own and reading is Reading.OWN, is_before)
                for source, reading in zip(node.inputs, node.readings, strict=False)
            ]
            if node.guard:
                sources.append((node.guard, False, True))
            if missing := [source for source in sources if source not in done]:
                pending += missing
            else:
                inputs = [done[source] for source in sources]
                done[task] = self._rebuild(node, inputs, is_before, segment, predecessor)
        return done[root, True, is_before]

    def _rebuild(
        self, node: Node, inputs: list[Term], is_before: bool, segment: int, predecessor: int
    ) -> Term:
        if node.kind is Kind.ENTRY:
            return self._pair.sides[node.label[0]].final_value(predecessor, node.label[2])
        terms, original = self._terms, self._terms.add(node)
        obstacle = node.load and self._cross_events(segment, node, is_before, node.load.earlier)
        if obstacle or node.kind is Kind.RESULT:
            # Wrapped, or a loop would confuse it with the value of the previous iteration.
            later = terms.add(Node(Kind.LATER, None, (original,)))
            if obstacle:
                self.obstacles[later] = obstacle
            return later
        if not inputs:
            return original
        guard = inputs.pop() if node.guard else 0
        load = node.load and node.load._replace(
            earlier=self._pair.sides[True][predecessor].memory_events
        )
        rebuilt = terms.add(
            Node(node.kind, node.label, (*inputs,), node.readings, guard, load, node.mi_flags)
        )
        if original in terms.origins:
            terms.origins.setdefault(rebuilt, terms.origins[original])
        if original in terms.accesses:
            terms.accesses.setdefault(rebuilt, terms.accesses[original])
        return rebuilt
