"""Follows one lane of the wave, by its bits in $exec and other masks, back through the blocks.

A set of lanes is a conjunction of mask bits. Z3 turns it into conjunctions of the bits that the
registers held on entry to the segment, and those become conjunctions at the end of a predecessor.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .pair import Pair
from .terms import Kind, Lanes, Literal, Term

Gate = tuple[Any, ...]
"""A constant, a free bit, a truth table of two earlier gates, or a choice between two."""

_MOST_CASES = 256


class TooManyCases(Exception):
    pass


class Lane:
    def __init__(self, number: int, pair: Pair) -> None:
        self.number = number
        self.constants: set[int] = set()
        """The constant masks met so far. Lanes with the same bits in all of them are alike."""
        self._segments = pair.segments
        self._sides = pair.sides
        self._terms = pair.terms
        self._at_entry: dict[Lanes, list[Lanes]] = {}
        self._reaches: dict[tuple[int, Lanes], bool] = {}

    def can_be(self, segment: int, lanes: Lanes) -> bool:
        """Whether some path from the function's entry gives this lane these bits."""
        start = segment, lanes
        if start not in self._reaches:
            path, seen = [(start, self._steps_back(*start))], {start}
            while path and not self._is_possible_at_start(*path[-1][0]):
                step = next((step for step in path[-1][1] if step not in seen), None)
                if step is None:
                    path.pop()
                elif self._reaches.get(step, True):
                    seen.add(step)
                    path.append((step, self._steps_back(*step)))
            self._reaches.update(dict.fromkeys([s for s, _ in path] or seen, bool(path)))
        return self._reaches[start]

    def has_same_bit(self, segment: int, lanes: Lanes, before: Term, after: Term) -> bool:
        """Whether two masks agree for these lanes.

        The second may use no value that the first does not. Such a value may be undefined, and
        then even `x ^ x` is.
        """
        cases = ({(before, bit), (after, not bit)} for bit in (True, False))
        if any(self.can_be(segment, lanes | case) for case in cases):
            return False
        return self._sources(after) <= self._sources(before, *(mask for mask, _ in lanes))

    def _sources(self, *masks: Term) -> set[Term]:
        """The values other than constants that masks are made of, on any path."""
        sources, seen, pending = set[Term](), set[Term](), list(masks)
        while pending:
            if (term := pending.pop()) in seen:
                continue
            seen.add(term)
            node = self._terms.nodes[term]
            if node.kind is Kind.ENTRY:
                is_before, segment, part = node.label
                earlier = self._segments[segment].predecessors
                pending += (self._sides[is_before][at].value(part) for at in earlier)
            elif node.kind in (Kind.BITWISE, Kind.MERGE, Kind.GUARD):
                pending += node.inputs
            elif node.kind is not Kind.CONSTANT:
                sources.add(term)
        return sources

    def _is_possible_at_start(self, segment: int, lanes: Lanes) -> bool:
        if self._reaches.get((segment, lanes)):
            return True
        cases = self._entry_cases(lanes)
        return frozenset() in cases or (segment == 0 and bool(cases))

    def _steps_back(self, segment: int, lanes: Lanes) -> Iterator[tuple[int, Lanes]]:
        for predecessor in self._segments[segment].predecessors:
            for case in self.at_end_of(predecessor, segment, lanes):
                yield predecessor, case

    def at_end_of(self, predecessor: int, segment: int, lanes: Lanes) -> Iterator[Lanes]:
        """The same lanes, by the masks of the predecessor that they came from."""
        from_branch = self._branch_condition(predecessor, segment)
        for case in self._entry_cases(lanes):
            literals = list(from_branch)
            for term, value in case:
                is_before, _, part = self._terms.nodes[term].label
                literals.append((self._sides[is_before][predecessor].value(part), value))
            yield frozenset(literals)

    def _branch_condition(self, predecessor: int, segment: int) -> list[Literal]:
        """An edge that is taken only when $exec is zero says that this lane is inactive."""
        evaluation = self._sides[True][predecessor]
        if len(self._segments[predecessor].successors) == 2:
            target = f"%bb.{self._segments[segment].blocks[0]}"
            branches = [
                instruction
                for event in evaluation.events.values()
                if (instruction := event.access.effects.instruction).opcode.startswith("S_CBRANCH")
            ]
            if len(branches) == 1 and branches[0].operands:
                is_taken = ".".join(branches[0].operands[0].text.split(".")[:2]) == target
                if branches[0].opcode == ("S_CBRANCH_EXECZ" if is_taken else "S_CBRANCH_EXECNZ"):
                    return [(evaluation.guard, False)]
        return []

    def _entry_cases(self, lanes: Lanes) -> list[Lanes]:
        if lanes not in self._at_entry:
            gates: dict[Term, int] = {}
            circuit: list[Gate] = []
            required = tuple((self._gate(t, gates, circuit), value) for t, value in sorted(lanes))
            entries = [term for term in gates if self._terms.nodes[term].kind is Kind.ENTRY]
            cases = _solve(tuple(circuit), required, tuple(gates[term] for term in entries))
            self._at_entry[lanes] = [
                frozenset((entries[index], value) for index, value in case) for case in cases
            ]
        return self._at_entry[lanes]

    def _gate(self, root: Term, gates: dict[Term, int], circuit: list[Gate]) -> int:
        part, bit = divmod(self.number, self._terms.part_bits)
        pending = [root]
        while pending:
            term = pending.pop()
            node = self._terms.nodes[term]
            inputs = {
                Kind.GUARD: node.inputs[part : part + 1],
                Kind.MERGE: (node.guard, *node.inputs),
                Kind.BITWISE: node.inputs,
            }.get(node.kind, ())
            if missing := [source for source in inputs if source not in gates]:
                pending += [term, *missing]
            elif node.kind is Kind.GUARD:
                gates[term] = gates[inputs[0]]
            elif term not in gates:
                gate: Gate = ("free",)
                if node.kind is Kind.CONSTANT:
                    self.constants.add(node.label)
                    gate = ("constant", bool(node.label >> bit & 1))
                elif inputs:
                    gate = (node.kind, node.label, *(gates[source] for source in inputs))
                gates[term] = len(circuit)
                circuit.append(gate)
        return gates[root]


