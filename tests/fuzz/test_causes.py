"""A hit is excused only if it fails as a bug does, has its trigger, and passes without it."""

import re
from dataclasses import replace

import pytest
from checking import BUG, checked, judged

from gcnfuzz.fuzz.cases.files import Overrides, Source
from gcnfuzz.fuzz.causes import BUILT_IN, Cause, Failure, Triage, accept, read_known
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.properties import QUICK, Evidence, Finding, Property
from support import CORPUS, DATA, need_tool

CORPUS_LIST = read_known([BUILT_IN])


def bug(name):
    return CORPUS / f"{name}.mir"


def only_finding(llvm, path, known=None, **overrides):
    (finding,) = checked(llvm, path, known, **overrides).findings
    return finding


def patched(folder, line):
    (file := folder / "llc").write_text(f'#!/bin/bash\n{line}\nexec {need_tool("llc-22")} "$@"\n')
    file.chmod(0o755)
    return open_llvm(str(file))


def hit_of(llvm, file, **overrides):
    case = next(Source.read(str(file)).cases([llvm], Overrides(**overrides)))
    return Judge(llvm, QUICK).last(case).hits(case)[0]


def excuse(llvm, hit, known=CORPUS_LIST):
    return Triage(Judge(llvm, QUICK), known).diagnose([hit])[0].excuse


@pytest.mark.parametrize(
    "name", ["dead-lane-def-sunk", "mfma-partial-redef-loses-result", "mfma-undef-src2"]
)
def test_a_cause_holds_across_register_names_lines_and_paths(embedded, tmp_path, name):
    renamed = re.sub(r"%(\d+)", lambda match: f"%{900 - int(match[1])}", bug(name).read_text())
    (tmp_path / "other name.mir").write_text("\n\n# moved down\n" + renamed)
    assert only_finding(embedded, tmp_path / "other name.mir", CORPUS_LIST).known_as == name


def test_a_message_plays_no_part(embedded):
    hit = hit_of(embedded, bug("exports-lose-barrier-chain"))
    reworded = replace(hit, finding=replace(hit.finding, message="in other words"))
    assert excuse(embedded, reworded) == "exports-lose-barrier-chain"


@pytest.mark.parametrize("flag", ["-amdgpu-sched-strategy=max-ilp", "-misched-cluster=false"])
def test_a_flag_that_the_bug_does_not_need_plays_no_part(embedded, flag):
    finding = only_finding(embedded, bug("dead-lane-def-sunk"), CORPUS_LIST, flags=(flag,))
    assert finding.known_as == finding.signature == "dead-lane-def-sunk"


@pytest.mark.parametrize(
    ("build", "one", "other"),
    [
        ("embedded", "mfma-agpr-into-vgpr-operand", "remat-narrowed-load-class"),
        ("embedded", "barrier-mask-ignored", "barrier-mask-ignored-by-default"),
        ("embedded", "exports-lose-barrier-chain", "image-load-over-buffer-store"),
        ("llc22", "iterative-ilp-undef-flags", "physreg-copy-undef-flag"),
        ("llc19", "iglp-load-over-store", "image-load-over-buffer-store"),
    ],
)
def test_two_bugs_that_break_one_rule_do_not_excuse_each_other(request, build, one, other):
    llvm = request.getfixturevalue(build)
    for own, foreign in ((one, other), (other, one)):
        assert only_finding(llvm, bug(own), read_known([str(bug(own))])).known
        assert not only_finding(llvm, bug(own), read_known([str(bug(foreign))])).known


def test_the_same_signal_from_elsewhere_is_another_bug(llc22):
    hit = hit_of(llc22, bug("iterative-dbg-value-ends-region"))
    assert excuse(llc22, hit) == "iterative-dbg-value-ends-region"
    for stack in ((), ("SUnit::addPred", "Machine Instruction Scheduler")):
        moved = replace(hit.finding, evidence=Evidence(stack=stack))
        assert excuse(llc22, replace(hit, finding=moved)) == ""


