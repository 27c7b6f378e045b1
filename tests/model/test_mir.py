import re
import subprocess

import pytest
from hypothesis import given, settings

from gcnfuzz.model import Config, InputError, Scheduled, read_module
from gcnfuzz.model.mir import parse_instruction, parse_memory_operand, renumber
from readers import UNUSUAL, check_mir, damaged
from support import CORPUS, function_text, module_of, need_shared, need_tool


def reprinted_by_llc(text, cpu):
    command = [need_tool("llc-22"), "-mtriple=amdgcn-amd-amdhsa", "-x=mir", "-run-pass=none"]
    done = subprocess.run([*command, *cpu, "-o", "-"], input=text, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return re.sub(r"<0x[0-9a-f]+>", "", done.stdout)


def assert_llvm_sees_no_change(text, cpu):
    expected = reprinted_by_llc(text, cpu)
    module = read_module(text)
    assert reprinted_by_llc(str(module), cpu) == expected
    renumbered = [renumber(function) for function in module.functions]
    assert reprinted_by_llc(str(module.with_functions(renumbered)), cpu) == expected
    return renumbered, read_module(expected).functions


def test_unusual_syntax_survives_and_is_numbered_like_llvm():
    (ours,), (theirs,) = assert_llvm_sees_no_change(UNUSUAL, ["-mcpu=gfx942"])
    registers = [
        [o.plain for i in f.instructions() for o in i.operands if o.register]
        for f in (ours, theirs)
    ]
    assert registers[0] == registers[1]
    assert ours.successors == theirs.successors == [[1], []]
    assert ours.classes == theirs.classes
    assert read_module(UNUSUAL).attributes(ours) == {"amdgpu-waves-per-eu": "2,4"}


def test_llvms_own_tests_survive():
    files = sorted((need_shared() / "llvm-tests").glob("*.mir"))
    assert len(files) > 20
    for file in files:
        text = file.read_text()
        assert_llvm_sees_no_change(text, re.findall(r"-mcpu=\w+", text)[:1])


def test_what_the_embedded_llvm_prints_survives(embedded):
    config = Config("gfx942")
    (first,) = embedded.read_back(read_module(UNUSUAL), config)
    module = read_module(UNUSUAL).with_functions([first.function])
    (second,) = embedded.read_back(read_module(str(module)), config)
    assert isinstance(second, Scheduled)
    assert str(second.function) == str(renumber(first.function))


def test_what_is_not_understood_is_kept():
    line = "%1:newreg_32 = newflag V_NEW_e96 fancy(1, 2), .Sym_1, future-flag %0, mmra !3 :: (odd)"
    text = function_text(line, header="futureKey:\n  nested: [1, 2]\n")
    printed = str(read_module(text))
    assert line in printed
    assert "futureKey:\n  nested: [1, 2]\n" in printed
    instruction = parse_instruction(line)
    assert [o.plain for o in instruction.operands] == ["%1", "fancy(1, 2)", ".Sym_1", "%0"]
    assert instruction.replace(opcode="V_NEW_e96").text == line


def test_successors_are_inferred_like_llvm(embedded):
    module = module_of("""
        bb.0:
          S_CBRANCH_SCC1 %bb.2, implicit undef $scc
        bb.1:
          S_BRANCH %bb.3
        bb.2:
          S_ENDPGM 0
        bb.3:
        bb.4:
          successors:
        bb.5:
          S_ENDPGM 0
    """)
    (printed,) = embedded.read_back(module, Config("gfx942"))
    assert module.functions[0].successors == [[2, 1], [3], [], [4], [], []]
    assert printed.function.successors == module.functions[0].successors


@pytest.mark.parametrize(
    ("text", "size", "pointer", "offset", "space", "is_ordered"),
    [
        ("(load (s32), addrspace 3)", 4, "", 0, 3, False),
        ("(store (<4 x s16>) into %ir.p + 16, align 8, !tbaa !4, addrspace 1)", 8, "%ir.p", 16, 1, False),
        ('(load store syncscope("agent") seq_cst (p3) on %ir.3)', 4, "%ir.3", 0, 0, True),
        ('("amdgpu-noclobber" volatile load unknown-size from %stack.0 - 4)', None, "%stack.0", -4, 0, True),
    ],
)  # fmt: skip
def test_memory_operands(text, size, pointer, offset, space, is_ordered):
    access = parse_memory_operand(text)
    assert (access.size, access.pointer, access.offset) == (size, pointer, offset)
    assert (access.address_space, access.is_ordered) == (space, is_ordered)


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("bb.0:\n  S_NOP 0\n  %1:vgpr_32 =", 7, "expected an instruction"),
        ("bb.0:\n  S_NOP 0,, 1", 6, "missing operand"),
        ("bb.0:\n  S_NOP 0 :: (load (s32", 6, "unbalanced"),
        ("bb.0:\n  S_NOP 0, implicit %1.sub_32bit", 6, "not an AMDGPU subregister"),
        ("bb.0:\nbb.0:", 6, "defined twice"),
        ("bb.0:\nbb.1234567890:", 6, "bad block label"),
        ("bb.0:\n  BUNDLE {\n  S_NOP 0\nbb.1:", 8, "never closed"),
        ("bb.0:\n  BUNDLE { S_NOP 0 } { S_NOP 1 }", 6, "unexpected `{`"),
    ],
)
def test_errors_name_the_line(body, line, message):
    with pytest.raises(InputError, match=message) as raised:
        module_of(body)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("name: f\nbody: |\n  bb.0:\nbody: |\n  bb.1:\n", 4, "second `body:`"),
        ("name: f\n--- |", 2, "first document"),
        ("  ---\n  name: f\n", 1, "start of their lines"),
        ('name: "\\Uffffffff"\n', 1, "badly quoted"),
        ('name: "\\ud800"\n', 1, "badly quoted"),
        ("name: 'f': " + "[" * 2000, 1, "badly quoted"),
    ],
    ids=range(6),
)
def test_bad_documents_are_refused(text, line, message):
    with pytest.raises(InputError, match=message) as raised:
        read_module(text)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("written", "name"), [("a#b c \t# d", "a#b c"), ("'it''s #1' # d", "it's #1"), ("f  ", "f")]
)
def test_a_name_ends_at_its_comment(written, name):
    assert read_module(f"name: {written}\n").functions[0].name == name


