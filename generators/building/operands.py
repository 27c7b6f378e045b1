"""Turns any value into an operand of the kind that an instruction needs."""

from ..options import Feature
from .builder import Builder, Value
from .vocabulary import Family


def any_value(b: Builder) -> Value:
    """Mostly a recent one, as long live ranges come from the DAG and from the pressure plan."""
    if not b.visible or b.choices.percent(15):
        return b.argument("workitem_id")
    return b.visible[-1 - b.choices.below(min(len(b.visible), b.choices.pick((4, 12, 100))))]


def word_of(b: Builder, value: Value) -> str:
    """One word, the first unread one if there is any."""
    if value.words == 1:
        return b.read(value)
    word = (value.unread & -value.unread).bit_length() - 1
    return b.read(value, word if word >= 0 else b.choices.below(value.words), 1)


def vector(b: Builder, value: Value) -> str:
    """A 32-bit VGPR. Matrix results mostly pass through a copy, as they do in compiled code."""
    if value.bank == "vgpr" and not (value.is_accumulator and b.choices.percent(90)):
        return word_of(b, value)
    if value.is_accumulator and b.choices.percent(50):
        return word_of(b, b.define("vgpr", value.words, f"COPY {b.read(value)}"))
    return b.read(b.define("vgpr", 1, f"COPY {word_of(b, value)}", is_private=True))


def source(b: Builder, value: Value) -> str:
    """The first source of a VALU instruction, which may be an SGPR."""
    return word_of(b, value) if value.bank == "sgpr" else vector(b, value)


def scalar(b: Builder, value: Value) -> str:
    if value.bank == "sgpr":
        return word_of(b, value)
    code = f"V_READFIRSTLANE_B32 {vector(b, value)}, implicit $exec"
    return b.read(b.define("sgpr", 1, code, is_private=True))


def mask(b: Builder, value: Value) -> Value:
    code = f"V_CMP_GT_U32_e64 {b.choices.below(64)}, {vector(b, value)}, implicit $exec"
    return b.define("sgpr", b.cpu.wave_size // 32, code, is_private=True)


def gather(b: Builder, words: int, sources: list[Value], bank: str = "vgpr") -> Value:
    """A wide register, built one word at a time in any order."""
    result = b.new(bank, words)
    order = b.choices.shuffled(range(words)) if b.choices.percent(50) else list(range(words))
    if words > 1 and b.sometimes_unrealistically(Feature.UNDEFINED_READS, 15):
        order = order[: b.choices.between(1, words - 1)]
    for count, word in enumerate(order):
        if count < len(sources):
            operand = vector(b, sources[count])
            is_copy = bank != "vgpr" or b.choices.percent(50)
            code = f"COPY {operand}" if is_copy else f"V_NOT_B32_e32 {operand}, implicit $exec"
        else:
            opcode = "V_MOV_B32_e32" if bank == "vgpr" else "V_ACCVGPR_WRITE_B32_e64"
            code = f"{opcode} {b.choices.below(64)}, implicit $exec"
        b.write(result, word, 1, code, "undef " if count == 0 and words > 1 else "")
    if len(order) == words:
        b.visible.append(result)
    return result


def constants(b: Builder, words: int, bank: str = "vgpr") -> Value:
    """A wide register that is filled by one kind of move, of one word or of two."""
    moves = [("V_MOV_B32_e32" if bank == "vgpr" else "V_ACCVGPR_WRITE_B32_e64", 1)]
    if bank == "vgpr":
        moves.append(("V_MOV_B64_PSEUDO", 2))
    moves += [(form.opcode, form.results[0].words) for form in b.vocabulary[Family.CONSTANT]]
    (opcode, step), result = b.choices.pick(moves), b.new(bank, words)
    for first in range(0, words, step):
        code = f"{opcode} {b.choices.below(64)}, implicit $exec"
        b.write(result, first, step, code, "undef " if first == 0 and step < words else "")
    b.visible.append(result)
    return result


def wide(
    b: Builder, value: Value, words: int, bank: str = "vgpr", may_be_physical: bool = True
) -> str:
    """A vector operand of several words that depends on the value, unless it is an undef read."""
    if (
        value.bank == bank
        and value.words >= words
        and not (value.is_accumulator and bank == "vgpr")
    ):
        step = words + words % 2  # A wide operand may have to start at an even register.
        return b.read(value, step * b.choices.below((value.words - words) // step + 1), words)
    if b.sometimes_unrealistically(Feature.UNDEFINED_READS, 25):
        unset = b.new(bank, words)
        return f"undef {unset.name}:{unset.register_class}"
    if may_be_physical and words <= 4 and b.sometimes(Feature.PHYSICAL_REGISTERS, 10):
        register = "$" + "_".join(f"{bank}{8 + word}" for word in range(words))
        b.emit(f"{register} = COPY {b.read(gather(b, words, [value], bank))}")
        return register
    if words > 4 or not b.sometimes(Feature.SUBREGISTERS, 80):
        return b.read(opaque(b, bank, words, f", implicit {b.read(value)}"))
    return b.read(gather(b, words, [value], bank))


def opaque(b: Builder, bank: str, words: int, inputs: str = "") -> Value:
    """One instruction that stands for a long computation."""
    result = b.new(bank, words)
    b.emit(f"S_NOP 0, implicit-def {result.name}:{result.register_class}{inputs}")
    b.visible.append(result)
    return result