def test_a_build_with_no_symbols_is_judged_by_the_pass(llc22):
    hit = hit_of(llc22, bug("iterative-dbg-value-ends-region"))
    bare = replace(hit.finding, evidence=Evidence(stack=("Machine Instruction Scheduler",)))
    assert excuse(llc22, replace(hit, finding=bare)) == "iterative-dbg-value-ends-region"


@pytest.mark.parametrize("entry", [bug("barrier-mask-ignored"), DATA / "format-1/traced/findings"])
def test_a_file_with_no_record_does_not_excuse_what_a_patch_adds_to_it(tmp_path, entry):
    """The patch records too high an occupancy for every function, the entry's included."""
    file, known = tmp_path / "f.mir", tmp_path / "known.mir"
    wide = "S_NOP 0, implicit-def %900:vreg_1024_align2, implicit-def %901:vreg_1024_align2"
    wide += ", implicit-def %902:vreg_1024_align2\n    S_NOP 0, implicit %900, implicit %901, implicit %902"
    text = (entry if entry.is_file() else next(entry.glob("*.mir"))).read_text()
    text = re.sub(r" -amdgpu-sched-strategy=\S+", "", text)
    known.write_text(text.replace("S_ENDPGM", f"{wide}\n    S_ENDPGM"))
    file.write_text(known.read_text().replace("S_NOP 0, implicit %900", "S_NOP 1, implicit %900"))
    edit = 'llc-22 "$@" | sed -E "s/occupancy: +[0-9]+/occupancy: 8/"; exit ${PIPESTATUS[0]}'
    with patched(tmp_path, edit) as llvm:
        findings = checked(llvm, file, read_known([str(known)])).findings
    assert [f.known for f in findings if f.property == "pressure_targets"] == [False]


def test_a_failure_that_outlasts_the_trigger_is_another_bug(embedded):
    """The property fails as the bug does, on every input."""
    hit = hit_of(embedded, bug("exports-lose-barrier-chain"))
    always = Property(hit.finding.property, lambda _: [hit.finding])
    (diagnosis,) = Triage(Judge(embedded, (always,)), CORPUS_LIST).diagnose([hit])
    assert diagnosis.excuse == ""
    assert "EXP " not in str(diagnosis.hit.case.function)


def test_a_failure_that_outlasts_a_cure_by_flags_is_another_bug(llc22):
    """The two are on one side of the exports, where only a later stage could have parted them."""
    hit = hit_of(llc22, bug("exports-lose-barrier-chain"))
    block = hit.case.function.blocks[0]
    *head, first, second, load, end = block.instructions
    function = replace(
        hit.case.function, blocks=[block.with_instructions([*head, load, first, second, end])]
    )
    hit = replace(hit, case=hit.case.with_functions([function]))
    always = Property(hit.finding.property, lambda _: [hit.finding])
    (diagnosis,) = Triage(Judge(llc22, (always,)), CORPUS_LIST).diagnose([hit])
    assert (diagnosis.excuse, bool(diagnosis.hit.case.config.flags)) == ("", True)


def test_a_bug_of_another_release_excuses_nothing(llc19, llc22):
    hit = hit_of(llc19, bug("dbg-value-starts-region"))
    assert (excuse(llc19, hit), excuse(llc22, hit)) == ("dbg-value-starts-region", "")


@pytest.mark.parametrize("name", ["dead-lane-def-sunk", "barrier-mask-ignored"])
def test_a_bug_that_a_patch_has_fixed_excuses_nothing(llc22, tmp_path, name):
    hit = hit_of(llc22, bug(name))
    assert excuse(llc22, hit) == name
    with patched(tmp_path, 'set -- -enable-misched=false "$@"') as llvm:
        assert (llvm.version, excuse(llvm, hit)) == (llc22.version, "")


