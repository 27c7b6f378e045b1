"""Operations on registers. Each takes two values, may use them, and returns its result."""

from ..building import operands
from ..building.builder import Builder, Value
from ..building.operands import scalar, source, vector
from ..options import Feature
from . import accesses

_INTEGER = (
    "V_ADD_U32_e32", "V_SUB_U32_e32", "V_AND_B32_e32", "V_OR_B32_e32", "V_XOR_B32_e32",
    "V_LSHLREV_B32_e32", "V_MUL_U32_U24_e32", "V_MAX_I32_e32",
)  # fmt: skip
_THREE_INTEGERS = ("V_ADD3_U32_e64", "V_LSHL_ADD_U32_e64", "V_BFE_U32_e64", "V_PERM_B32_e64")
_FLOAT = ("V_ADD_F32_e32", "V_MUL_F32_e32", "V_MAX_F32_e32")
_ONE_FLOAT = ("V_CVT_I32_F32_e32", "V_EXP_F32_e32", "V_RCP_F32_e32", "V_SQRT_F32_e32")
_SCALAR = ("S_ADD_I32", "S_AND_B32", "S_LSHL_B32", "S_XOR_B32", "S_MUL_I32")
FLOAT_STATE = "implicit $mode, implicit $exec"


def constant(b: Builder, *_: Value) -> Value:
    return b.define("vgpr", 1, f"V_MOV_B32_e32 {b.choices.below(100)}, implicit $exec")


def constant_vector(b: Builder, *_: Value) -> Value:
    return operands.constants(b, b.choices.pick((2, 4, 4)))


def scalar_constant(b: Builder, *_: Value) -> Value:
    return b.define("sgpr", 1, f"S_MOV_B32 {b.choices.below(100)}")


def integer_code(b: Builder, x: Value, y: Value) -> str:
    return f"{b.choices.pick(_INTEGER)} {source(b, x)}, {vector(b, y)}, implicit $exec"


def integer(b: Builder, x: Value, y: Value) -> Value:
    return b.define("vgpr", 1, integer_code(b, x, y))


def three_integers(b: Builder, x: Value, y: Value, z: Value | None = None) -> Value:
    sources = f"{source(b, x)}, {vector(b, y)}, {vector(b, z or x)}"
    return b.define("vgpr", 1, f"{b.choices.pick(_THREE_INTEGERS)} {sources}, implicit $exec")


def floating(b: Builder, x: Value, y: Value) -> Value:
    flag = "" if b.choices.percent(10) else "nofpexcept "
    if x is y:
        code = f"{b.choices.pick(_ONE_FLOAT)} {source(b, x)}"
    else:
        code = f"{b.choices.pick(_FLOAT)} {source(b, x)}, {vector(b, y)}"
    return b.define("vgpr", 1, f"{flag}{code}, {FLOAT_STATE}")


def double(b: Builder, x: Value, y: Value) -> Value:
    code = f"V_LSHLREV_B64_e64 {vector(b, y)}, {operands.wide(b, x, 2)}, implicit $exec"
    if "gfx12-insts" in b.cpu.features:
        code = code.replace("B64_e64", "B64_pseudo_e64")
    return b.define("vgpr", 2, code)


def select(b: Builder, x: Value, y: Value) -> Value:
    condition = operands.mask(b, x)
    sources = f"0, {vector(b, y)}, 0, {b.choices.below(8)}, {b.read(condition)}"
    return b.define("vgpr", 1, f"V_CNDMASK_B32_e64 {sources}, implicit $exec")


def scalar_integer(b: Builder, x: Value, y: Value) -> Value:
    opcode = b.choices.pick(_SCALAR)
    second = scalar(b, y) if y.bank == "sgpr" else b.choices.below(32)
    clobber = "" if opcode == "S_MUL_I32" else ", implicit-def dead $scc"
    return b.define("sgpr", 1, f"{opcode} {scalar(b, x)}, {second}{clobber}")


