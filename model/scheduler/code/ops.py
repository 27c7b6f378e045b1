"""An instruction or bundle with an identity, and with the flags that scheduling changes.

Follows `MachineInstr` in `MachineInstr.cpp`, and the predicates of `SIInstrInfo.h`.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from ...mir import Instruction, MemoryOperand, Operand, parse_memory_operand
from ...target import Opcode, RegisterClass, count_words, find_opcode, physical_lane_mask
from ..errors import NotModelled

LaneMasks = dict[str, int]
"""Subregister lanes by virtual register. Each word of a physical one is a key too, with one bit."""

CONSTANT_REGISTERS = ("$sgpr_null", "$src_shared", "$src_private")
"""By the start of their names."""
CONSTANT_SOURCES = ("got", "constant-pool", "jump-table")
_OF_ANY_MEMBER = frozenset(
    {"load", "store", "side-effects", "call", "terminator", "barrier", "fp-exception"}
)
_ASM_PROPERTIES = (
    (1, "sideeffect", "side-effects"), (8, "mayload", "load"), (16, "maystore", "store"),
)  # fmt: skip
_IMAGE = frozenset({"mimg", "vimage", "vsample"})
_VECTOR_MEMORY = _IMAGE | {"mubuf", "mtbuf", "flat"}
_ACCUMULATOR_MOVES = ("V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_READ_B32_e64")
_COPY_LIKE = ("COPY", "PHI", "INSERT_SUBREG", "SUBREG_TO_REG", "REG_SEQUENCE", "COPY_LANEMASK")


@cache
def physical_words(register: str) -> tuple[str, ...]:
    """`$vgpr2_vgpr3` is `$vgpr.2` and `$vgpr.3`."""
    file, lane_mask = physical_lane_mask(register)
    return tuple(
        f"{file}.{n}" for n in range((lane_mask.bit_length() + 1) // 2) if lane_mask >> 2 * n & 3
    )


def is_read(operand: Operand) -> bool:
    return not operand.is_def and "undef" not in operand.flags and "internal" not in operand.flags


def _known_opcode(name: str) -> Opcode:
    opcode = find_opcode(name)
    if not opcode:
        raise NotModelled(f"the opcode {name}")
    return opcode


@cache
def _opcode_traits(name: str) -> frozenset[str]:
    """The declared traits, and the groups that LLVM forms from them."""
    traits = _known_opcode(name).traits
    is_mfma = "mai" in traits and name not in _ACCUMULATOR_MOVES
    is_transfer = "valu" in traits and not traits.isdisjoint(("mubuf", "flat"))
    groups = {
        "image": not traits.isdisjoint(_IMAGE),
        "buffer": "mubuf" in traits or "mtbuf" in traits,
        "vmem": not traits.isdisjoint(_VECTOR_MEMORY),
        "matrix": is_mfma or "wmma" in traits or "swmmac" in traits,
        "lds-dma": is_transfer or "tensor-count" in traits,
        "transient": "meta" in traits or name in _COPY_LIKE,
    }
    return traits | {group for group, applies in groups.items() if applies}


def _instruction_traits(instruction: Instruction) -> frozenset[str]:
    traits = _opcode_traits(instruction.opcode)
    if instruction.opcode.startswith("INLINEASM"):
        extra = instruction.operands[1]
        bits, words = extra.immediate or 0, re.findall(r"\w+", extra.text)
        traits |= {trait for bit, word, trait in _ASM_PROPERTIES if bits & bit or word in words}
    for member in instruction.members:
        traits |= _instruction_traits(member) & _OF_ANY_MEMBER
    return traits - {"fp-exception"} if "nofpexcept" in instruction.flags else traits


class Op:
    __slots__ = (
        "dead", "instruction", "is_debug", "memory", "name", "named_reads", "opcode",
        "operands", "reads", "traits", "undef", "writes",
    )  # fmt: skip

    def __init__(self, instruction: Instruction, classes: Mapping[str, RegisterClass]) -> None:
        self.become(instruction, classes)
        defs = [(index, o) for index, o in enumerate(self.operands) if o.is_def]
        self.undef = {index for index, operand in defs if "undef" in operand.flags}
        """The positions of the defs with this flag. The operands keep the flags of the input."""
        self.dead = {index for index, operand in defs if "dead" in operand.flags}

    def become(self, instruction: Instruction, classes: Mapping[str, RegisterClass]) -> None:
        """Take on another opcode or other registers, with the operands in the same places."""
        self.instruction = instruction
        self.name = instruction.opcode
        self.opcode = _known_opcode(self.name)
        self.traits = _instruction_traits(instruction)
        self.is_debug = instruction.is_debug
        self.memory = tuple(map(_known_access, instruction.memory))
        self.operands = instruction.operands
        """With those of a bundle's members after its own."""
        for member in instruction.members:
            self.operands += member.operands
        self.writes: LaneMasks = {}
        self.named_reads: LaneMasks = {}
        for operand in () if self.is_debug else self.operands:
            if operand.register and (operand.is_def or is_read(operand)):
                masks = self.writes if operand.is_def else self.named_reads
                if operand.is_virtual:
                    register = operand.register
                    masks[register] = (
                        masks.get(register, 0) | operand.lanes & classes[register].lane_mask
                    )
                else:
                    masks.update(dict.fromkeys(physical_words(operand.register), 1))
        self.reads = self.named_reads
        """Liveness narrows these to the subregister lanes that have a value."""

    def __repr__(self) -> str:
        return f"Op({self.instruction.text!r})"

    def named(self, name: str) -> Operand | None:
        index = self.opcode.positions.get(name)
        return None if index is None else self.operands[index]

    def number(self, name: str) -> int:
        operand = self.named(name)
        return (operand.immediate or 0) if operand else 0

    def virtual_defs(self) -> Iterator[tuple[int, Operand]]:
        """Those of the instruction itself, or of a bundle's header."""
        return (
            (n, o) for n, o in enumerate(self.instruction.operands) if o.is_def and o.is_virtual
        )

    def keeps_rest_of(self, register: str) -> bool:
        """Whether it writes a part of the register, and so reads the whole."""
        return any(
            operand.is_def and operand.register == register and operand.subregister
            for index, operand in enumerate(self.operands)
            if index not in self.undef and "internal" not in operand.flags
        )

    def clobbers_early(self, register: str) -> bool:
        slots = self.opcode.operands
        return any(
            "early-clobber" in operand.flags or (index < len(slots) and slots[index].early_clobber)
            for index, operand in self.virtual_defs()
            if operand.register == register
        )

    def rename(
        self, index: int, register: str, classes: Mapping[str, RegisterClass], whole: bool = False
    ) -> None:
        """Put another register in one operand; with `whole`, it loses its subregister index."""
        positions = iter(range(len(self.operands)))

        def change(operand: Operand) -> Operand:
            if next(positions) != index:
                return operand
            return operand.replace(register, "" if whole else None, "")

        self.become(self.instruction.map_operands(change), classes)

    @property
    def is_ordered(self) -> bool:
        """Whether it may touch memory in a way that must keep its place."""
        if self.traits.isdisjoint(("load", "store", "call", "side-effects")):
            return False
        return not self.memory or any(access.is_ordered for access in self.memory)

    @property
    def is_invariant_load(self) -> bool:
        return "load" in self.traits and bool(self.memory) and all(map(_is_invariant, self.memory))


def operand_bytes(operand: Operand, classes: Mapping[str, RegisterClass]) -> int:
    if operand.is_virtual and not operand.subregister:
        return classes[operand.register].bits // 8
    return 2 if operand.lanes.bit_count() == 1 else 4 * count_words(operand.lanes)


def bank_of(operand: Operand, classes: Mapping[str, RegisterClass]) -> str:
    if operand.is_virtual:
        return classes[operand.register].bank
    return operand.unit[1:] if operand.unit in ("$vgpr", "$agpr") else "sgpr"


def _known_access(text: str) -> MemoryOperand:
    access = parse_memory_operand(text)
    if not access:
        raise NotModelled(f"the memory operand {text}")
    return access


def _is_invariant(access: MemoryOperand) -> bool:
    if access.is_ordered or "store" in access.words:
        return False
    is_constant = access.pointer in CONSTANT_SOURCES
    return is_constant or {"invariant", "dereferenceable"} <= access.words
