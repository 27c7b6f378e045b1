"""Builds a region's graph in one walk from the bottom up.

Follows `ScheduleDAGInstrs::buildSchedGraph` in `ScheduleDAGInstrs.cpp`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ...mir import Operand
from ...target import RegisterClass
from ..code.ops import CONSTANT_REGISTERS, Op, is_read, physical_words
from .aliasing import Aliasing
from .graph import Kind, ScheduleDAG, SUnit, Unit
from .latencies import Latencies, is_declared
from .memory import MemoryOrder

_FENCES = (
    "ATOMIC_FENCE", "S_WAIT_ASYNCCNT", "S_WAIT_TENSORCNT", "S_BARRIER_WAIT", "S_BARRIER_SIGNAL_IMM",
)  # fmt: skip
_UNITS = {
    "lds-dma": Unit.DMA, "matrix": Unit.MATRIX, "trans": Unit.TRANSCENDENTAL, "valu": Unit.VALU,
    "ds": Unit.LDS, "vmem": Unit.VMEM, "salu": Unit.SALU,
}  # fmt: skip


@dataclass(slots=True)
class _Access:
    node: SUnit
    operand: int | None
    """None where a register only has to be live below the region."""
    lane_mask: int = 0


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the graph of any region of a function depends on."""

    classes: Mapping[str, RegisterClass]
    def_counts: Counter[str]
    latencies: Latencies
    aliasing: Aliasing


def build_graph(
    ops: list[Op], boundary: Op | None, live_ins_below: Iterable[str], around: Surroundings
) -> ScheduleDAG:
    """`live_ins_below` are the physical registers that the block's successors list."""
    graph = ScheduleDAG([_sunit(index, op, around.latencies) for index, op in enumerate(ops)])
    registers = _RegisterOrder(graph, [*ops, boundary] if boundary else ops, around)
    memory = MemoryOrder(graph, ops, around.aliasing)
    registers.add_exit(boundary, live_ins_below)
    for node, op in zip(reversed(graph.nodes), reversed(ops), strict=True):
        registers.add(node, op)
        is_unread = not any(edge.kind is Kind.DATA for edge in node.successors)
        if is_unread and node.latency > 1 and (node.may_load or any(op.virtual_defs())):
            graph.connect(node, graph.exit, Kind.ARTIFICIAL, node.latency - 1)
        memory.add(node, op)
    return graph


def _sunit(index: int, op: Op, latencies: Latencies) -> SUnit:
    node = SUnit(index, latencies.of_instruction(op), may_load="load" in op.traits)
    if timing := latencies.timing(op):
        node.micro_ops, node.resources = timing.micro_ops, timing.resources
    elif "transient" in op.traits:
        node.micro_ops = 0
    units = (unit for trait, unit in _UNITS.items() if trait in op.traits)
    node.unit = Unit.FENCE if op.name in _FENCES else next(units, Unit.OTHER)
    node.is_vector_access = not op.traits.isdisjoint(("ds", "vmem"))
    if op.name == "COPY":
        node.writes_physical, node.reads_physical = map(_is_physical, op.operands[:2])
    elif "move-immediate" in op.traits:
        node.sets_physical = all(map(_is_physical, op.operands[: op.opcode.defs]))
    return node


def _is_physical(operand: Operand) -> bool:
    return bool(operand.register) and not operand.is_virtual


