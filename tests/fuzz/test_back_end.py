"""IR as written, the passes after the pre-RA scheduler, and the figures of the assembly."""

import re
import shlex
import subprocess
import sys

import pytest
from checking import GOOD, RUN, checked, judged
from kernels.compile import OPENCL_NAMES, OpenCl
from kernels.figures import disagreements

from gcnfuzz.fuzz.cases.files import Overrides, Source
from gcnfuzz.fuzz.findings import Judge, Setup
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.model import BACK_END, POST_RA, Config
from gcnfuzz.properties import QUICK
from support import CORPUS, DATA, function_text, gcnfuzz, need_tool, script

CASES = DATA / "backend"
IR_RUN = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 {} < %s\n"
KERNEL = """\
define amdgpu_kernel void @NAME(ptr addrspace(1) %p, i32 %x) {
  %v = load i32, ptr addrspace(1) %p
  %w = mul i32 %v, %x
  store i32 %w, ptr addrspace(1) %p
  ret void
}
"""
VERSION = '[ "$1" = --version ] && exec llc-22 "$@"\nin=$(cat)\n'
PASS_ON = 'exec llc-22 "$@" <<<"$in"'
TO_ASSEMBLY = "[[ $* != *-stop-* && $* != *-run-pass* ]]"
TRACKERS = "-amdgpu-use-amdgpu-trackers"


@pytest.fixture(autouse=True)
def tools():
    need_tool("llc-19"), need_tool("llc-22")


def saved(folder, text, name="k.ll"):
    (file := folder / name).write_text(text)
    return file


def kernels(folder, *names, flags=""):
    return saved(folder, IR_RUN.format(flags) + "".join(KERNEL.replace("NAME", n) for n in names))


def failures(run):
    return [(f["kind"], f["pass"]) for f in run.json["findings"] if f["kind"] != "note"]


def as_its_header_says(name, *more):
    command = re.match(r". Command: (.*)", (CASES / name).read_text())[1]
    return gcnfuzz(*shlex.split(command), CASES / name, "--no-reduce", *more)


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("crash-at-O1-only.ll", [("crash", "pre-ra")], "SIGSEGV"),
        (
            "estimate-says-better.ll",
            [("divergence", "later")],
            "8 waves with the new flags, but 10",
        ),
        ("inline-asm-across-versions.ll", [], ""),
        ("physical-registers-are-pressure.mir", [("divergence", "later")], "1 spilled register"),
        ("post-ra-crosses-barrier.ll", [("invariant", "post-ra")], "crossed `SCHED_BARRIER 4`"),
        ("post-ra-serialises-loads.ll", [("divergence", "later")], "estimated cycles"),
        ("post-ra-splits-exports.mir", [("divergence", "post-ra")], "V_NOT"),
    ],
)
def test_public_reports(name, expected, words):
    run = as_its_header_says(name, "--json")
    assert (run.returncode, failures(run)) == (int(bool(expected)), expected)
    assert all(words in finding["message"] for finding in run.json["findings"])
    assert "not compared" not in run.stdout


def test_what_is_fixed_in_llvm_22_passes_there(llc22):
    for name in ("crash-at-O1-only.ll", "post-ra-crosses-barrier.ll"):
        assert checked(llc22, CASES / name).status == 0


def test_a_slow_compile_is_named_with_its_time_and_is_no_crash(llc22):
    case = next(Source.read(str(CASES / "slow-group-solver.ll")).cases([llc22], Overrides()))
    judgement = Judge(llc22).last(case.through(BACK_END))
    seconds, limit = judgement.outcome.seconds, llc22.limits.cpu_seconds(case.size)
    slow = f"a slow compile: {seconds:.1f} s, which is over the limit of {limit} s"
    assert [(f.kind, f.message) for f in judgement.findings] == [("note", slow)] * (seconds > limit)


def burning(folder, seconds):
    burn = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < {seconds}: pass'"
    return script(folder, f"{VERSION}{TO_ASSEMBLY} && {burn}\n{PASS_ON}")


