"""Operations that pass values through physical registers, or hide what they do."""

from ..building.builder import Builder, Value
from ..building.operands import scalar, vector, wide


def _readers(b: Builder, bank: str, register: str, codes: list[str]) -> Value:
    """One or two of the instructions read the register, and the last may say that it ends there."""
    *earlier, last = codes[: b.choices.between(1, 2)]
    for code in earlier:
        b.define(bank, 1, code.format(register))
    operand = f"killed {register}" if b.choices.percent(50) else register
    return b.define(bank, 1, last.format(operand))


def through_vcc(b: Builder, x: Value, y: Value) -> Value:
    first, second = vector(b, x), vector(b, y)
    b.emit(f"V_CMP_LT_I32_e32 {first}, {second}, implicit-def $vcc, implicit $exec")
    code = f"V_CNDMASK_B32_e32 {{}}, {second}, implicit {{{{}}}}, implicit $exec"
    return _readers(b, "vgpr", "$vcc", [code.format(first), code.format(0)])


def through_scc(b: Builder, x: Value, y: Value) -> Value:
    first, second = scalar(b, x), scalar(b, y)
    b.emit(f"S_CMP_LT_U32 {first}, {b.choices.below(64)}, implicit-def $scc")
    codes = [f"S_CSELECT_B32 {first}, {other}, implicit {{}}" for other in (second, 0)]
    return _readers(b, "sgpr", "$scc", codes)


def through_register(b: Builder, x: Value, y: Value) -> Value:
    if b.choices.percent(30):
        written = register = "$m0"
        operand = scalar(b, x)
    elif b.choices.percent(40):
        written, register = "$vgpr4_vgpr5", f"$vgpr{b.choices.between(4, 5)}"
        operand = wide(b, x, 2, may_be_physical=False)
    else:
        written = register = f"$vgpr{b.choices.between(4, 6)}"
        operand = vector(b, x)
    other = vector(b, y)
    b.emit(f"{written} = COPY {operand}")
    codes = [f"V_ADD_U32_e32 {{}}, {other}, implicit $exec", "V_NOT_B32_e32 {}, implicit $exec"]
    return _readers(b, "vgpr", register, codes)


def inline_asm(b: Builder, x: Value, _: Value) -> Value:
    """Descriptors 10, 9 and 12 are a def, a use and a clobber that name no class, as class numbers
    vary."""
    operand, result = vector(b, x), b.new("vgpr")
    code = f'INLINEASM &"v_not_b32 $0, $1", {b.choices.pick((0, 1, 0, 1, 8, 24))}'
    clobber = ", 12, implicit-def dead early-clobber $vgpr7" if b.choices.percent(25) else ""
    b.emit(f"{code}, 10, def {result.name}:vgpr_32, 9, {operand}{clobber}")
    b.visible.append(result)
    return result


def call(b: Builder, x: Value, _: Value) -> Value:
    """A boundary with a register mask, which takes one word and returns one or two."""
    b.emit(f"$vgpr0 = COPY {vector(b, x)}")
    words = b.choices.between(1, 2)
    results = "".join(f", implicit-def $vgpr{word}" for word in range(words))
    b.has_calls = True
    callee = b.read(b.argument("base"))
    b.emit(f"dead $sgpr30_sgpr31 = SI_CALL {callee}, 0, csr_amdgpu, implicit $vgpr0{results}")
    result = b.new("vgpr", words)
    for word in range(words):
        b.write(result, word, 1, f"COPY $vgpr{word}", "undef " if word < words - 1 else "")
    b.visible.append(result)
    return result
