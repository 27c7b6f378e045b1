"""The opcodes that a CPU has, in families that the generator can use alike."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from itertools import count

from ...model.target import Cpu, find_opcode, pseudo_opcodes
from .forms import Form, Slot, form_of
from .frames import SCRATCH_RESOURCE, has_flat_scratch
from .registers import class_name


class Family(Enum):
    VECTOR = auto()
    SCALAR = auto()
    HALF = auto()
    CROSS_LANE = auto()
    CONSTANT = auto()
    GLOBAL = auto()
    LDS = auto()
    BUFFER = auto()
    ATOMIC = auto()
    INTO_LDS = auto()
    STACK = auto()
    IMAGE = auto()
    EXPORT = auto()


Vocabulary = dict[Family, list[Form]]

_MOST_ALIKE = 6
"""Opcodes with the same operands, traits and timing are all one to a scheduler."""
_NOT_ARITHMETIC = frozenset(
    {"side-effects", "load", "store", "terminator", "mai", "wmma", "swmmac"}
)
# These have rules or effects that their operands do not show.
_SPECIAL = re.compile(r"MOVREL|INTERP|PERMLANE|SWAP|DIV_SCALE|_e64_dpp|dpp8|fake16|PC_|S_WQM|CMPX")
# The tables list these for the CPU, but LLVM has no encoding for them there and never selects them.
_UNENCODED = {
    "gfx908": r"V_MAD_[FIU]16_gfx9_e64|V_(PK_FMAC_F16|SCREEN_PARTITION_4SE_B32)_dpp",
    **dict.fromkeys(("gfx1100", "gfx1201", "gfx1250"), r"V_DOT4_I32_I8|V_DOT8_I32_I4"),
}
_DATA = r"(?P<data>[US]?BYTE|[US]?SHORT|DWORD(?:X\d+)?)(?:_D16(?:_HI)?)?"
_UPDATE = r"(?:ADD|SUB|AND|OR|XOR|SWAP|[SU]?MIN|[SU]?MAX|INC|DEC)"
_ACCESSES = (
    (Family.LDS, r"DS_(?:READ|WRITE)(?:2|2ST64)?_[BUI](?P<data>\d+)(?:_D16(?:_HI)?)?_gfx9"),
    (Family.GLOBAL, rf"FLAT_(?:LOAD|STORE)_{_DATA}"),
    (Family.GLOBAL, rf"GLOBAL_(?:LOAD|STORE)_{_DATA}(?:_SADDR)?"),
    (Family.BUFFER, rf"BUFFER_(?:LOAD|STORE)_{_DATA}(?:_VBUFFER)?_OFF(?:SET|EN)"),
    (Family.BUFFER, rf"S_BUFFER_LOAD_{_DATA}_IMM"),
    (Family.ATOMIC, rf"DS_{_UPDATE}(?:_RTN)?_[BUI](?P<data>32|64)_gfx9"),
    (Family.ATOMIC, rf"GLOBAL_ATOMIC_{_UPDATE}(?P<data>_X2)?(?:_SADDR)?(?:_RTN)?"),
)
_FLAT_STACK = rf"SCRATCH_(?:LOAD|STORE)_{_DATA}_SADDR"
_BUFFER_STACK = rf"BUFFER_(?:LOAD|STORE)_{_DATA}_OFFEN"
_STACK_ADDRESS: dict[str | int, str] = {
    "saddr": "%stack.0",
    "vaddr": "%stack.0",
    "srsrc": SCRATCH_RESOURCE,
}
_BYTES = {"BYTE": 1, "SHORT": 2, "DWORD": 4, "_X2": 8, "": 4}
_SPACES = {"DS": 3, "GLOBAL": 1, "BUFFER": 8, "S": 8}
_IMAGE_SUFFIXES = {"gfx908": "", "gfx1030": "_gfx10", "gfx1100": "_gfx11", "gfx1201": "_gfx12"}


@cache
def vocabulary(cpu: Cpu, refused: frozenset[str] = frozenset()) -> Vocabulary:
    """`refused` are the opcodes that the LLVM under test lacks, or spells in another way."""
    if refused:
        everything = vocabulary(cpu).items()
        return {family: [f for f in own if f.opcode not in refused] for family, own in everything}
    families: Vocabulary = {family: [] for family in Family}
    is_unencoded = re.compile(_UNENCODED.get(cpu.name, "")).fullmatch
    names = [name for name in pseudo_opcodes(cpu.name) if not is_unencoded(name)]
    for family, form in (*_arithmetic(cpu, names), *_accesses(cpu, names), *_others(cpu, names)):
        if form:
            families[family].append(form)
    return families


def samples(cpu: Cpu) -> dict[str, str]:
    """An instruction of each opcode, with which to ask an LLVM whether it reads it."""
    numbers = count()

    def register(slot: Slot) -> str:
        return f"%{next(numbers)}:{class_name(slot.bank, slot.words, cpu.aligns_vgprs)}"

    def line(form: Form) -> str:
        results = list(map(register, form.results))
        inputs = [f"undef {register(slot)}" for slot in form.inputs]
        code = form.code.format(*inputs, old=f"undef {results and results[0]}", offset=0)
        return f"{', '.join(results)} = {code}" if results else code

    # A buffer opcode is asked about in its plain form, which needs no reserved register.
    forms = (form for own in vocabulary(cpu).values() for form in own)
    return {form.opcode: line(form) for form in forms if SCRATCH_RESOURCE not in form.code}


def _arithmetic(cpu: Cpu, names: list[str]) -> Iterator[tuple[Family, Form]]:
    seen = Counter[object]()
    for name in (name for name in names if name[:2] in ("V_", "S_") and not _SPECIAL.search(name)):
        opcode = find_opcode(name)
        if not opcode or not opcode.defs or not _NOT_ARITHMETIC.isdisjoint(opcode.traits):
            continue
        form = form_of(name, cpu, {})
        if not form or not form.inputs or "$m0" in opcode.implicit_uses:
            continue
        likeness = opcode.traits, opcode.timing, form.results, form.inputs, form.is_tied
        seen[likeness] += 1
        if seen[likeness] > _MOST_ALIKE:
            continue
        if "salu" in opcode.traits:
            yield Family.SCALAR, form
        elif any(slot.bank == "sgpr" for slot in form.inputs):
            continue
        elif "dpp" in opcode.traits:
            if all(slot.words == 1 for slot in (*form.results, *form.inputs)):
                yield Family.CROSS_LANE, form
        else:
            yield Family.VECTOR if form.results[0].words else Family.HALF, form


def _accesses(cpu: Cpu, names: list[str]) -> Iterator[tuple[Family, Form | None]]:
    is_gfx12 = "gfx12-insts" in cpu.features
    stack = _FLAT_STACK if has_flat_scratch(cpu) else _BUFFER_STACK
    for family, pattern in (*_ACCESSES, (Family.STACK, stack)):
        for match in filter(None, map(re.compile(pattern).fullmatch, names)):
            name, size = match[0], _bytes(match["data"] or "")
            if name.startswith("BUFFER") and is_gfx12 != ("VBUFFER" in name):
                continue
            constants: dict[str | int, str] = {
                "offset": "{offset}",
                "offset1": "1",
                "soffset": "$sgpr_null" if is_gfx12 else "0",
                "cpol": str(int("_RTN" in name)),
                **(_STACK_ADDRESS if family is Family.STACK else {}),
            }
            memory = [_memory_operand(name, family, size)] * (
                2 if re.match(r"DS_[A-Z]+2", name) else 1
            )
            form = form_of(name, cpu, constants, ", ".join(memory))
            yield family, form and form._replace(access_bytes=size)


def _bytes(data: str) -> int:
    if data.isdigit():
        return int(data) // 8
    return (
        4 * int(data[6:])
        if data.startswith("DWORDX")
        else _BYTES[re.sub("^[US](?=[BS])", "", data)]
    )


def _memory_operand(name: str, family: Family, size: int) -> str:
    is_load = "LOAD" in name or "READ" in name
    action = "load store monotonic" if family is Family.ATOMIC else "load" if is_load else "store"
    direction = "from" if is_load else "into"
    place = f" {direction} %stack.0 + {{offset}}" if family is Family.STACK else ""
    space = 5 if family is Family.STACK else _SPACES.get(name.partition("_")[0])
    return f"({action} (s{8 * size}){place}{f', addrspace {space}' if space else ''})"


def _others(cpu: Cpu, names: list[str]) -> Iterator[tuple[Family, Form | None]]:
    for name in ("AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO") if cpu.unified_vgprs else ():
        yield Family.CONSTANT, form_of(name, cpu, {"src0": "{offset}"})
    if "GLOBAL_LOAD_LDS_DWORD" in names:
        memory = f"(load (s32), addrspace 1), (store (s{32 * cpu.wave_size}), addrspace 3)"
        yield Family.INTO_LDS, form_of("GLOBAL_LOAD_LDS_DWORD", cpu, {}, memory)
    if "EXP" in names:
        yield Family.EXPORT, form_of("EXP", cpu, {0: "{offset}", 7: "15"})
    for action in ("load", "store") if cpu.name in _IMAGE_SUFFIXES else ():
        name = f"IMAGE_{action.upper()}_V1_V1{_IMAGE_SUFFIXES[cpu.name]}"
        one_channel: dict[str | int, str] = {3: "1"}
        memory = f"(dereferenceable {action} (s32), addrspace 8)"
        yield Family.IMAGE, form_of(name, cpu, one_channel, memory)
