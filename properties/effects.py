"""What an instruction reads, writes and must stay ordered with, from its text alone."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from ..model import Instruction, Operand
from ..model.mir import parse_memory_operand, parse_operand
from ..model.target import traits_of

SCHEDULING_HINTS = frozenset({"SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT"})

_LABELS = frozenset({"EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "CFI_INSTRUCTION", "PHI"})
_BOUNDARY_TRAITS = frozenset({"call", "terminator"})
_CONSTANT_SPACES = (4, 6)
_CONSTANT_SOURCES = ("constant-pool", "got", "jump-table", "%const.")
_SYNCHRONIZING = frozenset({"acquire", "release", "acq_rel", "seq_cst"})
_ORDERED = _SYNCHRONIZING | {"volatile", "monotonic"}
# The empty scope is the default, which LLVM does not print.
_SCOPE = re.compile(r'syncscope\("[^"]')
_MASK_OPERATION = re.compile(r"S_\w+_SAVEEXEC_B\d+")
_DATA_PREFETCH = re.compile(r"S_(?:BUFFER_)?PREFETCH_DATA|(?:FLAT|GLOBAL)_PREFETCH_")
_ASM_BITS = {"sideeffect": 1, "mayload": 8, "maystore": 16, "isconvergent": 32}
_ASM_TRAITS = {1: "side-effects", 8: "load", 16: "store", 32: "convergent"}
_ASM_DESCRIPTOR = re.compile(r"(reguse|regdef|regdef-ec|clobber|imm|mem|func)\b")
_MI_FLAGS = frozenset({
    "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nofpexcept", "nuw", "nsw", "nusw",
    "exact", "disjoint", "nneg", "samesign", "inbounds", "noconvergent",
})  # fmt: skip
NO_MI_FLAGS = frozenset[str]()
STATUS_SOURCES = {"$src_scc": "$scc", "$src_vccz": "$vcc", "$src_execz": "$exec"}

Read = tuple[str, int]
"""A unit and subregister lanes. $exec is left out: every vector instruction depends on it."""
Write = tuple[str, int, bool]
"""A unit, subregister lanes, and whether it is a physical register that nothing reads."""


class Role(IntEnum):
    """From the most free to the least. A bundle has the greatest role among its members."""

    PURE = 0
    """A function of its operands. Loads of constant memory are, too."""
    LOAD = 1
    """Also what may raise a floating-point exception: like a load, it may not pass a barrier."""
    EXEC = 2
    """Writes $exec, and is otherwise pure."""
    STORE = 3
    """A store, an export, or a volatile or relaxed atomic access."""
    BARRIER = 4
    """Has side effects, or may have any. Keeps its order against all of the above but EXEC."""
    CONTROL = 5
    """A branch, a return or a label."""


class Effects:
    __slots__ = (
        "instruction", "is_inherent_boundary", "key", "mi_flags", "operands", "ordering", "reads",
        "role", "traits", "writes", "writes_exec",
    )  # fmt: skip

    def __init__(self, instruction: Instruction) -> None:
        self.instruction = instruction
        opcode, operands, asm_bits = instruction.opcode, operands_of(instruction), 0
        if opcode.startswith("INLINEASM") and len(operands) >= 2:
            operands, asm_bits = _read_inline_asm(operands)
        self.operands: tuple[Operand, ...] = operands
        """Those that carry meaning."""
        nature = _nature_of(opcode, instruction.flags, instruction.memory, asm_bits)
        self.traits, self.mi_flags, self.ordering, self.role, self.is_inherent_boundary = nature
        key: list[object] = [opcode, self.ordering, self.mi_flags]
        self.reads: list[Read] = []
        self.writes: list[Write] = []
        self.writes_exec = False
        for meaning, read, write in map(_use_of, operands):
            key.append(meaning)
            if read:
                self.reads.append(read)
            elif write:
                self.writes.append(write)
                if write[0] == "$exec":
                    self.writes_exec = self.is_inherent_boundary = True
                    self.role = max(self.role, Role.EXEC)
        if instruction.members:
            self._add_members(key)
        self.key = tuple(key)
        """Equal for instructions that differ only in operand flags, classes and alias data."""

    def _add_members(self, key: list[object]) -> None:
        if self.instruction.opcode == "BUNDLE":
            del key[1:]
        for member in map(effects_of, self.instruction.members):
            key.append(member.key)
            self.reads += member.reads
            self.writes += member.writes
            self.writes_exec |= member.writes_exec
            self.is_inherent_boundary |= member.is_inherent_boundary
            self.traits |= member.traits
            self.role = max(self.role, member.role)


class _Nature(NamedTuple):
    """The effects that do not depend on the operands."""

    traits: frozenset[str]
    mi_flags: frozenset[str]
    """The MI flags that let later passes assume something."""
    ordering: frozenset[str] | None
    """The words that make an access volatile or atomic, and its scope."""
    role: Role
    is_inherent_boundary: bool
    """A scheduling boundary by what it does: it may affect code with which it shares no operand."""


@lru_cache(maxsize=1 << 14)
def _nature_of(
    opcode: str, flags: tuple[str, ...], memory: tuple[str, ...], asm_bits: int
) -> _Nature:
    traits = traits_of(opcode) | {trait for bit, trait in _ASM_TRAITS.items() if asm_bits & bit}
    mi_flags = _MI_FLAGS.intersection(flags) or NO_MI_FLAGS
    role = _role(opcode, traits, mi_flags, memory)
    is_inherent_boundary = role is Role.CONTROL or not _BOUNDARY_TRAITS.isdisjoint(traits)
    return _Nature(traits, mi_flags, _ordering(memory), role, is_inherent_boundary)


@lru_cache(maxsize=1 << 17)
def _use_of(operand: Operand) -> tuple[str, Read | None, Write | None]:
    """What the operand adds to the instruction's key, and what it reads or writes."""
    unit = operand.unit
    if operand.is_def and unit:
        is_dead = not operand.is_virtual and "dead" in operand.flags
        return intern(f"def {operand.plain}"), None, (unit, operand.lanes, is_dead)
    if "undef" in operand.flags and not operand.is_def:
        return intern(f"undef {operand.plain}"), None, None
    return intern(operand.plain), (unit, operand.lanes) if unit and unit != "$exec" else None, None


