"""MFMA and WMMA chains."""

from typing import NamedTuple

from ..building import operands
from ..building.builder import Builder, Value
from ..options import Feature
from . import accesses
from .arithmetic import FLOAT_STATE


class Multiply(NamedTuple):
    code: str
    source_words: int
    sum_words: int
    is_tied: bool = False
    is_early_clobber: bool = False


_MFMA = "{opcode}_e64 {{}}, {{}}, {{}}, 0, 0, 0, " + FLOAT_STATE
_MFMAS = (
    ("V_MFMA_F32_16X16X4F32", 1, 4),
    ("V_MFMA_F32_16X16X16F16", 2, 4),
    ("V_MFMA_F32_4X4X1F32", 1, 4),
    ("V_MFMA_F32_32X32X2F32_mac", 1, 16),
    ("V_MFMA_F32_32X32X8F16", 2, 16),
)
_FORMS = {
    bank: [
        Multiply(
            _MFMA.format(opcode=name + suffix), source, total, is_tied, total > 4 and not is_tied
        )
        for name, source, total in _MFMAS
        for is_tied in [name.endswith("_mac")]
    ]
    for bank, suffix in (("agpr", ""), ("vgpr", "_vgprcd"))
}
_WMMA_SOURCES = " 8, {}, 8, {}, 8, {}, 0, 0, implicit $exec"
_WMMA = {
    "gfx1100": Multiply("V_WMMA_F32_16X16X16_F16_twoaddr_w32" + _WMMA_SOURCES, 8, 8, True),
    "gfx1201": Multiply("V_WMMA_F32_16X16X16_F16_w32_twoaddr" + _WMMA_SOURCES, 4, 8, True),
    "gfx1250": Multiply(
        "V_WMMA_F32_16X16X64_FP8_FP8_w32_twoaddr {}, {}, 8, {}, 0, 0, 0, 0, implicit $exec",
        *(8, 8, True),
    ),
}


def has_matrices(b: Builder) -> bool:
    return b.cpu.has_agprs or (b.cpu.name in _WMMA and b.cpu.wave_size == 32)


def _form(b: Builder, total: Value | None) -> tuple[str, Multiply]:
    if not b.cpu.has_agprs:
        return "vgpr", _WMMA[b.cpu.name]
    if total:
        return total.bank, b.choices.pick(
            [f for f in _FORMS[total.bank] if f.sum_words == total.words]
        )
    bank = "vgpr" if b.cpu.unified_vgprs and (b.options.spills or b.choices.percent(60)) else "agpr"
    return bank, b.choices.pick(_FORMS[bank])


def _initial_sum(b: Builder, bank: str, words: int) -> Value:
    if bank == "vgpr" and words == 4 and accesses.spaces(b) and b.choices.percent(40):
        return accesses.load_words(b, words)
    if words == 4 and b.choices.percent(60):
        return operands.constants(b, words, bank)
    if b.sometimes_unrealistically(Feature.UNDEFINED_READS, 50):
        return b.define(bank, words, "IMPLICIT_DEF")
    return b.define(bank, words, f"COPY {b.read(operands.opaque(b, 'vgpr', words))}")


def start_sum(b: Builder) -> Value:
    bank, form = _form(b, None)
    total = _initial_sum(b, bank, form.sum_words)
    total.is_accumulator = True
    return total


def _start(b: Builder, x: Value, bank: str, words: int) -> str:
    """Only inline assembly would give a sum straight from an instruction that is not a copy."""
    operand = operands.wide(b, x, words, bank)
    if b.last_line.startswith("S_NOP") and not b.sometimes(Feature.INLINE_ASM, 50):
        return b.read(b.define(bank, words, f"COPY {operand}", is_private=True))
    return operand


def multiply(b: Builder, x: Value, y: Value, total: Value | None = None) -> Value:
    """Adds to the given sum, to a visible one, or to a new one."""
    sums = [value for value in b.visible if value.is_accumulator]
    if (
        total is None
        and sums
        and b.choices.percent(92 if b.options.spills and not b.options.wild else 70)
    ):
        total = b.choices.pick(sums)
    bank, form = _form(b, total)
    if total is None and (form.is_tied or b.choices.percent(50)):
        total = start_sum(b)
        bank, form = _form(b, total)
    count = form.source_words
    sources = [
        operands.vector(b, value)
        if count == 1
        else operands.wide(b, value, count, may_be_physical=False)
        for value in (x, y)
    ]
    if total is None:
        start = _start(b, x, bank, form.sum_words) if b.choices.percent(60) else "0"
    else:
        start = b.read(total)
    code = form.code.format(*sources, start)
    if total and (form.is_tied or (not form.is_early_clobber and b.choices.percent(60))):
        b.write(total, 0, total.words, code, "" if b.cpu.has_agprs else "early-clobber ")
        return total
    result = b.new(bank, form.sum_words)
    b.write(result, 0, result.words, code, "early-clobber " if form.is_early_clobber else "")
    b.visible.append(result)
    result.is_accumulator = True
    return result


def overwrite(b: Builder, total: Value) -> None:
    """Gives a sum a new value that does not depend on the old one: a product, a copy or zero."""
    if b.choices.percent(30):
        for word in range(total.words):
            b.write(
                total, word, 1, "V_MOV_B32_e32 0, implicit $exec", "undef " if word == 0 else ""
            )
        return
    if b.choices.percent(60):
        x, y = (operands.vector(b, operands.any_value(b)) for _ in range(2))
        code = _FORMS[total.bank][0].code.format(x, y, 0)
    else:
        code = f"COPY {b.read(operands.opaque(b, 'vgpr', total.words))}"
    b.write(total, 0, total.words, code)
