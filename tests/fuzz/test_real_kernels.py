"""Real compiler output raises no alarm, leaves nothing undecided, and is repaired where needed."""

import re
import subprocess

import pytest
from checking import checked
from kernels.compile import OPENCL_NAMES, TRITON_NAMES, OpenCl, Triton, around_scheduler, ocml_path

from gcnfuzz.fuzz.jobs import verify_files
from gcnfuzz.model import Config, Scheduled, read_module
from support import gcnfuzz, need_tool

CDNA, RDNA = "gfx942", "gfx1100"
OPENCL = [OpenCl(name, *form) for name in OPENCL_NAMES for form in ((CDNA, False), (RDNA, True))]
TRITON = [
    Triton(name, *form) for name in TRITON_NAMES for form in ((CDNA, True), ("gfx1201", False))
]
NO_CPU = "target-cpu name the CPU: give --cpu"
PLAIN_IR = """\
define void @scale(ptr addrspace(1) %p, float %x) {
  %y = fmul float %x, 3.0
  store float %y, ptr addrspace(1) %p
  ret void
}
"""
COPY_AFTER_STORE = """\
define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from, ptr addrspace(3) inreg %tile, float %x) {
  %slow = fdiv float 1.0, %x
  store float %slow, ptr addrspace(1) %to
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
  ret void
}
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="kernel.mir"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def check(llvm, path, cpu=None):
    return checked(llvm, path, cpu=cpu)


def assert_clean(results, repair=""):
    assert (results.errors, results.findings, results.undecided) == ([], [], [])
    assert results.cases > 0
    assert repair in "\n".join(results.notices)


def complaint(path, cpu, llc="llc-22"):
    """What LLVM itself says about a file that it must refuse."""
    command = [need_tool(llc), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-run-pass=none"]
    done = subprocess.run([*command, path, "-o", "-"], capture_output=True, text=True)
    assert done.returncode != 0
    return done.stderr


@pytest.mark.parametrize("kernel", OPENCL, ids=str)
def test_opencl_mir(llvm, kernel, saved):
    assert_clean(check(llvm, saved(kernel.mir(llvm))))


@pytest.mark.parametrize("kernel", TRITON, ids=str)
def test_triton_dump(embedded, kernel, saved):
    assert_clean(check(embedded, saved(kernel.dump(), "dump.txt")), "SCHEDULING DAG")


@pytest.mark.parametrize("kernel", OPENCL + TRITON, ids=str)
def test_full_compile_on_the_embedded_llvm(embedded, kernel, saved):
    assert_full_compile_is_proved(embedded, kernel, saved)


@pytest.mark.parametrize("kernel", OPENCL, ids=str)
def test_full_compile_on_llc(llc22, kernel, saved):
    assert_full_compile_is_proved(llc22, kernel, saved)


def assert_full_compile_is_proved(llvm, kernel, saved):
    before, after = around_scheduler(llvm, kernel.ir().encode(), kernel.config)
    assert before != after
    assert_clean(verify_files(saved(before, "before.mir"), saved(after, "after.mir"), kernel.cpu))


def test_a_full_compile_is_proved_by_its_metadata(embedded, saved):
    kernel = OpenCl("half_precision", CDNA)
    before, after = around_scheduler(embedded, kernel.ir().encode(), kernel.config)
    without_types = before.replace(", !tbaa ", ", !ignored ")
    results = verify_files(saved(without_types, "before.mir"), saved(after, "after.mir"))
    assert {finding.kind for finding in results.findings} == {"wrong-code"}


@pytest.mark.parametrize("llvm_name", ["embedded", "llc-22"])
def test_ir_as_text_and_bitcode_on_the_command_line(llvm_name, saved):
    kernel = OpenCl("atomics", RDNA, debug=True)
    paths = saved(kernel.ir(), "kernel.ll"), saved(kernel.bitcode(), "kernel.bc")
    name = llvm_name if llvm_name == "embedded" else need_tool(llvm_name)
    run = gcnfuzz("check", "--json", "--llvm", name, *paths)
    assert (run.returncode, run.json["cases"]) == (0, 4), run.stdout


def test_a_real_miscompile_is_refuted(embedded, llc22, saved):
    """LLVM 22 loses the source of a load into LDS, and moves it above a store. Later ones do not."""
    found = {}
    for llvm in (embedded, llc22):
        before, after = around_scheduler(llvm, COPY_AFTER_STORE.encode(), Config(CDNA))
        results = verify_files(saved(before, "before.mir"), saved(after, "after.mir"))
        found[llvm] = [finding.kind for finding in results.findings]
    assert found == {embedded: [], llc22: ["wrong-code"]}


def test_triton_ir(embedded, saved):
    assert_clean(check(embedded, saved(Triton("softmax", CDNA, True).ir(), "softmax.llir")))


def test_ir_that_names_no_target(llvm, saved):
    path = saved(PLAIN_IR, "plain.ll")
    assert_clean(check(llvm, path, CDNA))
    assert NO_CPU in str(check(llvm, path).errors[0])


def test_an_error_in_ir_keeps_its_line_number(llvm, saved):
    (error,) = check(llvm, saved(PLAIN_IR.replace("store", "stir"), "plain.ll"), CDNA).errors
    assert ":3:" in str(error)


def test_ir_functions_without_names(llvm, saved):
    ir = PLAIN_IR.replace("@scale", "@0") + PLAIN_IR.replace("@scale", "@1")
    results = check(llvm, saved(ir, "plain.ll"), CDNA)
    assert_clean(results)
    assert results.cases == 2


@pytest.mark.parametrize(
    "head", ["void @scale", "internal void @scale", "linkonce_odr hidden void @scale"]
)
def test_a_caller_is_scheduled_without_the_code_of_its_callee(llvm, head):
    callee = PLAIN_IR.replace("void @scale", head).replace(") {", ") noinline comdat {")
    caller = "define void @caller(ptr addrspace(1) %p) {\n  call void @scale(ptr addrspace(1) %p, float 1.0)\n  ret void\n}\n"
    alias = "@other = alias void (ptr addrspace(1), float), ptr @scale\n"
    ir = f"$scale = comdat any\n{alias}{callee}{caller}"
    module = read_module(llvm.lower(ir.encode(), Config(CDNA)))
    alone = module.with_functions([f for f in module.functions if f.name == "caller"])
    (outcome,) = llvm.schedule(alone, Config(CDNA))
    assert isinstance(outcome, Scheduled), outcome.log


def test_bitcode_is_not_checked_as_another_cpu(llvm, saved):
    (error,) = check(llvm, saved(OpenCl("stencil", CDNA).bitcode(), "kernel.bc"), RDNA).errors
    assert f"this bitcode is for {CDNA}" in str(error)


def test_library_bitcode(llvm, tmp_path):
    part = str(tmp_path / "part.bc")
    names = "^__ocml_(atan2|erfc|lgamma|pow|remquo|tan)_f(16|32)$"
    extract = [need_tool("llvm-extract-22"), "--recursive", f"--rfunc={names}", "--rglob=.*"]
    subprocess.run([*extract, ocml_path(), "-o", part], check=True)
    results = check(llvm, part, "gfx90a")
    assert_clean(results)
    assert results.cases >= 12
    assert NO_CPU in str(check(llvm, part).errors[0])


@pytest.mark.parametrize(
    ("kernel", "refusal", "repair"),
    [
        (OpenCl("stencil", CDNA), "mmra", "dropped `mmra`"),
        (OpenCl("private_arrays", RDNA), "missing implicit register operand", "wrote `$vcc`"),
    ],
    ids=["mmra", "vcc_lo"],
)
def test_what_llc_prints_and_cannot_read(llc22, kernel, refusal, repair, saved):
    path = saved(kernel.printed_mir(llc22))
    assert refusal in complaint(path, kernel.cpu)
    assert_clean(check(llc22, path), repair)


def test_vector_constant_in_a_debug_value(embedded, saved):
    kernel = OpenCl("half_precision", RDNA, debug=True)
    printed = kernel.printed_mir(embedded)
    failure = embedded.schedule(read_module(printed), kernel.config)[-1]
    assert failure.kind == "invalid-input" and "DBG_VALUE <" in failure.log
    assert_clean(check(embedded, saved(printed)), "wrote `$noreg`")


def test_poison_address(llc19, saved):
    ir = PLAIN_IR.replace(
        "store float %y, ptr addrspace(1) %p", "store volatile float %y, ptr poison"
    )
    path = saved(llc19.lower(ir.encode(), Config(CDNA)))
    assert "expected a constant value" in complaint(path, CDNA, "llc-19")
    assert_clean(check(llc19, path, CDNA), "wrote `undef`")


def test_tritons_trailer_is_left_out(llc22, saved):
    dump = Triton("softmax", CDNA, True).dump()
    trailer = dump[dump.index("---\n====") :]
    path = saved(OpenCl("stencil", CDNA).mir(llc22) + trailer)
    assert "SCHEDULING DAG" in complaint(path, CDNA)
    assert_clean(check(llc22, path), "left out the SCHEDULING DAG")


def test_llc_mir_on_the_embedded_llvm(embedded, llc22, saved):
    kernel = OpenCl("calls", RDNA, debug=True)
    outcomes = embedded.schedule(kernel.module(llc22), kernel.config)
    assert {outcome.message for outcome in outcomes} == {"unknown key 'noSignedZerosFPMath'"}
    assert_clean(check(embedded, saved(kernel.mir(llc22))), "noSignedZerosFPMath")


def test_embedded_mir_on_llc(embedded, llc22, saved):
    path = saved(OpenCl("stencil", CDNA).mir(embedded))
    assert "unknown key" in complaint(path, CDNA)
    assert_clean(check(llc22, path), "dropped keys")


@pytest.mark.parametrize("kernel", [OpenCl("calls", CDNA), Triton("softmax", CDNA, True)], ids=str)
def test_newer_spellings_of_floats(embedded, llc22, kernel, saved):
    path = saved(kernel.mir(embedded))
    assert re.search("expected value token|floating point constant invalid", complaint(path, CDNA))
    assert_clean(check(llc22, path), "wrote 1.0")


def test_keys_whose_type_changed(embedded, llc19, saved):
    config = Config(CDNA)
    printed = llc19.lower(PLAIN_IR.encode(), config)
    path = saved(printed)
    assert "not a sequence" in complaint(path, CDNA)
    assert_clean(check(embedded, path, CDNA), "savePoint")
