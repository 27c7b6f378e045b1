"""SCHED_BARRIER with a mask: the part of the IGroupLP mutation that needs no solver.

Follows `IGroupLPDAGMutation::addSchedBarrierEdges` in `AMDGPUIGroupLP.cpp`.
"""

from collections.abc import Mapping
from enum import IntFlag

from ...target import RegisterClass
from ..code.ops import Op, bank_of, operand_bytes
from ..errors import NotModelled
from .graph import Kind, ScheduleDAG

GROUPING_OPCODES = ("SCHED_GROUP_BARRIER", "IGLP_OPT")


class Mask(IntFlag):
    ALU = 0x1
    VALU = 0x2
    SALU = 0x4
    MFMA = 0x8
    VMEM = 0x10
    VMEM_READ = 0x20
    VMEM_WRITE = 0x40
    DS = 0x80
    DS_READ = 0x100
    DS_WRITE = 0x200
    TRANS = 0x400
    LDS_DMA = 0x800


_FAMILIES = {
    Mask.ALU: Mask.VALU | Mask.SALU | Mask.MFMA | Mask.TRANS,
    Mask.VMEM: Mask.VMEM_READ | Mask.VMEM_WRITE | Mask.LDS_DMA,
    Mask.DS: Mask.DS_READ | Mask.DS_WRITE | Mask.LDS_DMA,
}


def apply_barrier_masks(
    graph: ScheduleDAG, ops: list[Op], classes: Mapping[str, RegisterClass]
) -> None:
    """An edge that would close a cycle is left out, so a cluster can carry an access across."""
    kinds: list[list[Mask]] = []
    for barrier, op in zip(reversed(graph.nodes), reversed(ops), strict=True):
        if op.name == "SCHED_GROUP_BARRIER" or (op.name == "IGLP_OPT" and not kinds):
            raise NotModelled("the IGroupLP solver")
        if op.name != "SCHED_BARRIER":
            continue
        kinds = kinds or [_kinds_of_parts(other, classes) for other in ops]
        blocked = blocked_kinds(op.operands[0].immediate or 0)
        for node, parts in zip(graph.nodes, kinds, strict=True):
            if all(part & blocked for part in parts):
                upper, lower = (node, barrier) if node.index < barrier.index else (barrier, node)
                graph.try_connect(upper, lower, Kind.ARTIFICIAL)


def blocked_kinds(allowed: int) -> Mask:
    """Allowing a family allows its members, and allowing a member unblocks the family's own bit."""
    blocked = ~Mask(allowed & sum(Mask))
    for family, members in _FAMILIES.items():
        if family not in blocked:
            blocked &= ~members
        elif members not in blocked:
            blocked &= ~family
    return blocked


def _kinds_of_parts(op: Op, classes: Mapping[str, RegisterClass]) -> list[Mask]:
    parts = (
        [Op(member, classes) for member in op.instruction.members] if op.name == "BUNDLE" else [op]
    )
    return [_asm_kinds(p, classes) if p.name.startswith("INLINEASM") else _kinds(p) for p in parts]


def _kinds(op: Op) -> Mask:
    traits = op.traits
    loads, stores, is_transfer = "load" in traits, "store" in traits, "lds-dma" in traits
    computes = not loads and not stores
    is_vmem = "vmem" in traits and not is_transfer
    applies = {
        Mask.ALU: computes and not traits.isdisjoint(("valu", "matrix", "salu", "trans")),
        Mask.VALU: computes and "valu" in traits and traits.isdisjoint(("matrix", "trans")),
        Mask.SALU: computes and "salu" in traits,
        Mask.MFMA: "matrix" in traits,
        Mask.VMEM: "vmem" in traits or is_transfer,
        Mask.VMEM_READ: is_vmem and loads,
        Mask.VMEM_WRITE: is_vmem and stores,
        Mask.DS: "ds" in traits or is_transfer,
        Mask.DS_READ: "ds" in traits and loads,
        Mask.DS_WRITE: "ds" in traits and stores,
        Mask.TRANS: "trans" in traits,
        Mask.LDS_DMA: is_transfer,
    }
    return Mask(0 if "meta" in traits else sum(kind for kind in applies if applies[kind]))


def _asm_kinds(op: Op, classes: Mapping[str, RegisterClass]) -> Mask:
    """LLVM infers what inline assembly does from its registers."""
    registers = [
        (o, bank_of(o, classes), operand_bytes(o, classes)) for o in op.operands if o.register
    ]
    vectors = [(operand, size) for operand, bank, size in registers if bank in ("vgpr", "av")]
    has_sgprs = any(bank == "sgpr" for _, bank, _ in registers)
    is_matrix = any(bank in ("agpr", "av") or size > 16 for _, bank, size in registers)
    has_lds_address = any(size == 4 and not operand.is_def for operand, size in vectors)
    loads, stores = "load" in op.traits, "store" in op.traits
    kinds = Mask.MFMA if is_matrix else Mask(0)
    if not loads and not stores:
        if vectors and not is_matrix:
            kinds |= Mask.VALU | Mask.ALU
        elif has_sgprs and not vectors:
            kinds |= Mask.SALU | Mask.ALU
    if vectors and loads:
        kinds |= Mask.DS | Mask.DS_READ if has_lds_address else Mask.VMEM | Mask.VMEM_READ
    if vectors and stores:
        kinds |= Mask.DS | Mask.DS_WRITE if has_lds_address else Mask.VMEM | Mask.VMEM_WRITE
    return kinds