def test_a_slower_compile_is_a_regression(tmp_path):
    run = gcnfuzz("check", kernels(tmp_path, "k"), "--llvm", burning(tmp_path, 2.5), "--against",
                  "llc-22", "--timeout", "1s", "--json", "--out", tmp_path)  # fmt: skip
    messages = {f["kind"]: f["message"] for f in run.json["findings"]}
    assert re.match(r"the compile takes \d+\.\d s with", messages["divergence"])
    assert "over the limit of 1 s" in messages["note"]
    assert run.json["checked"][0]["seconds"]["new"] > 2.5


def test_a_compile_that_never_ends_names_its_limit(tmp_path):
    llc = script(
        tmp_path, f"{VERSION}{TO_ASSEMBLY} && [[ $* != *=false* ]] && kill -XCPU $$\n{PASS_ON}"
    )
    (finding,) = gcnfuzz("check", kernels(tmp_path, "k"), "--llvm", llc, "--json").json["findings"]
    assert re.fullmatch(r"stuck: the compile did not finish in 3\d\d s", finding["message"])


@pytest.mark.parametrize(
    "flags", ["-O1", "-O3", "-global-isel", "-denormal-fp-math-f32=preserve-sign"]
)
def test_the_run_lines_level_selector_and_flags_reach_the_compile(llvm, tmp_path, flags):
    body = "%q = fdiv float 1.0, %x, !fpmath !{float 2.5}\nstore float %q, ptr addrspace(1) %p\nret void"
    ir = f"define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) {{\n{body}\n}}\n"
    source = Source.read(str(saved(tmp_path, IR_RUN.format(flags) + ir)))
    (case,) = source.cases([llvm], Overrides())
    assert case.config.flags == (flags,)
    log = llvm.compile(case.program, case.config, ["-debug-pass=Arguments"])
    plain = llvm.compile(case.program, case.without(flags).config, ["-debug-pass=Arguments"])
    assert log[:2] != plain[:2]
    assert checked(llvm, source.path).checked[0].passes == ["pre-ra", "post-ra", "later"]


def test_flags_on_the_command_line_leave_the_level_and_the_selector(tmp_path):
    source = Source.read(str(kernels(tmp_path, "k", flags="-O1 -global-isel -misched-limit=9")))
    assert source.configs(Overrides(flags=("-x",)))[0].flags == ("-O1", "-global-isel", "-x")
    assert source.configs(Overrides(flags=("-O3",)))[0].flags == ("-global-isel", "-O3")


def test_no_scheduler_runs_at_level_0(llvm, tmp_path):
    run = gcnfuzz("check", kernels(tmp_path, "k", flags="-O0"), "--llvm", llvm.name)
    assert (run.returncode, "the scheduler never ran" in run.stdout) == (3, True)


def dies_late(folder, condition):
    says = "echo \"error: <unknown>:0:0: ran out of registers in function 'bad'\" >&2"
    is_there = '[[ $in =~ define[^@]*@bad\\( || $in == *"name: "*" bad"* || $in == *"name: bad"* ]]'
    late = "[[ $* != *-stop-before=m* && $* != *si-wqm* && $* != *-run-pass* ]]"
    return script(
        folder, f"{VERSION}{late} && {is_there} && {condition} && {{ {says}; exit 1; }}\n{PASS_ON}"
    )


@pytest.mark.parametrize(
    ("condition", "against", "status"),
    [
        ("[[ $* != *enable-misched=false* ]]", [], 1),
        ("true", [], 2),
        ("true", ["--against", "llc-22"], 1),
    ],
    ids=["from scheduling", "always", "not on the old build"],
)
def test_a_later_failure_counts_if_scheduling_or_a_patch_brings_it(
    tmp_path, condition, against, status
):
    file, llc = kernels(tmp_path, "first", "bad", "last"), dies_late(tmp_path, condition)
    run = gcnfuzz("check", file, "--llvm", llc, *against, "--no-reduce", "--json")
    assert run.returncode == status
    assert [f["signature"] for f in run.json["findings"]] == [
        "crash: error: ran out of registers (later)"
    ] * (status == 1)
    whole = {c["function"] for c in run.json["checked"] if "post-ra" in c["passes"]}
    assert whole == {"first", "last"}


