"""Mutations that change latencies, so that other work fills a wait.

Follows `AMDGPUBarrierLatency.cpp` and `AMDGPUHazardLatency.cpp`.
"""

from collections.abc import Mapping

from ...target import Cpu, RegisterClass
from ..code.ops import Op
from .graph import Kind, ScheduleDAG, SUnit
from .latencies import COUNTER_WAITS

_COUNTED_TRAITS = dict[str, str](zip(COUNTER_WAITS, ("async-count", "tensor-count"), strict=True))
_MASK_HAZARD_FACTOR = 3


def add_barrier_latency(
    graph: ScheduleDAG, ops: list[Op], free_scopes: frozenset[int], signal_latency: int
) -> None:
    """A fence waits for the loads before it, and a barrier's wait for its signal."""
    for node, op in zip(graph.nodes, ops, strict=True):
        if op.name == "ATOMIC_FENCE" and op.operands[1].immediate not in free_scopes:
            for edge in node.predecessors:
                is_load = edge.source.may_load and "store" not in ops[edge.source.index].traits
                if edge.kind is Kind.BARRIER and is_load:
                    edge.latency += edge.source.latency
        elif op.name == "S_BARRIER_WAIT":
            for edge in node.predecessors:
                name = ops[edge.source.index].name
                if name == "S_BARRIER" or name.startswith("S_BARRIER_SIGNAL"):
                    edge.latency += signal_latency
        elif op.name in _COUNTED_TRAITS:
            _skip_outstanding_transfers(node, ops)


def _skip_outstanding_transfers(node: SUnit, ops: list[Op]) -> None:
    """A wait for a count of n lets the last n transfers run on."""
    wait = ops[node.index]
    trait, count = _COUNTED_TRAITS[wait.name], wait.operands[0].immediate or 0
    transfers = [n for n, op in enumerate(ops[: node.index]) if {trait, "lds-dma"} <= op.traits]
    for edge in node.predecessors:
        is_counted = edge.kind is Kind.DATA and edge.register in wait.opcode.implicit_uses
        if is_counted and trait in ops[edge.source.index].traits:
            if len(transfers) <= count or edge.source.index in transfers[len(transfers) - count :]:
                edge.latency = 1


def add_hazard_latency(
    graph: ScheduleDAG, ops: list[Op], cpu: Cpu, classes: Mapping[str, RegisterClass]
) -> None:
    """On GFX11 in wave64, a vector instruction is slow to read a mask that another one wrote."""
    if cpu.wave_size != 64 or "gfx11-insts" not in cpu.features or "gfx12-insts" in cpu.features:
        return
    for node, op in zip(graph.nodes, ops, strict=False):
        if "valu" not in op.traits or op.name in ("V_READLANE_B32", "V_READFIRSTLANE_B32"):
            continue
        for edge in node.successors:
            reader = ops[edge.target.index] if edge.kind is Kind.DATA else None
            if edge.register in classes:
                is_scalar = classes[edge.register].bank == "sgpr"
            else:
                is_scalar = not edge.register.startswith(("$vgpr", "$agpr"))
            if reader and "valu" in reader.traits and is_scalar:
                edge.surcharge = edge.latency * (_MASK_HAZARD_FACTOR - 1)
