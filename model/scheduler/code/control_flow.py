"""Which def of a register reaches a point, by LLVM's numbering of values.

Follows the `VNInfo`s of `LiveRangeCalc.cpp`, and `RewriteMFMAFormStage::findReachingDefs`.
"""

from functools import cached_property

import networkx as nx

from ..errors import NO_VALUE, LlvmAborts
from .ops import Op
from .program import Program

Value = Op | int | None
"""A def; or the block at whose start several defs merge; or None where there is no value."""


def flow_graph(program: Program) -> nx.DiGraph:
    """The reachable blocks, with successors in their order."""
    graph = nx.DiGraph(dict(enumerate(program.function.successors)))
    graph.remove_nodes_from(set(graph) - nx.descendants(graph, 0) - {0})
    return graph


def dominator_parents(graph: nx.DiGraph) -> dict[int, int]:
    return {block: parent for block, parent in nx.immediate_dominators(graph, 0).items() if block}


class Values:
    """A def of a part counts as a new value of the whole register."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._graph = flow_graph(program)
        self._parents = dominator_parents(self._graph)
        self.block_of = {op: block for block, ops in enumerate(program.blocks) for op in ops}
        self.defs: dict[str, list[Op]] = {}
        for op in program.ops():
            for register in op.writes:
                self.defs.setdefault(register, []).append(op)
        self._merges: dict[str, set[int]] = {}

    def before(self, op: Op, register: str) -> Value:
        block = self.block_of[op]
        return self._at(register, block, self._program.blocks[block].index(op))

    def reaching_defs(self, op: Op, register: str) -> list[Op]:
        """LLVM's search, which does not pass through the reader's own block a second time."""
        value = self.before(op, register)
        if isinstance(value, Op):
            return [value]
        predecessors = self._program.function.predecessors
        waiting = list(predecessors[self.block_of[op]])
        seen = {self.block_of[op], *waiting}
        found: list[Op] = []
        while waiting and value is not None:
            value = self._at(register, waiting.pop(), None)
            if isinstance(value, Op):
                found.append(value)
            elif value is not None:
                waiting += [block for block in predecessors[value] if block not in seen]
                seen.update(predecessors[value])
        if value is None:
            raise LlvmAborts(NO_VALUE, register)
        return found

    def all_defs(self, op: Op, register: str) -> list[Op]:
        """Every def that can reach the instruction."""
        waiting, seen = [self.before(op, register)], dict[Value, None]()
        while waiting:
            if (value := waiting.pop()) not in seen:
                seen[value] = None
                if isinstance(value, int):
                    sources = self._program.function.predecessors[value]
                    waiting += [self._at(register, block, None) for block in sources]
        return [value for value in seen if isinstance(value, Op)]

    def _at(self, register: str, block: int, position: int | None) -> Value:
        while True:
            if local := [op for op in self.defs.get(register, ()) if self.block_of[op] == block]:
                earlier = self._program.blocks[block][:position]
                if last := next((op for op in reversed(earlier) if op in local), None):
                    return last
            if block in self._merge_blocks(register):
                return block
            if block not in self._parents:
                return None
            block, position = self._parents[block], None

    @cached_property
    def _frontiers(self) -> dict[int, set[int]]:
        return nx.dominance_frontiers(self._graph, 0)

    def _merge_blocks(self, register: str) -> set[int]:
        if register not in self._merges:
            merges = self._merges[register] = set()
            waiting = [self.block_of[op] for op in self.defs.get(register, ())]
            while waiting:
                new = self._frontiers.get(waiting.pop(), set()) - merges
                merges |= new
                waiting += new
        return self._merges[register]
