"""The classes of instruction that the mask of a `SCHED_BARRIER` names."""

from functools import reduce
from operator import or_

from ..effects import Effects, code_of

_ALU, _VALU, _SALU, _MATRIX, _VMEM, _VMEM_READ, _VMEM_WRITE, _DS, _DS_READ, _DS_WRITE, _TRANS = (
    1 << bit for bit in range(11)
)
_LDS_DMA = 1 << 11
_VMEM_TRAITS = ("mubuf", "mtbuf", "flat", "mimg", "vimage", "vsample")


def mask_classes(effects: Effects) -> int:
    """Every bit that may let the instruction pass, in any LLVM version.

    LLVM holds back a bundle only if it would hold back each member.
    """
    if members := effects.instruction.members:
        own = [mask_classes(e) for e in code_of(members) if "meta" not in e.traits]
        return reduce(or_, own, 0) if all(own) else 0
    if "meta" in (traits := effects.traits):
        return 0
    loads, stores = "load" in traits, "store" in traits
    classes = 0
    if "valu" in traits:
        is_matrix = not traits.isdisjoint(("mai", "wmma", "swmmac"))
        classes |= _ALU | _VALU | _MATRIX * is_matrix | _TRANS * ("trans" in traits)
    if "salu" in traits:
        classes |= _ALU | _SALU
    is_dma = (loads or stores) and "LDS" in effects.instruction.opcode
    if not traits.isdisjoint(_VMEM_TRAITS):
        classes |= _VMEM | _VMEM_READ * loads | _VMEM_WRITE * stores | _LDS_DMA * is_dma
    if "ds" in traits or is_dma:
        classes |= (
            _DS | _DS_READ | _DS_WRITE
            if loads == stores
            else _DS | (_DS_READ if loads else _DS_WRITE)
        )
    return classes