def test_huge_numbers_are_bad_input():
    digits = "9" * 5000
    (function,) = module_of(
        f"%0:vreg_{digits} = COPY $vgpr0\nS_BRANCH %bb.{digits}", header=f"occupancy: {digits}\n"
    ).functions
    check_mir(str(function))
    with pytest.raises(InputError, match="no AMDGPU register class"):
        _ = function.classes
    with pytest.raises(InputError, match="has no block"):
        _ = function.successors


def test_only_newlines_end_the_lines_of_ir():
    ir = '@text = constant [5 x i8] c"a\u2028\x0c"\n'
    assert read_module(str(read_module(f"--- |\n  {ir}"))).ir == ir


def test_a_part_of_a_module_keeps_only_the_ir_that_it_needs():
    ir = "define void @a() { ret void }\ndefine void @b() {\n call void @c()\n ret void\n}\n"
    ir += "define void @c() { ret void }\n"
    functions = "".join(function_text("S_ENDPGM 0", name) for name in "abc")
    module = read_module("--- |\n" + "".join(f"  {line}\n" for line in ir.splitlines()) + functions)
    assert list(module.with_functions(module.functions[1:2]).ir_functions) == ["b", "c"]


@settings(max_examples=400)
@given(damaged([UNUSUAL, (CORPUS / "dead-lane-def-sunk.mir").read_text()]))
def test_damaged_text_is_read_or_refused(text):
    check_mir(text)
