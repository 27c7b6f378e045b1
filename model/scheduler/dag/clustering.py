"""Mutations that ask for instructions to stay together.

Follows `BaseMemOpClusterMutation` in `MachineScheduler.cpp`, `AMDGPUMacroFusion.cpp` and
`AMDGPUExportClustering.cpp`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx

from ...mir import Operand
from ..code.ops import Op
from ..ir.pointers import ir_value
from .addresses import Address, is_register
from .aliasing import Aliasing
from .graph import Kind, ScheduleDAG, SDep, SUnit

_FAST_CLUSTERING_WORK = 1000
_CARRY_READERS = ("V_ADDC_U32_e64", "V_SUBB_U32_e64", "V_SUBBREV_U32_e64", "V_CNDMASK_B32_e64")
_POSITION_EXPORTS = range(12, 17)
_REGISTER_FILES = ("$agpr", "$sgpr", "$ttmp", "$vgpr")


@dataclass(frozen=True, slots=True)
class MemoryClustering:
    """Chains accesses with a common base, in the order of their offsets."""

    aliasing: Aliasing
    register_numbers: Mapping[str, int]
    most_words: int

    def apply(self, graph: ScheduleDAG, ops: list[Op], trait: str) -> None:
        """For the instructions that `load`, or those that `store`."""
        addresses = {
            node: address
            for node, op in zip(graph.nodes, ops, strict=True)
            if trait in op.traits and (address := self.aliasing.address(op))
        }
        is_fast = len(addresses) * len(ops) // 1000 > _FAST_CLUSTERING_WORK
        groups: dict[SUnit | None, list[SUnit]] = {}
        for node in sorted(addresses, key=lambda node: self._rank(addresses[node])):
            groups.setdefault(_chain_head(node, ops, trait) if is_fast else None, []).append(node)
        for group in groups.values():
            pairs = self._chain(
                graph, ops, {node: addresses[node] for node in group}, trait, is_fast
            )
            for members in nx.connected_components(nx.Graph(pairs)) if pairs else ():
                for node in members:
                    node.cluster = members

    def _rank(self, address: Address) -> tuple[list[tuple[int, ...]], int]:
        return [self._base_rank(base) for base in address.bases], address.offset

    def _base_rank(self, base: Operand) -> tuple[int, ...]:
        """LLVM's order: physical registers, virtual ones, then stack objects."""
        if base.is_virtual:
            return 1, self.register_numbers[base.register]
        if not is_register(base):
            index = int(base.text.split(".")[1])
            return 2, index if base.text.startswith("%stack") else -1 - index
        file = _REGISTER_FILES.index(base.unit) if base.unit in _REGISTER_FILES else -1
        return 0, base.lanes.bit_count() * (file >= 0), file, base.lanes

    def _chain(
        self,
        graph: ScheduleDAG,
        ops: list[Op],
        addresses: dict[SUnit, Address],
        trait: str,
        is_fast: bool,
    ) -> list[tuple[SUnit, SUnit]]:
        nodes = list(addresses)
        sizes: dict[SUnit, tuple[int, int]] = {}
        """The length and the bytes of the cluster that ends at a node."""
        pairs = []
        for position, one in enumerate(nodes):
            free = (node for node in nodes[position + 1 :] if node not in sizes)
            other = next(
                (
                    n
                    for n in free
                    if is_fast or not (graph.reaches(one, n) or graph.reaches(n, one))
                ),
                None,
            )
            if not other or not self._share_base(ops[one.index], ops[other.index]):
                continue
            length, size = sizes.get(one, (1, addresses[one].width))
            length, size = length + 1, size + addresses[other].width
            upper, lower = (one, other) if one.index < other.index else (other, one)
            if (size // length + 3) // 4 * length > self.most_words:
                continue
            if not graph.try_connect(upper, lower, Kind.CLUSTER):
                continue
            # Nothing that depends on one of the pair should come between the two.
            if trait == "load":
                for edge in upper.successors:
                    if edge.target is not lower:
                        graph.try_connect(lower, edge.target, Kind.ARTIFICIAL)
            else:
                for edge in lower.predecessors:
                    if edge.source is not upper:
                        graph.try_connect(edge.source, upper, Kind.ARTIFICIAL)
            sizes[other] = length, size
            pairs.append((upper, lower))
        return pairs

    def _share_base(self, one: Op, other: Op) -> bool:
        addresses = self.aliasing.address(one), self.aliasing.address(other)
        first, second = ([base.plain for base in a.bases[:1]] if a else [] for a in addresses)
        if first == second or not first or not second:
            return first == second
        if len(one.memory) != 1 or len(other.memory) != 1:
            return False
        values = [ir_value(op.memory[0].pointer) for op in (one, other)]
        if one.memory[0].address_space != other.memory[0].address_space or not all(values):
            return False
        mine, theirs = map(self.aliasing.pointers.underlying_object, values)
        return mine == theirs and mine not in ("undef", "poison")


def _chain_head(node: SUnit, ops: list[Op], trait: str) -> SUnit | None:
    """In a large region, only accesses that wait for the same instruction are clustered."""
    for edge in node.predecessors:
        if edge.kind not in (Kind.DATA, Kind.ARTIFICIAL):
            if trait == "load" or "store" in ops[edge.source.index].traits:
                return edge.source
    return None


def fuse_carries(graph: ScheduleDAG, ops: list[Op]) -> None:
    """Macro fusion: the def of a carry or a condition goes next to its reader, to suit VCC."""
    for node, op in zip(graph.nodes, ops, strict=True):
        carry = op.named("src2") if op.name in _CARRY_READERS else None
        if not carry or _is_clustered(node.predecessors):
            continue
        for first in [edge.source for edge in node.predecessors if _is_binding(edge)]:
            defines = any(
                o.is_def and o.unit == carry.unit and (o.is_virtual or not carry.lanes & ~o.lanes)
                for o in ops[first.index].instruction.operands
            )
            if defines and not _is_clustered(first.predecessors + first.successors):
                _fuse(graph, first, node)
                break


def _is_clustered(edges: list[SDep]) -> bool:
    return any(edge.kind is Kind.CLUSTER for edge in edges)


def _is_binding(edge: SDep) -> bool:
    return edge.kind not in (Kind.CLUSTER, Kind.ANTI, Kind.OUTPUT)


def _fuse(graph: ScheduleDAG, first: SUnit, second: SUnit) -> None:
    graph.connect(first, second, Kind.CLUSTER)
    first.cluster = second.cluster = {first, second}
    for edge in graph.between(first, second):
        edge.latency = 0
    for edge in first.successors:
        if _is_binding(edge) and edge.target not in (second, graph.exit):
            graph.try_connect(second, edge.target, Kind.ARTIFICIAL)
    for edge in second.predecessors:
        if _is_binding(edge) and edge.source is not first:
            graph.try_connect(edge.source, first, Kind.ARTIFICIAL)


def cluster_exports(graph: ScheduleDAG, ops: list[Op]) -> None:
    """Exports leave the chain of barriers and form one of their own, positions first."""
    exports = [node for node, op in zip(graph.nodes, ops, strict=True) if "export" in op.traits]

    def barrier_edges(node: SUnit, from_export: bool) -> list[SDep]:
        edges = (edge for edge in node.predecessors if edge.kind is Kind.BARRIER)
        return [edge for edge in edges if (edge.source in exports) == from_export]

    for export in exports:
        for node in [export, *(edge.target for edge in export.successors)]:
            removed = barrier_edges(node, True)
            inherited = [e.source for edge in removed for e in barrier_edges(edge.source, False)]
            for edge in removed:
                graph.disconnect(edge)
            for source in inherited if node not in exports else ():
                graph.try_connect(source, node, Kind.BARRIER)
    exports.sort(key=lambda node: ops[node.index].operands[0].immediate not in _POSITION_EXPORTS)
    for upper, lower in pairwise(exports):
        for edge in lower.predecessors:
            if edge.source not in exports and edge.kind is not Kind.CLUSTER:
                graph.try_connect(edge.source, exports[0], Kind.ARTIFICIAL)
        graph.try_connect(upper, lower, Kind.BARRIER)
        graph.try_connect(upper, lower, Kind.CLUSTER)