def test_mir_that_cannot_reach_assembly_says_so_and_passes(tmp_path):
    file = saved(tmp_path, RUN + GOOD.replace("name: f", "name: bad"), "f.mir")
    run = gcnfuzz("check", file, "--llvm", dies_late(tmp_path, "true"))
    assert (run.returncode, "cannot take this MIR there" in run.stdout) == (0, True)
    assert "checked on 1 function, and the post-RA scheduler on 0." in run.stdout


def test_typed_mir_gets_registers_for_its_stack_only_where_it_needs_them(embedded, llc22, tmp_path):
    file = saved(tmp_path, RUN + GOOD, "f.mir")
    for llvm, count in ((embedded, 1), (llc22, 0)):
        results = checked(llvm, file)
        assert (results.checked[0].passes[-1], len(results.notices)) == ("later", count)


@pytest.mark.parametrize(
    ("cpu", "flag"), [("gfx90a", TRACKERS), ("gfx1100", "-amdgpu-sched-strategy=max-ilp")]
)
def test_every_figure_is_that_of_the_assembly(tmp_path, cpu, flag):
    files = [saved(tmp_path, OpenCl(name, cpu).ir(), f"{name}.ll") for name in OPENCL_NAMES]
    tight = OpenCl("gemm", cpu).ir().replace('"target-cpu"', '"amdgpu-num-vgpr"="16" "target-cpu"')
    files.append(saved(tmp_path, tight, "spills.ll"))
    run = gcnfuzz("check", tmp_path, "--llvm", "llc-22", f"--flags={flag}", "--against-flags=",
                  "--no-reduce", "--json", "--jobs", 1)  # fmt: skip
    rows = run.json["checked"]
    assert [found for file in files for found in disagreements(rows, file, cpu, flag)] == []
    assert any(row["resources"]["new"]["vgpr_spills"] for row in rows)


@pytest.mark.parametrize(("new", "old"), [("llc-22", "llc-19"), ("embedded", "llc-22")])
def test_each_build_compiles_the_ir_itself(new, old):
    files = [CASES / name for name in ("estimate-says-better.ll", "post-ra-serialises-loads.ll",
                                       "inline-asm-across-versions.ll")]  # fmt: skip
    run = gcnfuzz("check", *files, "--llvm", new, "--against", old, "--no-reduce", "--json")
    assert (run.json["undecided"], run.json["errors"]) == ([], [])
    assert [
        c["resources"]["old"]["vgprs"] > 0 < c["resources"]["new"]["vgprs"]
        for c in run.json["checked"]
    ] == [True] * 3


def test_two_sides_that_are_the_same_are_refused_or_pointed_out(tmp_path):
    file = kernels(tmp_path, "k", flags="-O1")
    run = gcnfuzz("check", file, f"--flags={TRACKERS}", f"--against-flags={TRACKERS}")
    assert (run.returncode, "both sides" in run.stderr) == (2, True)
    for options in (["--against-flags="], ["--llvm", "llc-22", "--against", need_tool("llc-22")]):
        assert "both sides are one build" in gcnfuzz("check", file, *options).stdout
    assert "both sides" not in gcnfuzz("check", file, "--flags=-O3", "--against-flags=").stdout


@pytest.mark.parametrize(
    "words",
    ['-amdgpu-sched-strategy=max-ilp "$@"', '"$@" -misched=gcn-iterative-minreg'],
    ids=["first", "last"],
)
def test_a_build_with_another_default_strategy_promises_no_occupancy(tmp_path, words):
    file = saved(tmp_path, OpenCl("gemm", "gfx942").ir())
    with open_llvm(str(script(tmp_path, f"exec llc-22 {words}"))) as llvm:
        results = checked(llvm, file)
    assert results.findings == []
    assert any("default strategy is another" in what for what in results.left_out)


