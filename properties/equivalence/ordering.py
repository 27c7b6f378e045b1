"""Checks the order of events against each other, and of loads against events."""

from collections.abc import Iterator
from functools import partial

from ..dependences import swapped_accesses
from ..memory import Aliasing
from ..verdicts import Finding, Undecided
from .evaluation import Event
from .failures import quote, reordered, wrong_code
from .machine_addresses import Located, MachineAddresses
from .pair import Pair
from .terms import Node


class Ordering:
    def __init__(self, pair: Pair, aliasing: Aliasing) -> None:
        self._pair = pair
        self._aliasing = aliasing
        self._addresses = MachineAddresses(pair)

    def check_events(self, segment: int) -> Iterator[Finding | Undecided]:
        events = self._pair.sides[True][segment].events
        order = list(self._pair.sides[False][segment].events)
        masks = [index for index in order if events[index].access.effects.writes_exec]
        for later, earlier in zip(masks, sorted(masks), strict=True):
            if later != earlier:
                pair = [events[index].access.effects for index in (earlier, later)]
                message = f"{quote(pair[0])} and {quote(pair[1])} changed places"
                yield wrong_code("exec mask", message, *pair, are_swapped=True)
        positions = sorted(range(len(order)), key=order.__getitem__)
        code = [event.access.effects for event in events.values()]
        for first, second in swapped_accesses(code, positions):
            if verdict := self._swap(
                segment, (events[first].access, events[first].inputs), events[second]
            ):
                yield verdict

    def cross_events(
        self, segment: int, node: Node, is_before: bool, crossed: int
    ) -> Finding | Undecided | None:
        """What speaks against a load changing places with the events in a set of bits."""
        assert node.load
        events = self._pair.sides[is_before][segment].events
        undecided = None
        while crossed:
            index = crossed.bit_length() - 1
            crossed ^= 1 << index
            verdict = self._swap(segment, (node.load, node.inputs), events[index])
            if isinstance(verdict, Finding):
                return verdict
            undecided = undecided or verdict
        return undecided

    def _swap(self, segment: int, one: Located, event: Event) -> Finding | Undecided | None:
        other = event.access, event.inputs
        by_address = partial(self._addresses.compare, segment, event.guard, (one, other))
        first, second = one[0].effects, event.access.effects
        return reordered(first, second, self._aliasing.compare(first, second, by_address))
