"""Where an instruction's operands say that it accesses memory."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ...model import Instruction
from ...model.mir import MemoryOperand, parse_memory_operand
from ...model.target import find_opcode, traits_of

_GLOBAL, _LDS, _GDS = frozenset({"global"}), frozenset({"LDS"}), frozenset({"GDS"})
# A function reaches its stack through a buffer or through scratch instructions, never both.
_PRIVATE = frozenset({"scratch", "stack buffer"})
_ANYWHERE = _GLOBAL | _LDS | _PRIVATE
_ADDRESS_SPACES = {2: _GDS, 3: _LDS, 5: _PRIVATE} | dict.fromkeys((1, 4, 6, 7, 8, 9), _GLOBAL)
_BASE_OPERANDS = ("addr", "sbase", "srsrc", "saddr", "vaddr", "soffset")
_TWO_ADDRESSES = re.compile(r"DS_(?:READ|WRITE|WRXCHG)2(ST64)?_(?:RTN_)?B(32|64)")
_LOADS_INTO_LDS = re.compile(r"(?:GLOBAL|SCRATCH)_LOAD_LDS_|BUFFER_LOAD_\w+_LDS_")
_MOST_BYTES_PER_LANE, _MOST_LANES = 16, 64
_BUFFER_MODE = re.compile(r"OFFEN|IDXEN|BOTHEN|ADDR64|$")


@dataclass(frozen=True, slots=True)
class Address:
    form: tuple[str, ...]
    """Two addresses can be compared if they are formed in the same way."""
    bases: tuple[int, ...]
    """The positions of the operands that make up the base."""
    ranges: tuple[tuple[int, int], ...]
    """Offsets from the base and sizes, in bytes."""

    def overlap(self, other: "Address") -> int | None:
        """An offset that both access, given the same base."""
        for start, size in self.ranges:
            for other_start, other_size in other.ranges:
                if start < other_start + other_size and other_start < start + size:
                    return max(start, other_start)
        return None


def memory_operands(instruction: Instruction) -> list[MemoryOperand]:
    accesses = [access for access in map(parse_memory_operand, instruction.memory) if access]
    if _LOADS_INTO_LDS.match(instruction.opcode):
        return [*map(_as_transferred, accesses)]
    return accesses


def _as_transferred(access: MemoryOperand) -> MemoryOperand:
    """Up to LLVM 22, a load into LDS gives poison for its source and one work-item's size."""
    if access.pointer.endswith(("poison`", "undef`")):
        return replace(access, pointer="")
    if "store" in access.words and access.size and access.size <= _MOST_BYTES_PER_LANE:
        return replace(access, size=max(access.size, 4) * _MOST_LANES)
    return access


def spaces_of(access: MemoryOperand) -> frozenset[str]:
    return _ADDRESS_SPACES.get(access.address_space, _ANYWHERE | _GDS)


@lru_cache(maxsize=1 << 14)
def reachable_spaces(instruction: Instruction) -> frozenset[str]:
    """The memories that the instruction may touch, by its opcode and its memory operands."""
    traits, accesses = traits_of(instruction.opcode), memory_operands(instruction)
    declared = frozenset[str]().union(*map(spaces_of, accesses))
    if "export" in traits:
        target = instruction.operands[0].immediate if instruction.operands else None
        # LLVM sends positions first on purpose; order matters within each kind.
        return frozenset({"position export" if target in range(12, 17) else "export"})
    if "ds" in traits:
        return _GDS if declared == _GDS else _LDS
    if "flat-scratch" in traits:
        possible = frozenset({"scratch"})
    elif "mubuf" in traits or "mtbuf" in traits:
        possible = frozenset({"stack buffer"}) if declared == _PRIVATE else _GLOBAL
    elif not traits.isdisjoint(("flat-global", "smem", "mimg", "vimage", "vsample")):
        possible = _GLOBAL
    else:
        return declared
    return possible | _LDS if _moves_through_lds(instruction) else possible


def _moves_through_lds(instruction: Instruction) -> bool:
    return "LDS" in instruction.opcode


@lru_cache(maxsize=1 << 14)
def address_of(instruction: Instruction) -> Address | None:
    """None unless the instruction accesses a base plus constants, and nothing else."""
    opcode, accesses = find_opcode(instruction.opcode), memory_operands(instruction)
    explicit = [operand for operand in instruction.operands if not operand.is_implicit]
    if not opcode or len(explicit) != len(opcode.operands) or _moves_through_lds(instruction):
        return None
    family = opcode.traits & {"ds", "flat", "mubuf", "mtbuf", "smem"}
    constants = {name: explicit[at].immediate for name, at in opcode.positions.items()}
    bases = [name for name in _BASE_OPERANDS if constants.get(name, 0) is None]
    if not family or not bases:
        return None
    if two := _TWO_ADDRESSES.match(opcode.name):
        size = int(two[2]) // 8
        stride = size * (64 if two[1] else 1)
        ranges = [((constants[name] or 0) % 256 * stride, size) for name in ("offset0", "offset1")]
    elif len(accesses) == 1 and accesses[0].size and constants.get("offset", 0) is not None:
        offset = (constants.get("offset") or 0) + (constants.get("soffset") or 0)
        ranges = [(offset, accesses[0].size)]
    else:
        return None
    mode = _BUFFER_MODE.search(opcode.name)
    form = ("".join(family).replace("mtbuf", "mubuf"), mode[0] if mode else "", *bases)
    return Address(form, tuple(opcode.positions[name] for name in bases), tuple(ranges))