def test_the_table_names_the_worst_first_and_markdown_keeps_names_as_text(tmp_path):
    text = (CASES / "estimate-says-better.ll").read_text()
    hostile = text.replace("@k(", '@"a|b`<img src=x>@team"(')
    helped = (CASES / "post-ra-serialises-loads.ll").read_text()
    files = saved(tmp_path, helped, "a.ll"), saved(tmp_path, hostile, "b.ll")
    report = tmp_path / "report.md"
    run = gcnfuzz("check", *files, "--llvm", "llc-22", f"--flags={TRACKERS}",
                  "--against-flags=-amdgpu-enable-vopd=0", "--no-reduce", "--markdown", report)  # fmt: skip
    assert re.search(r"\nWaves +26 +24 +-7.7% +2 +0 +1\n", run.stdout)
    assert re.search(
        r"Where\na.b.<img src=x>@team +worse +10 -> 8 .* 22 -> 29 .*\nf +worse", run.stdout
    )
    page = report.read_text()
    assert page.startswith("### gcnfuzz: failed\n")
    assert "| `` a\\|b`<img src=x>@team `` | worse | 10 -> 8 |" in page
    assert "<img" not in re.sub(r"(`+).*?(?<!`)\1(?!`)", "", page)


def test_markdown_replaces_only_its_own_report(tmp_path):
    file, readme = kernels(tmp_path, "k"), saved(tmp_path, "# Mine\n", "README.md")
    assert gcnfuzz("check", file, "--markdown", readme).returncode == 2
    assert readme.read_text() == "# Mine\n"
    for _ in range(2):
        assert gcnfuzz("check", file, "--markdown", tmp_path / "r.md").returncode == 0


def test_any_number_of_jobs_gives_the_same_result_and_notices_are_folded(tmp_path):
    for name in "ab":
        saved(tmp_path, RUN + RUN.replace("942", "908") + GOOD, f"{name}.mir")
    files = tmp_path, CORPUS / "dead-lane-def-sunk.mir", tmp_path / "missing.mir"
    one, three = (gcnfuzz("check", *files, "--jobs", jobs) for jobs in (1, 3))
    assert (one.returncode, one.stdout, one.stderr) == (1, three.stdout, three.stderr)
    assert one.stdout.count("repaired: ") == 1
    assert "a.mir and 1 more file: repaired" in one.stdout


def test_ir_shrinks_to_ir_that_fails_under_its_own_run_line(tmp_path):
    text = (CASES / "crash-at-O1-only.ll").read_text() + KERNEL.replace("NAME", "other")
    file, out = saved(tmp_path, text), tmp_path / "small.ll"
    assert gcnfuzz("shrink", file, "-o", out, "--llvm", "llc-19").returncode == 0
    small = out.read_text()
    assert (small.count("define "), small.count("RUN:"), "Command:" in small) == (1, 1, False)
    command = re.match(r"; RUN: llc (.*) %s", small)[1].split()
    assert subprocess.run(["llc-19", *command, out], capture_output=True).returncode < 0
    assert gcnfuzz("check", file, "--llvm", "llc-19", "--known", out).returncode == 0


def test_a_post_ra_failure_shrinks_to_mir_for_that_pass_alone(tmp_path):
    file, out = CASES / "post-ra-crosses-barrier.ll", tmp_path / "small.mir"
    assert gcnfuzz("shrink", file, "-o", out, "--llvm", "llc-19").returncode == 0
    assert "-run-pass=postmisched" in out.read_text()
    assert failures(gcnfuzz("check", out, "--llvm", "llc-19", "--json")) == [
        ("invariant", "post-ra")
    ]
    refusal = gcnfuzz("shrink", out, "-o", tmp_path / "x.ll", "--llvm", "llc-19")
    assert (refusal.returncode, "cannot be reduced to IR" in refusal.stderr) == (2, True)


def test_a_later_failure_is_reduced_and_accepted_like_any_other(tmp_path):
    llc = dies_late(tmp_path, "[[ $* != *enable-misched=false* ]]")
    file, known = kernels(tmp_path, "first", "bad"), tmp_path / "known.yaml"
    run = gcnfuzz("check", file, "--llvm", llc, "--out", tmp_path / "out", "--json")
    reduced = run.json["findings"][0]["reduced"]
    assert failures(gcnfuzz("check", reduced, "--llvm", llc, "--json")) == [("crash", "later")]
    gcnfuzz("check", file, "--llvm", llc, "--accept", known)
    assert gcnfuzz("check", file, "--llvm", llc, "--known", known).returncode == 0


def test_schedule_takes_ir(tmp_path):
    run = gcnfuzz(
        "schedule", kernels(tmp_path, "k"), "--against", "embedded", "-o", tmp_path / "k.mir"
    )
    assert run.returncode == 0
    assert "GLOBAL_STORE_DWORD" in (tmp_path / "k.mir").read_text()