@lru_cache(maxsize=1 << 14)
def _solve(
    circuit: tuple[Gate, ...], required: tuple[tuple[int, bool], ...], kept: tuple[int, ...]
) -> list[tuple[tuple[int, bool], ...]]:
    """The values of the kept gates for which the required ones can be met.

    Functions differ in their masks but not in the shapes of these circuits, so few reach Z3.
    """
    if not required:
        return [()]
    import z3  # Slow to load, and most functions never need it.

    from ..solver import new_solver, shared_context

    solver = new_solver(context=shared_context())
    bits: list[z3.BoolRef] = []
    for index, (kind, *rest) in enumerate(circuit):
        bit = z3.Bool(f"gate{index}", solver.ctx)
        inputs = [bits[at] for at in rest[1:]]
        if kind == "constant":
            solver.add(bit == rest[0])
        elif kind is Kind.MERGE:
            solver.add(bit == z3.If(*inputs))
        elif kind is Kind.BITWISE:
            rows = [z3.BoolVal(bool(rest[0] >> row & 1), solver.ctx) for row in range(4)]
            left, right = inputs
            solver.add(
                bit == z3.If(left, z3.If(right, rows[3], rows[2]), z3.If(right, rows[1], rows[0]))
            )
        bits.append(bit)
    solver.add([bits[gate] == value for gate, value in required])
    cases: set[tuple[bool, ...]] = set()
    while (answer := solver.check()) != z3.unsat:
        if answer != z3.sat or len(cases) == _MOST_CASES:
            raise TooManyCases
        case = tuple(z3.is_true(solver.model().eval(bits[gate], True)) for gate in kept)
        cases.add(case)
        differences = [bits[gate] != value for gate, value in zip(kept, case, strict=True)]
        solver.add(z3.Or(*differences, z3.BoolVal(False, solver.ctx)))
    matters = [
        index
        for index in range(len(kept))
        if any((*case[:index], not case[index], *case[index + 1 :]) not in cases for case in cases)
    ]
    return sorted({tuple((index, case[index]) for index in matters) for case in cases})
