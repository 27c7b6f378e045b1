"""Hash-consed terms: equal terms have equal numbers.

A term is the value of one part of a register (32 bits, 16 where a function uses halves, or all of
it if nothing takes it apart), as one lane of the wave sees it, in terms of what the registers held
on entry to the segment.
"""

from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from ..effects import NO_MI_FLAGS, Effects

Term = int
Part = tuple[str, int]
"""A virtual register or a physical register file, and the index of a part of it."""

Literal = tuple[Term, bool]
Lanes = frozenset[Literal]
"""The lanes of the wave whose bits in these masks have these values."""

ALL_LANES: Lanes = frozenset()


class Kind(StrEnum):
    UNDEFINED = "an undefined value"
    CONSTANT = "a constant"
    INPUT = "an input of the function"
    ENTRY = "what a register held on entry to the segment"
    RESULT = "a result of an instruction with side effects"
    OPERATION = "an uninterpreted function of its inputs"
    PART = "one part of an operation's results"
    BITWISE = "an operation on masks, named by its truth table"
    MERGE = "the first input for the lanes in the guard, and the second for the others"
    GUARD = "the parts of $exec"
    LATER = "a value that does not exist yet at this point"
    WIDENED = "a value that we have stopped following"


class Reading(IntEnum):
    """For which lanes an operation needs an input."""

    OWN = 0
    """The lane whose result is asked for."""
    WHOLE = 1
    """A scalar: all of its bits."""
    ACTIVE = 2
    ACROSS = 3
    """The active ones, and perhaps the others too."""


class Access(NamedTuple):
    """An instruction with the place of each operand among a term's inputs."""

    effects: Effects
    spans: tuple[tuple[int, int], ...]
    earlier: int = 0
    """For a load: the segment's events that come before it, as bits."""


class Node(NamedTuple):
    kind: Kind
    label: Any = None
    inputs: tuple[Term, ...] = ()
    readings: tuple[Reading, ...] = ()
    guard: Term = 0
    load: Access | None = None
    mi_flags: frozenset[str] = NO_MI_FLAGS


UNDEFINED, WIDENED, ZERO = 1, 2, 3
ACROSS_CALL, SCALAR_LOAD = "across a call", "a scalar load of any width"
_OWN_BITS = (Reading.OWN, Reading.OWN)


class Terms:
    def __init__(self, part_bits: int) -> None:
        self.part_bits = part_bits
        self.nodes = [
            Node(Kind.GUARD), Node(Kind.UNDEFINED), Node(Kind.WIDENED), Node(Kind.CONSTANT, 0)
        ]  # fmt: skip
        self._numbers = {node: number for number, node in enumerate(self.nodes)}
        self.origins: dict[Term, Effects] = {}
        """The instruction that first computed a term, for messages."""
        self.output_origins: dict[Term, Effects] = {}
        """The same within the output, which may compute the input's terms in other ways."""
        self.constant_moves: dict[tuple[Term, bool], set[Effects]] = {}
        """The instructions that set a constant, in the input (True) or in the output."""
        self.accesses: dict[Term, Access] = {}
        """For an operation, which of its inputs come from which operand."""

    def describe(self, term: Term, in_output: bool = False) -> tuple[str, Effects | None]:
        """In words, and the instruction that they quote."""
        node = self.nodes[term]
        if node.kind in (Kind.MERGE, Kind.LATER) or node.label == ("broadcast",):
            return self.describe(node.inputs[0], in_output)
        if node.kind is Kind.CONSTANT:
            moves = [*self.constant_moves.get((term, not in_output), ())]
            if len(moves) == 1:
                return f"the constant {node.label} of {moves[0].instruction.quoted}", moves[0]
            return f"the constant {node.label}", None
        if node.kind in (Kind.ENTRY, Kind.INPUT):
            unit, part = node.label[2] if node.kind is Kind.ENTRY else node.label
            word = part * self.part_bits // 32
            return f"{unit}{word}" if unit.endswith("gpr") else f"word {word} of {unit}", None
        if origin := (in_output and self.output_origins.get(term)) or self.origins.get(term):
            return self._place(node) + origin.instruction.quoted, origin
        if node.kind is Kind.OPERATION and node.label[0] == ACROSS_CALL:
            text, origin = self.describe(node.inputs[0])
            return f"{text} as a call leaves it", origin
        return "the exec mask" if node.kind is Kind.GUARD else node.kind.value, None

    def _place(self, node: Node) -> str:
        if node.kind is not Kind.PART:
            return ""
        whole = self.nodes[node.inputs[0]]
        if whole.kind is Kind.OPERATION and whole.label[0] == SCALAR_LOAD:
            return f"offset {node.label[1] // 8} from "
        return f"word {node.label[1] // 32} of " if node.label[1] else ""

    def add(self, node: Node) -> Term:
        count = len(self.nodes)
        number = self._numbers.setdefault(node, count)
        if number == count:
            self.nodes.append(node)
        return number

    def constant(self, value: int, part: int) -> Term:
        bits = self.part_bits
        return self.add(Node(Kind.CONSTANT, value >> bits * part & (1 << bits) - 1))

    def merge(self, guard: Term, new: Term, old: Term) -> Term:
        inputs = self.under(new, guard, True), self.under(old, guard, False)
        return self.add(Node(Kind.MERGE, None, inputs, _OWN_BITS, guard))

    def bitwise(self, table: int, left: Term, right: Term) -> Term:
        return self.add(Node(Kind.BITWISE, table, (left, right), _OWN_BITS))

    def under(self, term: Term, guard: Term, active: bool) -> Term:
        """The term as the lanes inside, or outside, the guard see it."""
        node = self.nodes[term]
        if node.guard == guard and node.kind is Kind.MERGE:
            return node.inputs[not active]
        return term

    def masks_of(self, term: Term) -> set[Term]:
        """The guards of the writes that are merged into a term."""
        merges, pending = set[Term](), [term]
        while pending:
            if self.nodes[term := pending.pop()].kind is Kind.MERGE and term not in merges:
                merges.add(term)
                pending += self.nodes[term].inputs
        return {self.nodes[merge].guard for merge in merges}

    def seen_by(self, term: Term, lanes: Lanes) -> Term:
        """Look through each merge that is decided for these lanes."""
        while (node := self.nodes[term]).kind is Kind.MERGE:
            if (node.guard, True) in lanes:
                term = node.inputs[0]
            elif (node.guard, False) in lanes:
                term = node.inputs[1]
            else:
                break
        return term
