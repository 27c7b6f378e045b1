"""Checks that the output loads only from where the input does, since a load may fault.

Each load of the input writes its address to a made-up register. A load of the output is covered if
one such register holds its address by the end of the segment, for each lane that runs it. That
is a claim like any other, so it is followed through masks and loops in the same way.
"""

from collections.abc import Hashable, Iterator
from functools import cached_property

from ...model.mir import parse_memory_operand
from ..effects import Effects
from ..verdicts import Finding, Undecided
from .evaluation import Load
from .failures import quote, refutes, wrong_code
from .pair import Pair
from .refinement import Claim, Refinement
from .segments import can_avoid
from .semantics import shape_and_offset
from .terms import ALL_LANES, Lanes
from .translation import UndecidedMerge


class Speculation:
    def __init__(self, pair: Pair, refinement: Refinement) -> None:
        self._pair = pair
        self._refinement = refinement

    def check_loads(self, segment: int) -> Iterator[Finding | Undecided]:
        originals = self._pair.sides[True][segment].loads
        unchanged = {(load.address, load.guard, load.bits) for load in originals}
        by_name = {load.effects.key: load for load in originals}
        for load in self._pair.sides[False][segment].loads:
            if (load.address, load.guard, load.bits) in unchanged:
                continue
            namesake = by_name.get(load.effects.key)
            if namesake and _spans(namesake, load):
                if self._refinement.is_evident(self._claim(segment, namesake, load)):
                    continue
            if (pointers := _safe_pointers(load.effects)) and pointers <= self._declared_safe:
                continue
            if verdict := self._search(segment, load):
                yield verdict

    def _search(self, segment: int, load: Load) -> Finding | Undecided | None:
        claims: list[Claim] = []
        homes: set[int] = set()
        for home, original in self._candidates(segment, load):
            homes.add(home)
            claims.append(self._claim(segment, original, load))
            if self._refinement.is_evident(claims[-1]):
                return None
        successors = self._pair.segments[segment].successors
        if successors and all(self._comes_next(segment, at, load) for at in successors):
            return None
        doubt = None
        for claim in claims:
            mildest = None
            for objection in self._refinement.objections(claim, load.effects):
                if refutes(objection):
                    break
                mildest = mildest or objection
            else:
                if not mildest:
                    return None
                doubt = doubt or mildest
        return doubt or self._uncovered(segment, load, homes)

    def _comes_next(self, segment: int, successor: int, load: Load) -> bool:
        """Whether the input has the load in a successor, as when it is hoisted out of a loop."""
        for home, original in self._candidates(segment, load):
            if home != successor:
                continue
            translate, edge = self._refinement.translation.to_predecessor, (True, home, segment)
            try:
                loaded = translate(original.address, *edge, _lanes(original))
            except UndecidedMerge:
                continue
            claim = self._claim(segment, original, load)
            if original.guard:
                guard = translate(original.guard, *edge, ALL_LANES)
                loaded = self._pair.terms.merge(guard, loaded, claim.before)
            if self._refinement.is_evident(claim._replace(before=loaded)):
                return True
        return False

    def _candidates(self, segment: int, load: Load) -> Iterator[tuple[int, Load]]:
        """The input's loads of the same shape, with their segments, the nearest first."""
        shape, _ = shape_and_offset(load.effects)
        nodes = self._pair.terms.nodes
        for home in sorted(self._homes.get(shape, ()), key=lambda at: (at > segment, -at)):
            for original in self._pair.sides[True][home].loads:
                if nodes[original.address].label == shape and _spans(original, load):
                    yield home, original

    def _claim(self, segment: int, original: Load, load: Load) -> Claim:
        loaded = self._pair.sides[True][segment].value(original.history)
        return Claim(segment, loaded, load.address, _lanes(load))

    def _uncovered(self, segment: int, load: Load, homes: set[int]) -> Finding | Undecided:
        """The claims know only of one load at a time, and look only one segment ahead."""
        segments, others, name = self._pair.segments, homes - {segment}, quote(load.effects)
        if others and not can_avoid(segment, others, lambda at: segments[at].successors):
            return Undecided(f"{name} may fault, and the input has such a load only further on")
        if len(homes) > 1 and not can_avoid(segment, others, lambda at: segments[at].predecessors):
            return Undecided(f"{name} may fault, and no one load of the input covers it")
        message = f"{name} may fault, and runs where the input does not load from that address"
        return wrong_code("speculated load" if homes else "added load", message, load.effects)

    @cached_property
    def _loads(self) -> list[tuple[int, Effects]]:
        code = enumerate(self._pair.code)
        return [(at, effects) for at, line in code for effects in line if "load" in effects.traits]

    @cached_property
    def _homes(self) -> dict[Hashable, set[int]]:
        homes: dict[Hashable, set[int]] = {}
        for segment, effects in self._loads:
            homes.setdefault(shape_and_offset(effects)[0], set()).add(segment)
        return homes

    @cached_property
    def _declared_safe(self) -> set[str]:
        """The output's own word for it is not enough."""
        return {pointer for _, effects in self._loads for pointer in _safe_pointers(effects)}


def _lanes(load: Load) -> Lanes:
    return frozenset({(load.guard, True)}) if load.guard else ALL_LANES


def _spans(original: Load, load: Load) -> bool:
    return original.bits.start <= load.bits.start and load.bits.stop <= original.bits.stop


def _safe_pointers(effects: Effects) -> set[str]:
    """What the load reads, if all of it is `dereferenceable`."""
    accesses = [*map(parse_memory_operand, effects.instruction.memory)]
    safe = [access for access in accesses if access and "dereferenceable" in access.words]
    return {access.pointer for access in safe} if len(safe) == len(accesses) else set()