class _RegisterOrder:
    """Holds the reads and writes below the walk that still need an edge from above."""

    def __init__(self, graph: ScheduleDAG, ops: list[Op], around: Surroundings) -> None:
        self._graph = graph
        self._ops = ops
        self._around = around
        self._reads: dict[str, list[_Access]] = {}
        self._writes: dict[str, list[_Access]] = {}
        self._written = {key for op in ops[: len(graph.nodes)] for key in op.writes}

    def add_exit(self, boundary: Op | None, live_ins_below: Iterable[str]) -> None:
        exit_node = self._graph.exit
        for index, operand in enumerate(boundary.instruction.operands) if boundary else ():
            if operand.is_virtual and is_read(operand):
                self._read_virtual(exit_node, index, operand)
            elif boundary and _is_physical(operand) and not operand.is_def:
                access = _Access(exit_node, index if is_declared(boundary, index) else None)
                for word in self._words(operand.register):
                    self._reads.setdefault(word, []).append(access)
        if not boundary or boundary.traits.isdisjoint(("call", "barrier")):
            for word in (word for register in live_ins_below for word in self._words(register)):
                self._reads.setdefault(word, [_Access(exit_node, None)])

    def add(self, node: SUnit, op: Op) -> None:
        operands = [(n, o) for n, o in enumerate(op.instruction.operands) if o.register]
        for index, operand in operands:
            if operand.is_def:
                (self._write_virtual if operand.is_virtual else self._write_physical)(
                    node, index, operand
                )
        for index, operand in operands:
            if not operand.is_def and not operand.is_virtual:
                self._read_physical(node, index, operand)
            elif is_read(operand):
                self._read_virtual(node, index, operand)

    def _words(self, register: str) -> list[str]:
        if register.startswith(CONSTANT_REGISTERS):
            return []
        return [word for word in physical_words(register) if word in self._written]

    def _operand(self, access: _Access) -> Operand:
        return self._ops[access.node.index].operands[access.operand or 0]

    def _connect_data(self, node: SUnit, index: int, read: _Access, register: str) -> None:
        latencies, writer = self._around.latencies, self._ops[node.index]
        if read.operand is None:
            latency = latencies.of_result(writer, index) if is_declared(writer, index) else 0
            self._graph.connect(node, read.node, Kind.ARTIFICIAL, latency)
            return
        latency = latencies.of_dependence(writer, index, self._ops[read.node.index], read.operand)
        if latency is None:
            self._graph.connect(node, read.node, Kind.ARTIFICIAL)
        else:
            self._graph.connect(node, read.node, Kind.DATA, latency, register)

    def _read_physical(self, node: SUnit, index: int, operand: Operand) -> None:
        for word in self._words(operand.register):
            for write in self._writes.get(word, ()):
                if write.node is not node:
                    self._graph.connect(
                        node, write.node, Kind.ANTI, 0, self._operand(write).register
                    )
            self._reads.setdefault(word, []).append(_Access(node, index))

    def _write_physical(self, node: SUnit, index: int, operand: Operand) -> None:
        words, is_dead = self._words(operand.register), index in self._ops[node.index].dead
        for write in (write for word in words for write in self._writes.get(word, ())):
            are_both_dead = is_dead and write.operand in self._ops[write.node.index].dead
            if write.node is not node and not are_both_dead:
                self._graph.connect(node, write.node, Kind.OUTPUT, 1, self._operand(write).register)
        for read in (read for word in words for read in self._reads.pop(word, ())):
            if read.node is not node:
                source = operand if read.operand is None else self._operand(read)
                narrower = operand if source.lanes & ~operand.lanes else source
                self._connect_data(node, index, read, narrower.register)
        for word in words:
            if not is_dead:
                self._writes.pop(word, None)
            self._writes.setdefault(word, []).append(_Access(node, index))

    def _lane_mask(self, operand: Operand) -> int:
        return operand.lanes & self._around.classes[operand.register].lane_mask

    def _read_virtual(self, node: SUnit, index: int, operand: Operand) -> None:
        register, lane_mask = operand.register, self._lane_mask(operand)
        self._reads.setdefault(register, []).append(_Access(node, index, lane_mask))
        for write in self._writes.get(register, ()):
            if write.lane_mask & lane_mask and write.node is not node:
                self._graph.connect(node, write.node, Kind.ANTI, 0, register)

    def _write_virtual(self, node: SUnit, index: int, operand: Operand) -> None:
        op, register, lane_mask = self._ops[node.index], operand.register, self._lane_mask(operand)
        ended = lane_mask
        if not operand.subregister:
            ended = -1
        elif index in op.undef:
            ended = -1
            for later, other in op.virtual_defs():
                if later > index and other.register == register:
                    ended &= ~self._lane_mask(other)
        if index not in op.dead:
            reads = self._reads.get(register, [])
            for read in reads:
                if read.lane_mask & ended & lane_mask:
                    self._connect_data(node, index, read, register)
                read.lane_mask &= ~ended
            self._reads[register] = [read for read in reads if read.lane_mask]
        if self._around.def_counts[register] > 1:
            self._order_writes(node, register, lane_mask)

    def _order_writes(self, node: SUnit, register: str, lane_mask: int) -> None:
        writes = self._writes.setdefault(register, [])
        for write in writes:
            if write.lane_mask & lane_mask and write.node is not node:
                self._graph.connect(node, write.node, Kind.OUTPUT, 1, register)
                if rest := write.lane_mask & ~lane_mask:
                    writes.append(_Access(write.node, None, rest))
                write.node, write.lane_mask = node, write.lane_mask & lane_mask
        writes.append(_Access(node, None, lane_mask))
