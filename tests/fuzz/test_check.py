"""`gcnfuzz check` on known bugs, on LLVM's own tests, and on files as users have them."""

import re

import pytest

from gcnfuzz.fuzz.check import check_file
from gcnfuzz.fuzz.inputs import Overrides
from gcnfuzz.fuzz.inputs.run_lines import read_run_lines
from gcnfuzz.fuzz.known import record_key, recorded_signatures
from gcnfuzz.fuzz.results import Results
from gcnfuzz.model import Config, read_module
from gcnfuzz.properties import DEEP, QUICK
from support import CORPUS, function_text, gcnfuzz, need_shared, need_tool

BUILDS = {"embedded": "embedded", "22": "llc22", "19": "llc19"}
BUG = (CORPUS / "dead-lane-def-sunk.mir").read_text()
RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-scheduler -o - %s\n"
GOOD = function_text("%0:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0, implicit %0")


def checked(llvm, path, **overrides):
    results = Results()
    check_file(llvm, str(path), Overrides(**overrides), (*QUICK, *DEEP), results)
    return results


def header(text, key):
    found = re.search(rf"^# {key}: (.*)", text, re.MULTILINE)
    return found[1] if found else ""


def kind_on(build, text):
    """From `invalid-mir`, or from `invalid-mir on 19 and 22, crash on embedded`."""
    claims = [claim.split() for claim in header(text, "Kind").split(", ")]
    return next(words[0] for words in claims if len(words) == 1 or build in words)


def corpus_claims():
    for file in sorted(CORPUS.glob("*.mir")):
        text = file.read_text()
        for key in ("Fails on", "Passes on"):
            for build in header(text, key).split():
                kinds = {kind_on(build, text)} if key == "Fails on" else set()
                yield pytest.param(file, build, kinds, id=f"{file.stem}-{build}")


@pytest.mark.parametrize(("file", "build", "kinds"), list(corpus_claims()))
def test_the_corpus_fails_and_passes_as_its_headers_say(request, file, build, kinds):
    results = checked(request.getfixturevalue(BUILDS[build]), file)
    assert (results.errors, results.undecided) == ([], [])
    assert {finding.kind for finding in results.findings} == kinds
    if build == "embedded":
        signatures = sorted({finding.signature for finding in results.findings})
        assert recorded_signatures().get(record_key(str(file))) == signatures, "run `make tables`"


def test_the_corpus_holds_every_reference_bug():
    for file in (need_shared() / "bugs").glob("*.mir"):
        assert (CORPUS / file.name).read_text() == file.read_text()


def test_llvms_own_tests_raise_only_the_known_alarm(llvm):
    alarms, cases = set(), 0
    for file in sorted((need_shared() / "llvm-tests").glob("*.mir")):
        results = checked(llvm, file)
        assert (results.errors, results.undecided) == ([], []), file
        alarms |= {finding.signature for finding in results.findings}
        cases += results.cases
    assert cases > 130
    known = checked(llvm, CORPUS / "remat-target-lost-in-reschedule.mir").findings
    assert alarms == {finding.signature for finding in known}


def test_a_finding_names_its_stage_and_only_the_flags_that_it_needs(embedded):
    rewrite = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
    flags = (rewrite, "-misched-cluster=false")
    (finding,) = checked(embedded, CORPUS / "mfma-undef-src2.mir", flags=flags).findings
    assert finding.stage == "RewriteMFMAForm"
    assert finding.signature.endswith(f"[RewriteMFMAForm, {rewrite}]")


def test_a_failure_that_needs_a_neighbour_says_so(embedded):
    (finding,) = checked(embedded, CORPUS / "iglp1-state-across-functions.mir").findings
    assert finding.function == "g"
    assert "after another function" in finding.signature


