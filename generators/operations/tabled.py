"""Operations whose opcodes are drawn from the target tables."""

from collections.abc import Callable

from ..building import operands
from ..building.builder import Builder, Value
from ..building.forms import Form, Slot
from ..building.vocabulary import Family

_RESOURCES = {2: "base", 4: "buffer", 8: "image"}
_EXPORT_TARGETS = (0, 1, 12, 13, 32, 33)


def operation(family: Family) -> Callable[[Builder, Value, Value], Value]:
    return lambda b, x, y: apply(b, b.choices.pick(b.vocabulary[family]), x, y)


def apply(b: Builder, form: Form, x: Value, y: Value, is_private: bool = False) -> Value:
    """The first result, or `x` if there is none."""
    inputs = _inputs(b, form, x, y)
    offset = form.access_bytes and (1 << (form.access_bytes - 1).bit_length()) * b.choices.below(4)
    if "$m0" in form.code:
        b.emit(f"$m0 = S_MOV_B32 {256 * b.choices.below(4)}")
    if not form.results:
        b.emit(form.code.format(*inputs, offset=offset))
        return x
    first, *others = form.results
    flag = "early-clobber " if form.is_early_clobber else ""
    if form.is_tied:
        result = b.define(first.bank, first.words, f"COPY {_operand(b, first, y)}", is_private)
        code = form.code.format(*inputs, old=b.read(result), offset=offset)
        b.write(result, 0, result.words, code, flag)
        return result
    results = [b.new(slot.bank, slot.words) for slot in (first, *others)]
    defs = ", ".join(f"{value.name}:{value.register_class}" for value in results)
    b.emit(f"{flag}{defs} = {form.code.format(*inputs, offset=offset)}")
    b.visible += results[is_private:]
    return results[0]


def halves(b: Builder, x: Value, y: Value) -> Value:
    """Two 16-bit instructions fill one register."""
    forms = [form for form in b.vocabulary[Family.HALF] if not form.is_tied]
    result = b.new("vgpr")
    for flag, half in zip(("undef ", ""), b.choices.shuffled(("lo16", "hi16")), strict=True):
        form = b.choices.pick(forms)
        code = form.code.format(*_inputs(b, form, x, y))
        b.emit(f"{flag}{result.name}.{half}:{result.register_class} = {code}")
    b.visible.append(result)
    return result


def export(b: Builder, x: Value, y: Value) -> Value:
    (form,) = b.vocabulary[Family.EXPORT]
    b.emit(form.code.format(*_inputs(b, form, x, y), offset=b.choices.pick(_EXPORT_TARGETS)))
    return x


def _inputs(b: Builder, form: Form, x: Value, y: Value) -> list[str]:
    inputs = []
    for index, slot in enumerate(form.inputs):
        if slot.bank == "sgpr" and slot.name in ("saddr", "sbase", "srsrc", "rsrc"):
            inputs.append(b.read(b.argument(_RESOURCES[slot.words])))
        elif slot.name == "vaddr" and slot.words == 2:
            inputs.append(b.read(b.argument("pointer")))
        elif slot.name in ("addr", "vaddr") and b.choices.percent(60):
            inputs.append(b.read(b.argument("workitem_id")))
        else:
            inputs.append(_operand(b, slot, y if index % 2 else x))
    return inputs


def _operand(b: Builder, slot: Slot, value: Value) -> str:
    if slot.bank == "sgpr":
        if slot.words == 1:
            return operands.scalar(b, value)
        fits = (value.bank, value.words) == ("sgpr", slot.words)
        return b.read(value if fits else b.argument(_RESOURCES[slot.words]))
    if slot.words > 1:
        return operands.wide(b, value, slot.words, may_be_physical=False)
    word = operands.vector(b, value)
    if slot.words:
        return word
    # The copy reads both halves, so that the def of neither is dead.
    register = b.define("vgpr", 1, f"COPY {word}", is_private=True)
    return f"{b.read(register)}.{b.choices.pick(('lo16', 'hi16'))}"
