"""Address arithmetic in machine code as Z3 bit-vectors. Everywhere else it is uninterpreted."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_

import z3

from ...model.target import find_opcode
from ..memory import Address, Answer
from ..memory.overlap import MOST_DEPTH, Bits, decide_overlap, resize
from ..solver import new_solver
from .terms import UNDEFINED, ZERO, Kind, Node, Term, Terms

_OPCODE = re.compile(r"[SV]_(\w+?)(?:_CO)?_[IUB](32|64)(?:_e32|_e64|_PSEUDO)?")
_CARRIES = ("$vcc", "$scc")
_FORMULAS: dict[str, Callable[..., Bits]] = {
    "ADD": lambda a, b: a + b,
    "SUB": lambda a, b: a - b,
    "SUBREV": lambda a, b: b - a,
    "ADD3": lambda a, b, c: a + b + c,
    "ADDC": lambda a, b, carry: a + b + carry,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "MUL": lambda a, b: a * b,
    "MUL_LO": lambda a, b: a * b,
    "LSHL": lambda a, b: _shift(a, b),
    "LSHLREV": lambda a, b: _shift(b, a),
    "LSHL_ADD": lambda a, b, c: _shift(a, b) + c,
    "LSHL_OR": lambda a, b, c: _shift(a, b) | c,
    "ADD_LSHL": lambda a, b, c: _shift(a + b, c),
}


def _shift(value: Bits, amount: Bits) -> Bits:
    return value << (amount & value.size() - 1)


class Arithmetic:
    def __init__(self, terms: Terms, guard: Term, look_up: Callable[[Term], Term | None]) -> None:
        self._terms = terms
        self._guard = guard
        self._look_up = look_up
        self._solver = new_solver()
        self._encoded: dict[Term, Bits] = {}
        self._inputs: dict[str, Bits] = {}

    def overlap(
        self, first: Sequence[Term], second: Sequence[Term], one: Address, other: Address
    ) -> Answer:
        distance = self._join(second, 0) - self._join(first, 0)
        return decide_overlap(self._solver, distance, one.ranges, other.ranges, self._inputs)

    def _join(self, parts: Sequence[Term], depth: int) -> Bits:
        encoded = [self._encode(part, depth + 1) for part in reversed(parts)]
        return z3.Concat(encoded) if len(encoded) > 1 else encoded[0]

    def _encode(self, term: Term, depth: int) -> Bits:
        if term not in self._encoded:
            node = self._terms.nodes[term]
            known = self._interpret(term, node, depth) if depth < MOST_DEPTH else None
            if known is None:
                known = z3.BitVec(f"term{term}", self._terms.part_bits, self._solver.ctx)
                self._inputs[self._terms.describe(term)[0]] = known
            self._encoded[term] = known
        return self._encoded[term]

    def _interpret(self, term: Term, node: Node, depth: int) -> Bits | None:
        if node.kind is Kind.CONSTANT:
            return z3.BitVecVal(node.label, self._terms.part_bits, self._solver.ctx)
        if node.label == ("broadcast",) or (
            node.kind is Kind.MERGE
            and node.inputs[1] != ZERO
            and (node.guard == self._guard or node.inputs[1] == UNDEFINED)
        ):
            return self._join(node.inputs[:1], depth)
        if node.kind is Kind.BITWISE:
            left, right = (self._join([source], depth) for source in node.inputs)
            rows = (~left & ~right, ~left & right, left & ~right, left & right)
            return reduce(or_, (bits for row, bits in enumerate(rows) if node.label >> row & 1))
        if node.kind is Kind.ENTRY and (value := self._look_up(term)):
            return self._join([value], depth)
        if node.kind is Kind.PART and node.label[0] == 0:
            name, sources = self._operation(node.inputs[0], depth)
            if name in _FORMULAS and len(sources) == _FORMULAS[name].__code__.co_argcount:
                low = node.label[1]
                return z3.Extract(low + self._terms.part_bits - 1, low, _FORMULAS[name](*sources))
        return None

    def _operation(self, term: Term, depth: int) -> tuple[str, list[Bits]]:
        """The name of a plain integer operation and its sources, or an empty name."""
        access, inputs = self._terms.accesses[term], self._terms.nodes[term].inputs
        operands = access.effects.operands
        opcode = find_opcode(access.effects.instruction.opcode)
        if not opcode or not (match := _OPCODE.fullmatch(opcode.name)):
            return "", []
        name, width = match[1], int(match[2])
        places = [opcode.positions[s] for s in ("src0", "src1", "src2") if s in opcode.positions]
        if name == "ADDC" and len(places) == 2:
            places += [at for at, o in enumerate(operands) if o.unit in _CARRIES and not o.is_def][
                -1:
            ]
        has_modifiers = any(o.immediate for at, o in enumerate(operands) if at not in places)
        if has_modifiers or max(places, default=len(operands)) >= len(operands):
            return "", []
        sources = []
        for at in places:
            parts = inputs[slice(*access.spans[at])]
            if operands[at].immediate is not None:
                sources.append(z3.BitVecVal(operands[at].immediate, width, self._solver.ctx))
            elif not parts:
                return "", []
            elif name == "ADDC" and len(sources) == 2:
                sources.append(z3.ZeroExt(width - 1, self._carry(parts[0], depth + 1)))
            else:
                sources.append(resize(self._join(parts, depth), width, signed=False))
        return name, sources

    def _carry(self, term: Term, depth: int) -> Bits:
        node = self._terms.nodes[self._terms.under(term, self._guard, True)]
        if node.kind is Kind.PART and depth < MOST_DEPTH:
            opcode = self._terms.accesses[node.inputs[0]].effects.instruction.opcode
            name, sources = self._operation(node.inputs[0], depth)
            if name == "ADD" and "_U32" in opcode and node.label[0] > 0:
                return z3.Extract(32, 32, z3.ZeroExt(1, sources[0]) + z3.ZeroExt(1, sources[1]))
        return z3.BitVec(f"carry{term}", 1, self._solver.ctx)