@pytest.mark.parametrize("flag", ["-enable-misched=false", "-removed"], ids=["fixed", "removed"])
def test_a_patch_to_one_strategy_of_a_bug_leaves_only_the_others_known(llc22, tmp_path, flag):
    name, flags = "iterative-dbg-value-ends-region", "-misched=gcn-iterative-{}"
    hits = [hit_of(llc22, bug(name), flags=(flags.format(s),)) for s in ("ilp", "minreg")]
    with patched(tmp_path, f'[[ $* == *iterative-minreg* ]] && set -- {flag} "$@"') as llvm:
        assert [excuse(llvm, hit) for hit in hits] == [name, ""]


def test_an_entry_does_not_grow_with_what_a_patch_does_to_its_input(llc22, tmp_path):
    file, other = tmp_path / "known.yaml", tmp_path / "other.mir"
    accept(str(file), [("mine", Cause((Failure.of(hit_of(llc22, bug("dead-lane-def-sunk")).finding),)), BUG)])  # fmt: skip
    other.write_text(BUG.replace("V_MOV_B32_e32 1", "V_MOV_B32_e32 2"))
    assert only_finding(llc22, other, read_known([str(file)])).known_as == "mine"
    dies = '[[ $* == *version* || $* == *enable-misched* ]] || { echo "LLVM ERROR: no" >&2; exit 1; }'  # fmt: skip
    with patched(tmp_path, dies) as llvm:
        for known in (str(file), BUILT_IN):
            for path in (other, bug("dead-lane-def-sunk")):
                assert not only_finding(llvm, path, read_known([known])).known


def test_an_entry_for_a_bare_signal_excuses_only_its_own_function(tmp_path):
    own, other = tmp_path / "own.mir", tmp_path / "other.mir"
    own.write_text(BUG.replace("%2.sub0, %2.sub0", "%2.sub0, %2.sub1"))
    other.write_text(own.read_text().replace("V_MOV_B32_e32 1", "V_MOV_B32_e32 2"))
    dies = "[[ $* == *version* || $* == *enable-misched* ]] || kill -SEGV $$"
    with patched(tmp_path, dies) as llvm:
        known = read_known([str(own)])
        assert [only_finding(llvm, file, known).known for file in (own, other)] == [True, False]


def test_a_users_entry_excuses_only_its_own_evidence(embedded, tmp_path):
    def failing(detail):
        finding = Finding("invariant", "mine", "mine", evidence=Evidence(detail))
        return Judge(embedded, (Property("mine", lambda _: [finding]),))

    file, known = bug("remat-under-narrower-exec"), tmp_path / "known.yaml"
    cause = Cause((Failure("invariant", ("mine",), ("load and store",)),))
    accept(str(known), [("mine", cause, file.read_text())])
    other = bug("barrier-mask-ignored")
    for detail, status in (("load and store", 0), ("barrier and load", 1)):
        assert judged(failing(detail), other, read_known([str(known)])).status == status


def test_the_signature_of_an_unknown_bug_has_its_rule_and_flags_and_no_path(embedded):
    finding = Finding("crash", "assertion: x", "a.cpp:7: x", evidence=Evidence(stack=("f", "pass")))
    judge = Judge(embedded, (Property("mine", lambda s: [finding] if s.config.flags else []),))
    (found,) = judged(judge, bug("barrier-mask-ignored")).findings
    assert found.signature == "crash: assertion: x in f [-amdgpu-sched-strategy=max-memory-clause]"


def test_a_finding_says_whether_its_input_is_realistic(embedded):
    assert not only_finding(embedded, bug("dead-lane-def-sunk")).realistic
    assert only_finding(embedded, bug("barrier-mask-ignored")).realistic


def test_a_cure_that_does_not_help_leaves_the_next_bug_its_turn(llc22):
    findings = checked(llc22, DATA / "two-bugs-at-one-barrier.mir", CORPUS_LIST).findings
    assert [finding.known_as for finding in findings] == ["remat-rollback-misplaces-def"]