@pytest.mark.parametrize(
    "content",
    [
        BUG.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + BUG.encode(),
        BUG.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
        BUG.replace("\n", "  \n").encode().removesuffix(b"...  \n").rstrip(),
        BUG.replace("    %3:", "    ; CHECK: %9 = X {{.*}}\n\n# CHECK: y\n    %3:").encode(),
        BUG.replace(" -mcpu=gfx908", " \\\n# RUN:   --mcpu gfx908").encode(),
        re.sub(r"--- \|.*?\.\.\.\n", "", BUG, flags=re.DOTALL).encode(),
        BUG.replace("# Invalid", "# Gr\xf6\xdfe. Invalid").encode("latin-1"),
        BUG.replace("amdgcn-amd-amdhsa -mcpu=gfx908", "amdgpu9.08-amd-amdhsa").encode(),
    ],
    ids=["crlf", "bom", "tabs", "no-end", "comments", "continued", "no-ir", "latin-1", "triple"],
)
def test_files_as_people_save_them(llvm, tmp_path, content):
    file = tmp_path / "odd 'name' $(x) [1].mir"
    file.write_bytes(content)
    results, clean = checked(llvm, file), checked(llvm, CORPUS / "dead-lane-def-sunk.mir")
    assert results.errors == []
    assert [(f.signature, f.config) for f in results.findings] == [
        (f.signature, f.config) for f in clean.findings
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD.encode(), r"f\.mir:1: .*give --cpu"),
        (BUG[: BUG.index("V_ADD_U32_e32 %1") + 18].encode(), r"f\.mir:\d+: function f: "),
        (BUG[: BUG.index("body")].encode(), "cut short"),
        (b"", "empty"),
        (BUG.encode("utf-16"), "UTF-16"),
        (RUN.replace("amdgcn", "x86_64").encode() + GOOD.encode(), r"f\.mir:1: .*x86_64"),
        ((RUN + GOOD.replace("COPY", "COPPY")).encode(), r"f\.mir:8: function f: unknown machine"),
        (
            (RUN + GOOD.replace("tracksRegLiveness", "trackRegLiveness")).encode(),
            "trackRegLiveness",
        ),
    ],
    ids=["no-cpu", "cut-in-line", "cut-in-header", "empty", "utf-16", "x86", "opcode", "key"],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, content, message):
    (tmp_path / "f.mir").write_bytes(content)
    run = gcnfuzz("check", "f.mir", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert len(run.stderr.splitlines()) == 1
    assert re.search(message, run.stderr), run.stderr


def test_run_lines_give_each_distinct_configuration_and_no_dangerous_flag():
    lines = read_run_lines(
        "# RUN: not --crash llc -mtriple amdgcn -run-pass machine-scheduler %s -o /dev/null 2>&1|FileCheck %s -mcpu=x\n"
        "# RUN: llc -mtriple=amdgcn -passes=machine-scheduler -debug-only=machine-scheduler %s\n"
        "; RUN: llc -mtriple=amdgpu9.50-amd-amdhsa -stress-regalloc 8 -load=evil.so -info-output-file=x \\\n"
        "; RUN:   '-amdgpu-x=$(touch y)' -stop-after=greedy,0 --misched-cluster=false < %s; rm -r .\n"
        "# RUN: opt -mcpu=gfx900 %s\n"
    )  # fmt: skip
    assert lines.configs == [
        Config("", (), "amdgcn"),
        Config("gfx950", ("-stress-regalloc=8", "-misched-cluster=false")),
    ]
    assert lines.ignored == ["-load=evil.so", "-info-output-file=x", "-amdgpu-x=$(touch y)"]


def test_exit_statuses_and_json(tmp_path):
    (tmp_path / "good.mir").write_text(RUN + GOOD)
    (tmp_path / "bug.mir").write_text(BUG)
    assert gcnfuzz("check", "good.mir", cwd=tmp_path).returncode == 0
    assert gcnfuzz("check", "-", "--cpu", "gfx90a", stdin=GOOD).returncode == 0
    assert gcnfuzz("check", CORPUS / "remat-under-narrower-exec.mir").returncode == 0
    run = gcnfuzz("check", ".", "missing.mir", "--json", cwd=tmp_path)
    assert (run.returncode, run.json["cases"], len(run.json["errors"])) == (1, 2, 1)
    (finding,) = run.json["findings"]
    assert (finding["kind"], finding["property"]) == ("invalid-mir", "valid_output")
    assert (finding["path"], finding["known"]) == ("bug.mir", False)
    run = gcnfuzz("check", "good.mir", "--flags", "-no-such-flag", "--json", cwd=tmp_path)
    assert (run.returncode, run.json["findings"]) == (2, [])


def test_a_known_finding_counts_only_while_its_reproducer_fails(tmp_path):
    (tmp_path / "known.mir").write_text(BUG.replace("@f(", "@g(").replace("name: f", "name: g"))
    arguments = ["check", CORPUS / "dead-lane-def-sunk.mir", "--json", "--known", tmp_path]
    run = gcnfuzz(*arguments)
    assert (run.returncode, run.json["findings"][0]["known"]) == (0, True)
    (tmp_path / "known.mir").write_text(BUG.replace("implicit %4", "implicit %4, implicit %2"))
    assert gcnfuzz(*arguments).returncode == 1


def test_defaults_come_from_the_settings_file(tmp_path):
    (tmp_path / "f.mir").write_text((CORPUS / "iterative-ilp-undef-flags.mir").read_text())
    settings = tmp_path / "gcnfuzz.toml"
    settings.write_bytes(
        f'\ufeffjobs = 1\r\n[check]\r\nllvm = "{need_tool("llc-22")}"\r\n'.encode()
    )
    assert gcnfuzz("check", "f.mir", cwd=tmp_path).returncode == 1
    assert gcnfuzz("check", "f.mir", "--llvm", "embedded", cwd=tmp_path).returncode == 0
    settings.write_text("lvm = 1")
    run = gcnfuzz("check", "f.mir", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (
        2,
        "error: gcnfuzz.toml: no command has an option `lvm`\n",
    )


def test_a_users_own_property(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from gcnfuzz.properties import Finding, Undecided\n"
        "def no_copies(schedule):\n"
        "    if any(i.opcode == 'COPY' for i in schedule.after.instructions()):\n"
        "        yield Finding('invariant', 'a copy', 'there is a copy')\n"
        "def unsure(schedule):\n"
        "    yield Undecided('who knows')\n"
    )
    (tmp_path / "f.mir").write_text(RUN + GOOD)
    run = gcnfuzz("check", "f.mir", "--property", "mine.py:no_copies", "--json", cwd=tmp_path)
    assert (run.returncode, run.json["findings"][0]["property"]) == (1, "no_copies")
    run = gcnfuzz("check", "f.mir", "--property", "mine.py:unsure", cwd=tmp_path)
    assert run.returncode == 3
    assert "1 undecided" in run.stdout and "no findings" not in run.stdout


def test_ir_is_also_checked_with_the_alias_analysis_of_a_full_compile(embedded, llc22, tmp_path):
    file = tmp_path / "copy.ll"
    file.write_text(
        "define void @f(ptr addrspace(1) %to, ptr addrspace(1) %from, ptr addrspace(3) inreg %lds, float %x) {\n"
        "  %quotient = fdiv float 1.0, %x\n"
        "  store float %quotient, ptr addrspace(1) %to\n"
        "  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)\n"
        "  ret void\n}\n"
    )
    (finding,) = checked(llc22, file, cpu="gfx942").findings
    assert finding.kind == "wrong-code" and "in a full compile" in finding.message
    assert checked(embedded, file, cpu="gfx942").findings == []


def test_an_error_in_ir_names_its_line(llvm, tmp_path):
    (tmp_path / "bad.ll").write_text("define void @f() {\n  %x = add i32 1, 2\n  nonsense\n}\n")
    (error,) = checked(llvm, tmp_path / "bad.ll", cpu="gfx942").errors
    assert re.search(r"bad\.ll:3: .* this IR: expected instruction opcode$", error), error


def test_a_physical_register_that_is_never_written_is_the_inputs_fault(llvm, tmp_path):
    body = """
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
          %1:sgpr_64 = COPY $sgpr0_sgpr1
          %2:sgpr_64 = S_LOAD_DWORDX2_IMM %1, 0, 0 :: (load (s64))
          %3:sgpr_128 = COPY $sgpr96_sgpr97_sgpr98_sgpr99
          S_ENDPGM 0, implicit %0, implicit %2, implicit %3
    """
    text = RUN + function_text(body).replace("tracksRegLiveness: true\n", "")
    (tmp_path / "f.mir").write_text(text)
    results = checked(llvm, tmp_path / "f.mir")
    assert results.findings == []
    assert "reads $sgpr1, which is neither live-in nor written" in results.errors[0]


def test_a_crash_in_printing_the_trace_is_no_finding(embedded, tmp_path):
    ir = """--- |
  define void @f() !dbg !1 { ret void }
  !llvm.dbg.cu = !{!0}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !4)
  !1 = distinct !DISubprogram(name: "f", file: !5, unit: !0, type: !6, spFlags: DISPFlagDefinition)
  !2 = !DILocalVariable(name: "x", scope: !1, file: !5)
  !3 = !DILocation(line: 1, scope: !1)
  !4 = !DIFile(filename: "f.c", directory: "")
  !5 = !{null}
  !6 = !DISubroutineType(types: !5)
...
"""
    value = "DBG_VALUE %0, $noreg, !2, !DIExpression(), debug-location !3"
    text = ir + function_text(f"%0:vgpr_32 = COPY $vgpr0\n{value}\nS_ENDPGM 0, implicit %0")
    (tmp_path / "f.mir").write_text(RUN + text)
    traced = embedded.schedule(read_module(text), Config("gfx942"), trace=True)
    assert "assertion" in traced[0].message
    results = checked(embedded, tmp_path / "f.mir")
    assert (results.cases, results.findings, results.undecided) == (1, [], [])


def test_a_verifier_report_from_inside_the_scheduler_is_about_its_output(embedded):
    (finding,) = checked(embedded, CORPUS / "dead-lanes-undef-flags.mir").findings
    assert finding.message == "Virtual register defs don't dominate all uses."


def test_named_registers_give_the_same_finding(embedded, tmp_path):
    original = CORPUS / "mfma-agpr-into-vgpr-operand.mir"
    (tmp_path / "f.mir").write_text(re.sub(r"%(\d+)", r"%value\1", original.read_text()))
    named, numbered = (checked(embedded, file) for file in (tmp_path / "f.mir", original))
    assert [f.signature for f in named.findings] == [f.signature for f in numbered.findings] != []
    body = "S_NOP 0, implicit-def %a:vgpr_32\nS_ENDPGM 0, implicit %a"
    (tmp_path / "f.mir").write_text(RUN + function_text(body))
    assert checked(embedded, tmp_path / "f.mir").status == 0


@pytest.mark.parametrize("unusable", ["-mcpu=gfx9999", "-mcpu=gfx908 -amdgpu-next-year"])
def test_a_run_line_that_llvm_refuses_does_not_hide_the_next(llvm, tmp_path, unusable):
    (tmp_path / "f.mir").write_text(f"# RUN: llc -mtriple=amdgcn {unusable} %s\n{BUG}")
    results = checked(llvm, tmp_path / "f.mir")
    assert (len(results.errors), results.status) == (1, 1)


def test_a_function_that_is_not_scheduled_is_said_to_be_left_out(embedded, tmp_path):
    (tmp_path / "f.mir").write_text(BUG.replace("nounwind", "noinline optnone"))
    assert any("skips it" in what for what in checked(embedded, tmp_path / "f.mir").left_out)


def test_debug_locations_do_not_cost_the_trace(embedded, tmp_path):
    ir = """--- |
  define void @f() !dbg !1 { ret void }
  !llvm.dbg.cu = !{!0}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
  !1 = distinct !DISubprogram(name: "f", unit: !0, type: !3, spFlags: DISPFlagDefinition)
  !2 = !DIFile(filename: "f.c", directory: "")
  !3 = !DISubroutineType(types: !{})
  !4 = distinct !DILexicalBlock(scope: !1)
...
"""
    at = "debug-location !DILocation(line: 1, scope: !4)"
    body = f"%0:vgpr_32 = COPY $vgpr0, {at}\n%1:vgpr_32 = COPY $vgpr1, {at}\nS_ENDPGM 0, implicit %0, implicit %1"
    (tmp_path / "f.mir").write_text(RUN + ir + function_text(body))
    results = checked(embedded, tmp_path / "f.mir")
    assert (results.cases, results.left_out) == (1, {})


def test_verify_refuses_an_unknown_cpu():
    file = CORPUS / "dead-lane-def-sunk.mir"
    assert gcnfuzz("verify", file, file, "--cpu", "nope").returncode == 2