def _role(
    opcode: str, traits: frozenset[str], mi_flags: frozenset[str], memory: tuple[str, ...]
) -> Role:
    if "call" in traits or "unknown" in traits:
        return Role.BARRIER
    if ("terminator" in traits and not opcode.endswith("_term")) or opcode in _LABELS:
        return Role.CONTROL
    if _DATA_PREFETCH.match(opcode):
        return Role.PURE  # It neither faults nor changes a value, whatever a release declares.
    if "side-effects" in traits and opcode not in SCHEDULING_HINTS:
        return Role.EXEC if _MASK_OPERATION.fullmatch(opcode) else Role.BARRIER
    if "export" in traits:
        return Role.STORE
    if "load" in traits or "store" in traits:
        return _memory_role(memory, "store" in traits)
    return Role.LOAD if "fp-exception" in traits and "nofpexcept" not in mi_flags else Role.PURE


def _read_inline_asm(operands: tuple[Operand, ...]) -> tuple[tuple[Operand, ...], int]:
    """The operands less their descriptors, which LLVM versions spell differently; the options."""
    code, options, *rest = operands
    bits = options.immediate
    if bits is None:
        bits = sum(_ASM_BITS.get(word, 0) for word in options.text.split())
    bits &= sum(_ASM_TRAITS)
    kept = [code, parse_operand(str(bits))]
    described = 0
    for operand in rest:
        if described or operand.register:
            kept.append(operand)
            described = max(described - 1, 0)
        elif operand.immediate is not None:
            described = operand.immediate >> 3 & 0x1FFF
        elif _ASM_DESCRIPTOR.match(operand.text):
            described = 1
    return tuple(kept), bits


def operands_of(instruction: Instruction) -> tuple[Operand, ...]:
    """With a read of each register that an operand such as `$src_scc` tests."""
    if "$src_" not in instruction.text:
        return instruction.operands
    tested = filter(None, (STATUS_SOURCES.get(o.register) for o in instruction.operands))
    return *instruction.operands, *map(parse_operand, tested)


def _ordering(memory: tuple[str, ...]) -> frozenset[str] | None:
    accesses = filter(None, map(parse_memory_operand, memory))
    words = (word for access in accesses for word in access.words)
    return frozenset(word for word in words if word in _ORDERED or _SCOPE.match(word)) or None


def _memory_role(memory: tuple[str, ...], stores: bool) -> Role:
    accesses = [access for access in map(parse_memory_operand, memory) if access]
    if not memory or len(accesses) < len(memory):
        return Role.BARRIER
    if any(not _SYNCHRONIZING.isdisjoint(access.words) for access in accesses):
        return Role.BARRIER
    if stores or any(access.is_ordered for access in accesses):
        return Role.STORE
    is_constant = all(
        "invariant" in access.words
        or access.address_space in _CONSTANT_SPACES
        or access.pointer.startswith(_CONSTANT_SOURCES)
        for access in accesses
    )
    return Role.PURE if is_constant else Role.LOAD


effects_of = lru_cache(maxsize=1 << 17)(Effects)


def code_of(instructions: Iterable[Instruction]) -> list[Effects]:
    """The effects of all but the debug instructions."""
    return [effects_of(i) for i in instructions if "DBG_" not in i.opcode or not i.is_debug]


def class_of(effects: Effects) -> str:
    """A coarse name for signatures, which should not change when a case is shrunk."""
    traits = effects.traits
    if "load" in traits or "store" in traits:
        return "store" if "store" in traits else "load"
    if effects.writes_exec:
        return "exec write"
    if effects.role >= Role.BARRIER:
        return "barrier"
    if effects.instruction.opcode.startswith(("V_MFMA", "V_SMFMAC", "V_WMMA", "V_SWMMAC")):
        return "matrix"
    return "ALU"
