"""Loads, stores and atomics. Memory operands always tell the truth about the access."""

import re

from ..building import operands
from ..building.builder import Builder, Value
from ..options import Feature

SPACES = (Feature.GLOBAL_MEMORY, Feature.LDS, Feature.BUFFERS)
IR_POINTERS = ("a", "b")
"""Parameters of the IR function, and the roles of the registers that hold them."""
_NEVER_STORED = 1024
"""The offsets from here on hold what is invariant."""
_DWORDS = {1: "DWORD", 2: "DWORDX2", 4: "DWORDX4", 8: "DWORDX8", 16: "DWORDX16"}


def spaces(b: Builder) -> list[Feature]:
    return [space for space in SPACES if space in b.features]


def _access(b: Builder, space: Feature, words: int, data: str, index: Value | None) -> str:
    """The code of a store of the data, or of a load if there is none."""
    size, offset = _DWORDS[words], 4 * words * b.choices.below(6)
    quality = "volatile " if b.sometimes(Feature.ATOMICS, 15) else ""
    if not data and not quality and space is Feature.GLOBAL_MEMORY and b.choices.percent(30):
        quality, offset = "dereferenceable invariant ", _NEVER_STORED + offset
    action, stored = ("STORE", f"{data}, ") if data else ("LOAD", "")
    lane_index = b.argument(b.choices.pick(("workitem_id", "offset"))) if index is None else index
    address_space, implicit, place = 1, "implicit $exec", ""
    if space is Feature.LDS:
        opcode, address_space = f"DS_{'WRITE' if data else 'READ'}_B{32 * words}_gfx9", 3
        code = f"{opcode} {operands.vector(b, lane_index)}, {stored}{offset}, 0"
    elif space is Feature.BUFFERS:
        is_gfx12, address_space = "gfx12-insts" in b.cpu.features, 8
        opcode = f"BUFFER_{action}_{size}{'_VBUFFER' if is_gfx12 else ''}_OFFEN"
        address = f"{operands.vector(b, lane_index)}, {b.read(b.argument('buffer'))}"
        code = f"{opcode} {stored}{address}, {'$sgpr_null' if is_gfx12 else 0}, {offset}, 0, 0"
    elif index is None and b.sometimes(Feature.IR_POINTERS, 80):
        name = b.choices.pick(IR_POINTERS)
        code = f"GLOBAL_{action}_{size} {b.read(b.argument(name))}, {stored}{offset}, 0"
        place = f" {'into' if data else 'from'} %ir.{name}" + (f" + {offset}" if offset > 0 else "")
    elif index is None:
        is_flat = b.choices.percent(15)
        opcode = f"{'FLAT' if is_flat else 'GLOBAL'}_{action}_{size}"
        code = f"{opcode} {b.read(b.argument('pointer'))}, {stored}{offset}, 0"
        if is_flat:
            address_space, implicit = 0, "implicit $exec, implicit $flat_scr"
    else:
        lane_offset, base = operands.vector(b, index), b.read(b.argument("base"))
        address = f"{lane_offset}, {data}, {base}" if data else f"{base}, {lane_offset}"
        code = f"GLOBAL_{action}_{size}_SADDR {address}, {offset}, 0"
    where = f", addrspace {address_space}" if address_space else ""
    return f"{code}, {implicit} :: ({quality}{action.lower()} (s{32 * words}){place}{where})"


def load_code(b: Builder, words: int, index: Value | None = None) -> str:
    return _access(b, b.choices.pick(spaces(b)), words, "", index)


def load_words(b: Builder, words: int, index: Value | None = None) -> Value:
    return b.define("vgpr", words, load_code(b, words, index))


def _width(b: Builder) -> int:
    return b.choices.pick((1, 2, 4, 4)) if Feature.SUBREGISTERS in b.features else 1


def load(b: Builder, *_: Value) -> Value:
    return load_words(b, _width(b))


def dependent_load(b: Builder, x: Value, _: Value) -> Value:
    return load_words(b, _width(b), x)


def scalar_load_code(b: Builder, words: int, is_constant: bool = True) -> str:
    access = "dereferenceable invariant load" if is_constant else "load"
    address = (
        f"{b.read(b.argument('base'))}, {_NEVER_STORED * is_constant + 4 * b.choices.below(32)}, 0"
    )
    alignment = "" if words == 1 else "align 4, "
    where = f"{alignment}addrspace {4 if is_constant else 1}"
    return f"S_LOAD_{_DWORDS[words]}_IMM {address} :: ({access} (s{32 * words}), {where})"


def scalar_load(b: Builder, *_: Value) -> Value:
    words = _width(b)
    return b.define("sgpr", words, scalar_load_code(b, words, not b.choices.percent(15)))


def store(b: Builder, x: Value, y: Value) -> Value:
    words = x.words if x.bank == "vgpr" and x.words in (2, 4) and not x.is_accumulator else 1
    data = b.read(x) if words > 1 else operands.vector(b, x)
    index = None if x is y or b.choices.percent(50) else y
    b.emit(_access(b, b.choices.pick(spaces(b)), words, data, index))
    return x


def bundled_load(b: Builder, *_: Value) -> Value:
    """An access that is tied to its wait, as the passes for some hardware bugs leave it."""
    code, result = _access(b, b.choices.pick(spaces(b)), 1, "", None), b.new("vgpr")
    registers = dict.fromkeys(re.findall(r"%\d+|\$(?:exec|flat_scr)", code))
    uses = "".join(f", implicit {register}" for register in registers)
    b.emit(f"BUNDLE implicit-def {result.name}{uses} {{")
    b.emit(f"{result.name}:vgpr_32 = {code}")
    b.emit("S_NOP 0")
    b.emit("}")
    b.visible.append(result)
    return result


def atomic(b: Builder, x: Value, y: Value) -> Value:
    order = b.choices.pick(("monotonic", "acquire", "release", "seq_cst"))
    code = f"DS_ADD_RTN_U32_gfx9 {operands.vector(b, y)}, {operands.vector(b, x)}, 0, 0"
    access = f'load store syncscope("workgroup") {order} (s32), addrspace 3'
    return b.define("vgpr", 1, f"{code}, implicit $exec :: ({access})")