def test_the_model_checks_only_the_pass_that_it_models(tmp_path):
    with Setup("model").open(QUICK) as judge:
        assert judged(judge, kernels(tmp_path, "k")).checked[0].passes == ["pre-ra"]
        assert judged(judge, CASES / "post-ra-splits-exports.mir").status == 3


def test_a_failure_on_a_phi_is_the_fault_of_the_input(llc22, tmp_path):
    body = """
        bb.0:
          liveins: $sgpr0_sgpr1
          %0:sgpr_64 = COPY $sgpr0_sgpr1
          S_CBRANCH_VCCZ %bb.2, implicit undef $vcc
          S_BRANCH %bb.1
        bb.1:
          %1:vreg_64 = IMPLICIT_DEF
          S_BRANCH %bb.2
        bb.2:
          %2:sgpr_64 = PHI %0, %bb.0, %1, %bb.1
          $sgpr0_sgpr1 = COPY %0"""
    results = checked(
        llc22, saved(tmp_path, RUN.replace("942", "906") + function_text(body), "f.mir")
    )
    assert (results.status, "it has a PHI" in str(results.errors[0])) == (2, True)


@pytest.mark.parametrize(
    ("own", "triple"),
    [
        ("", "amdgcn-unknown-linux-gnu"),
        ('target triple = "amdgcn-amd-amdpal"\n', "amdgcn-amd-amdpal"),
    ],
)
def test_march_replaces_only_the_architecture(own, triple):
    source = Source.of(
        "k.ll", f"; RUN: llc -march=amdgcn -mcpu=gfx900 < %s\n{own}{KERNEL}".encode()
    )
    assert source.configs(Overrides())[0].triple == triple


CALLS = """\
define internal void @callee(ptr addrspace(1) %p) noinline {
  store i32 1, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @caller(ptr addrspace(1) %p) {
  call void @callee(ptr addrspace(1) %p)
  ret void
}
"""


def test_a_kernel_with_an_unknown_callee_is_compared_by_its_registers(llvm, tmp_path):
    text = (CASES / "estimate-says-better.ll").read_text().replace("28 x", "64 x")
    text = re.sub(r"%y = .*", "%y = call <64 x float> @llvm.vector.reverse(<64 x float> %x)", text)
    file = saved(tmp_path, text.replace("  ret", "  call void @g()\n  ret") + "declare void @g()\n")
    (row,) = gcnfuzz("check", file, "--llvm", llvm.name, "--flags=-amdgpu-sched-strategy=max-ilp",
                     "--against-flags=", "--no-reduce", "--json").json["checked"]  # fmt: skip
    assert row["resources"]["new"]["vgprs"] > row["resources"]["old"]["vgprs"] >= 32
    assert row["costs"]["old"]["waves"] < 8 and "waves" in row["costs"]["old"]["estimated"]


@pytest.mark.parametrize("bad", ["caller", "callee"])
def test_a_failure_of_a_caller_or_a_callee_costs_the_other_nothing(tmp_path, bad):
    text = re.sub(rf"(define .*)@{bad}|@{bad}", r"\1@bad", CALLS).replace("internal ", "")
    llc = dies_late(tmp_path, "[[ $* != *enable-misched=false* ]]")
    run = gcnfuzz("check", saved(tmp_path, IR_RUN.format("") + text), "--llvm", llc, "--json")
    assert ([f["function"] for f in run.json["findings"]], run.json["errors"]) == (["bad"], [])
    assert [c["function"] != "bad" for c in run.json["checked"] if "post-ra" in c["passes"]] == [
        True
    ]


def test_an_error_that_names_no_function_is_traced_to_its_own(tmp_path):
    dies = f'{TO_ASSEMBLY} && [[ $in == *@bad* ]] && {{ echo "error: no way" >&2; exit 1; }}'
    run = gcnfuzz("check", kernels(tmp_path, "first", "bad", "last"), "--against", "llc-22", "--json",
                  "--llvm", script(tmp_path, f"{VERSION}{dies}\n{PASS_ON}"), "--no-reduce")  # fmt: skip
    assert [c["standing"] for c in run.json["checked"]] == [
        "unchanged",
        "newly failing",
        "unchanged",
    ]


