"""Compares the addresses of two accesses by the terms of their base operands."""

from collections.abc import Sequence

from ..memory import Address, Answer, compare_offsets
from .pair import Pair
from .terms import UNDEFINED, Access, Kind, Part, Term

Located = tuple[Access, Sequence[Term]]
"""An access and its inputs."""


class MachineAddresses:
    def __init__(self, pair: Pair) -> None:
        self._segments = pair.segments
        self._sides = pair.sides
        self._terms = pair.terms

    def compare(
        self, segment: int, guard: Term, accesses: tuple[Located, Located], *addresses: Address
    ) -> Answer | None:
        """For one lane that is inside the guard, and so runs both."""
        one, other = addresses
        bases = [self._bases(*pair, guard) for pair in zip(accesses, addresses, strict=True)]
        differing = [
            (name, left, right)
            for name, left, right in zip(one.form[2:], *bases, strict=True)
            if left != right
        ]
        if not differing:
            return compare_offsets(one, other)
        name, left, right = differing[0]
        is_linear = name != "srsrc" and one.form[1] not in ("IDXEN", "BOTHEN")
        if len(differing) > 1 or not is_linear or isinstance(left, str) or isinstance(right, str):
            return None
        from .arithmetic import Arithmetic  # Z3 is slow to load, and rarely needed.

        arithmetic = Arithmetic(self._terms, guard, lambda entry: self._only_value(entry, segment))
        return arithmetic.overlap(left, right, one, other) if len(left) == len(right) else None

    def _bases(self, located: Located, address: Address, guard: Term) -> list[list[Term] | str]:
        """The terms of each base operand, or its text if it is no register."""
        access, inputs = located
        return [
            [self._terms.under(term, guard, True) for term in inputs[slice(*access.spans[at])]]
            or access.effects.operands[at].plain
            for at in address.bases
        ]

    def _only_value(self, entry: Term, segment: int) -> Term | None:
        """The one term that an entry value is on every path, if no loop can make that stale."""
        is_before, start, part = self._terms.nodes[entry].label
        pending: list[tuple[int, Part]] = [(start, part)]
        seen, found = set(pending), set[Term]()
        while pending:
            at, part = pending.pop()
            for predecessor in self._segments[at].predecessors:
                value = self._sides[is_before][predecessor].value(part)
                node = self._terms.nodes[value]
                if node.kind is not Kind.ENTRY:
                    found.add(value if predecessor != segment else UNDEFINED)
                elif node.label[1:] not in seen:
                    seen.add(node.label[1:])
                    pending.append(node.label[1:])
        return found.pop() if len(found) == 1 and UNDEFINED not in found else None