def build_vector(b: Builder, x: Value, y: Value) -> Value:
    result = operands.gather(b, b.choices.pick((2, 2, 3, 4, 4)), [x, y])
    if result in b.visible:
        return result
    # Some words are undefined, so only a read of the whole register is valid.
    return operands.opaque(b, "vgpr", 1, f", implicit {b.read(result)}")


def replace_word(b: Builder, x: Value, y: Value) -> Value:
    """Overwrites one word of a wide register, normally one that has been read."""
    targets = [value for value in (x, *b.visible[-8:]) if value.bank == "vgpr" and value.words > 1]
    if not targets:
        return build_vector(b, x, y)
    is_load = accesses.spaces(b) and b.choices.percent(40)
    target, code = (
        b.choices.pick(targets),
        accesses.load_code(b, 1) if is_load else integer_code(b, x, y),
    )
    word = b.choices.below(target.words)
    # An insertion into a fresh vector leaves the old word unread, and no instruction dead.
    is_insertion = target.has_one_def and b.sometimes(Feature.UNREAD_LANES, 80)
    may_be_unread = is_insertion or b.sometimes_unrealistically(Feature.DEAD_CODE, 50)
    if target.must_be_read or (target.unread >> word & 1 and not may_be_unread):
        return b.define("vgpr", 1, code)
    b.write(target, word, 1, code)
    if b.sometimes_unrealistically(Feature.DEAD_CODE, 60):
        # Unless it is picked again, the register ends its life with this write.
        target.unread = 0
        return x if target is not x else y
    return target


def update(b: Builder, x: Value, y: Value) -> Value:
    """A two-address instruction, which in a loop carries its value around."""
    target = operands.any_value(b) if b.choices.percent(50) else y
    if target.bank != "vgpr" or target.is_accumulator or target not in b.visible:
        return integer(b, x, y)
    word, other = b.choices.below(target.words), vector(b, x)
    old = b.read(target, word, 1)
    if b.choices.percent(50):
        b.write(target, word, 1, f"V_ADD_U32_e32 {other}, {old}, implicit $exec")
    else:
        code = f"nofpexcept V_FMAC_F32_e32 {other}, {other}, {old}, {FLOAT_STATE}"
        b.write(target, word, 1, code)
    return target


def copy(b: Builder, x: Value, _: Value) -> Value:
    bank = b.choices.pick(("vgpr", "agpr", "av")) if b.cpu.has_agprs else "vgpr"
    if x.bank == "sgpr":
        return b.define("vgpr", 1, f"COPY {operands.word_of(b, x)}")
    return b.define(bank, x.words, f"COPY {b.read(x)}")


def cross_lane(b: Builder, x: Value, y: Value) -> Value:
    form = b.choices.below(3)
    if form == 0:
        return b.define("sgpr", 1, f"V_READLANE_B32 {vector(b, x)}, {b.choices.below(32)}")
    if form == 1:
        return b.define(
            "vgpr", 1, f"DS_BPERMUTE_B32 {vector(b, x)}, {vector(b, y)}, 0, implicit $exec"
        )
    result, shifted = b.define("vgpr", 1, f"COPY {vector(b, y)}"), vector(b, x)
    b.write(
        result, 0, 1, f"V_MOV_B32_dpp {b.read(result)}, {shifted}, 273, 15, 15, 0, implicit $exec"
    )
    return result


def bundle(b: Builder, x: Value, y: Value) -> Value:
    first, second, inner, result = vector(b, x), vector(b, y), b.new("vgpr"), b.new("vgpr")
    uses = "".join(f", implicit {operand}" for operand in dict.fromkeys((first, second)))
    b.emit(f"BUNDLE implicit-def {inner.name}, implicit-def {result.name}{uses}, implicit $exec {{")
    b.emit(f"{inner.name}:vgpr_32 = V_ADD_U32_e32 {first}, {second}, implicit $exec")
    b.emit(f"{result.name}:vgpr_32 = V_XOR_B32_e32 {first}, {second}, implicit $exec")
    b.emit("}")
    b.visible += [inner, result]
    return result