def test_bitcode_with_a_function_that_fails_leaves_the_others_undecided(llc22, tmp_path):
    large = "@lds = addrspace(3) global [99999 x i32] poison\n"
    bad = KERNEL.replace("NAME", "bad").replace(
        "  ret", "  store i32 1, ptr addrspace(3) @lds\n  ret"
    )
    text = saved(tmp_path, large + KERNEL.replace("NAME", "good") + bad)
    subprocess.run([need_tool("llvm-as-22"), text, "-o", tmp_path / "k.bc"], check=True)
    results = checked(llc22, tmp_path / "k.bc", cpu="gfx906")
    assert (results.status, {item.function for item in results.undecided}) == (2, {"good"})


def test_a_function_that_cannot_be_selected_costs_the_others_nothing(llvm, tmp_path):
    bad = KERNEL.replace("NAME", "bad").replace(
        "  ret", "  call void @llvm.amdgcn.s.ttracedata.imm(i16 1)\n  ret"
    )
    results = checked(llvm, saved(tmp_path, IR_RUN.format("") + bad + KERNEL.replace("NAME", "k")))
    assert (results.status, "function bad: " in str(results.errors[0])) == (2, True)
    assert [(c.function, len(c.passes)) for c in results.checked] == [("k", 3)]


def test_a_patch_that_dies_before_the_scheduler_has_a_finding(tmp_path):
    llc = script(tmp_path, f"{VERSION}[[ $in == *define* ]] && kill -SEGV $$\n{PASS_ON}")
    run = gcnfuzz("check", kernels(tmp_path, "k"), "--llvm", llc, "--against", "llc-22", "--json",
                  "--out", tmp_path)  # fmt: skip
    assert (run.returncode, failures(run)) == (1, [("crash", "later")])


def test_the_schedulers_own_verifier_runs_on_ir_too(tmp_path):
    llc = script(
        tmp_path,
        f"{VERSION}[[ $* == *-verify-misched* && $* == *si-wqm* ]] && kill -SEGV $$\n{PASS_ON}",
    )
    run = gcnfuzz("check", kernels(tmp_path, "k", flags="-verify-misched"), "--llvm", llc, "--json")
    assert failures(run) == [("crash", "pre-ra")]


def test_other_figures_are_a_functional_change(tmp_path):
    llc = script(tmp_path, 'llc-22 "$@" | sed "s/^; Occupancy: .*/; Occupancy: 1/"')
    run = gcnfuzz("check", kernels(tmp_path, "k"), "--llvm", llc, "--against", "llc-22",
                  "--expect-same", "--no-reduce", "--json")  # fmt: skip
    assert failures(run) == [("divergence", "later")]


def test_a_reduced_ir_test_of_a_swap_fails_under_filecheck(tmp_path):
    out = tmp_path / "small.ll"
    gcnfuzz("shrink", CASES / "post-ra-crosses-barrier.ll", "-o", out, "--llvm", "llc-19")
    line = re.match(r"; RUN: llc (.*)", out.read_text())[1].replace("%s", str(out))
    line = line.replace("FileCheck", need_tool("FileCheck-22"))
    assert "FileCheck" in line
    assert subprocess.run(f"llc-19 {line}", shell=True, capture_output=True).returncode == 1


def test_mir_with_a_scavenging_slot_can_be_read_back(embedded, tmp_path):
    text = embedded.lower(
        OpenCl("calls", "gfx1100", True).ir().encode(), Config("gfx1100", scheduler=POST_RA)
    )
    assert "scavengeFI" in text
    results = checked(embedded, saved(tmp_path, text, "f.mir"))
    assert (results.status, results.left_out) == (0, {})


def test_an_access_may_pass_a_prefetch(tmp_path):
    load = "%1:vgpr_32 = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32))"
    lines = [load, "S_PREFETCH_DATA $sgpr4_sgpr5, 0, $sgpr_null, 0"]
    files = [
        saved(tmp_path, function_text("\n".join([*order, "S_ENDPGM 0, implicit %1"])), name)
        for name, order in (("before.mir", lines), ("after.mir", lines[::-1]))
    ]
    assert gcnfuzz("verify", *files, "--cpu", "gfx1200").returncode == 0
