"""`gcnfuzz check` on LLVM's own tests, and on files as users have them."""

import pytest
from checking import BUG, GOOD, RUN, checked

from gcnfuzz.model import Config, read_module
from support import CORPUS, function_text, gcnfuzz, need_shared


def test_llvms_own_tests_raise_only_known_alarms(llvm):
    alarms, cases = set(), 0
    for file in sorted((need_shared() / "llvm-tests").glob("*.mir")):
        results = checked(llvm, file)
        assert (results.errors, results.undecided) == ([], []), file
        # Whether the exact solver's test is slow, which is a note, depends on the machine.
        alarms |= {finding.signature for finding in results.findings if finding.fails()}
        cases += results.cases
    assert cases > 130
    known = checked(llvm, CORPUS / "remat-target-lost-in-reschedule.mir").findings
    assert alarms == {"kill-flags-ignore-bundle-head", *(finding.signature for finding in known)}


def test_a_finding_names_its_stage_and_only_the_flags_that_it_needs(embedded):
    rewrite = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
    flags = (rewrite, "-misched-cluster=false")
    (finding,) = checked(embedded, CORPUS / "mfma-physreg-src2.mir", flags=flags).findings
    assert finding.stage == "RewriteMFMAForm"
    assert finding.config.split()[1:] == [rewrite]


def test_a_read_of_stray_memory_fails_in_one_way_whatever_ran_before(embedded):
    signatures = set()
    for earlier in sorted(CORPUS.glob("mfma-*.mir"))[:6]:
        checked(embedded, earlier)
        for name in ("mfma-undef-src2.mir", "variants/mfma-undef-src2.1.mir"):
            signatures |= {found.signature for found in checked(embedded, CORPUS / name).findings}
    assert len(signatures) == 1


def test_a_failure_that_needs_a_neighbour_is_found(embedded):
    (finding,) = checked(embedded, CORPUS / "iglp1-state-across-functions.mir").findings
    assert (finding.function, finding.signature) == ("g", "iglp1-state-across-functions")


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


@pytest.mark.parametrize(
    "command",
    [["check", "f.mir"], ["shrink", "f.mir", "-o", "out.mir"], ["run", "--cases", 1, "--seed", 1, "--deep", 0]],
    ids=lambda command: command[0],
)  # fmt: skip
def test_what_a_property_prints_stays_out_of_the_json(tmp_path, command):
    (tmp_path / "mine.py").write_text(
        "from gcnfuzz.properties import Finding\n"
        "print('loaded')\n"
        "def chatty(schedule):\n"
        "    print('called')\n"
        "    yield Finding('note', 'always', 'always')\n"
    )
    (tmp_path / "f.mir").write_text(RUN + GOOD)
    run = gcnfuzz(*command, "--property", "mine.py:chatty", "--json", cwd=tmp_path)
    assert run.json["findings"][0]["property"] == "chatty"
    assert {"loaded", "called"} <= set(run.stderr.split())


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


def test_ir_is_checked_with_the_alias_analyses_of_a_full_compile(llc22):
    (finding,) = checked(llc22, CORPUS / "lds-dma-passes-store.ll").findings
    assert finding.kind == "wrong-code" and "in a full compile" in finding.message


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
    assert "reads $sgpr1, which is neither live-in nor written" in str(results.errors[0])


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
    (finding,) = checked(embedded, CORPUS / "variants/dead-flag-before-a-use.1.mir").findings
    assert finding.message == "Virtual register defs don't dominate all uses."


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


def test_a_check_in_which_nothing_is_scheduled_is_no_pass(tmp_path):
    (tmp_path / "f.mir").write_text(RUN + GOOD)
    run = gcnfuzz("check", tmp_path / "f.mir", "--flags=-enable-misched=false")
    assert (run.returncode, "the scheduler never ran" in run.stdout) == (3, True)


def test_verify_refuses_an_unknown_cpu():
    file = CORPUS / "dead-lane-def-sunk.mir"
    assert gcnfuzz("verify", file, file, "--cpu", "nope").returncode == 2
