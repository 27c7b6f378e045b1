"""`--against` between two real builds."""

import os
import re
import subprocess
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from checking import GOOD, RUN, judged

from gcnfuzz.fuzz.causes import BUILT_IN, read_known
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.model import Config, Scheduled, read_module
from gcnfuzz.properties import (
    DEEP,
    QUICK,
    Costs,
    Finding,
    Property,
    Run,
    Schedule,
    Undecided,
    compared_costs,
)
from gcnfuzz.properties.comparing import agreement, no_regression
from gcnfuzz.properties.comparing.regressions import deciding_measure, regression
from support import COMMAND, CORPUS, ROOT, function_text, gcnfuzz, module_of, need_tool

LOAD = "%1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)"
USUAL = Costs(waves=4, spills=0, scratch=0, cycles=1000, vgprs=100, agprs=0, sgprs=6)


def bug(name):
    return CORPUS / f"{name}.mir"


def compared(new, old, file, same=False, known=(), properties=QUICK + DEEP):
    comparison = (agreement if same else no_regression)((new.name, old.name))
    judge = Judge(new, (*properties, comparison), old, is_patch=True)
    return judged(judge, file, read_known([*map(str, known)]))


def summary(results):
    kinds = [finding.kind for finding in results.findings if finding.fails()]
    return results.status, kinds, *(checked.standing for checked in results.checked)


@pytest.mark.parametrize(
    ("name", "new", "old", "expected"),
    [
        ("dbg-value-starts-region", "llc19", "embedded", (1, ["crash"], "newly failing")),
        ("dbg-value-starts-region", "embedded", "llc19", (0, [], "no longer failing")),
        ("iglp-load-over-store", "llc19", "llc22", (1, ["wrong-code"], "newly failing")),
        ("iterative-minreg-bundle", "embedded", "llc22", (0, [], "failing on both")),
        ("remat-kept-target-missed", "embedded", "llc22", (1, ["invariant"], "newly failing")),
        ("remat-under-narrower-exec", "llc19", "embedded", (1, ["divergence"], "worse")),
        ("remat-under-narrower-exec", "embedded", "llc19", (0, [], "better")),
        ("mfma-undef-src2", "embedded", "llc22", (3, [], "not compared")),
    ],
)
def test_only_what_the_new_build_brings_in_is_reported(request, name, new, old, expected):
    builds = map(request.getfixturevalue, (new, old))
    assert summary(compared(*builds, bug(name))) == expected


@pytest.mark.parametrize("same", [False, True])
@pytest.mark.parametrize("name", ["mfma-undef-src2", "dead-lane-def-sunk", "barrier-mask-ignored"])
def test_a_build_against_itself_gives_nothing(embedded, name, same):
    results = compared(embedded, embedded, bug(name), same)
    assert (results.status, results.findings) == (0, [])
    assert results.checked[0].caveat.endswith("on embedded too")


def test_what_is_undecided_counts_only_if_the_code_changed(embedded, llc19):
    def doubt(_):
        yield Undecided("who knows")

    file, properties = bug("remat-under-narrower-exec"), [Property("doubt", doubt)]
    assert compared(embedded, embedded, file, properties=properties).status == 0
    assert compared(embedded, llc19, file, properties=properties).status == 3


def test_a_finding_that_needs_a_trace_is_undecided_against_a_build_with_none(
    embedded, llc22, tmp_path
):
    def needs_trace(schedule):
        if schedule.trace:
            yield Finding("invariant", "seen in the trace", "")

    (tmp_path / "f.mir").write_text(RUN + GOOD)
    properties = [Property("needs_trace", needs_trace, (Run.TRACED,))]
    assert compared(embedded, llc22, tmp_path / "f.mir", properties=properties).status == 3


@pytest.mark.parametrize("known", [BUILT_IN, bug("dbg-value-starts-region")])
def test_a_known_bug_that_only_the_new_build_hits_is_new_and_is_named(llc19, llc22, known):
    file = bug("dbg-value-starts-region")
    results = compared(llc19, llc22, file, known=[known])
    assert summary(results) == (1, ["crash"], "newly failing")
    assert results.findings[0].resembles == "dbg-value-starts-region"
    assert judged(Judge(llc19, QUICK), file, read_known([str(known)])).status == 0


def test_a_fix_may_cost_cycles(llc19, embedded, tmp_path):
    """LLVM 19 hides the second load's latency by moving it above a store that it may alias."""
    body = f"""
        %0:vreg_64_align2 = COPY $vgpr2_vgpr3
        {LOAD}
        GLOBAL_STORE_DWORD %0, %1, 0, 0, implicit $exec :: (store (s32), addrspace 1)
        SCHED_BARRIER 1023
        {LOAD.replace("%1", "%2")}
        S_ENDPGM 0, implicit %2"""
    (tmp_path / "f.mir").write_text(RUN + function_text(body))
    results = compared(embedded, llc19, tmp_path / "f.mir")
    assert summary(results) == (0, [], "no longer failing")
    assert any("illegal" in what for what in results.left_out)


def test_expect_same_sees_schedules_and_not_spellings(embedded, llc19, tmp_path):
    """The builds print these differently, and start from 8 and 10 waves."""
    body = """
        %x:vgpr_32 = COPY $vgpr0
        S_WAITCNT 0
        INLINEASM &"", 1
        S_ENDPGM 0, implicit %x"""
    header = "machineFunctionInfo:\n  isWholeWaveFunction: false\n"
    (tmp_path / "f.mir").write_text(RUN.replace("942", "908") + function_text(body, header=header))
    results = compared(embedded, llc19, tmp_path / "f.mir", same=True)
    # Only the newer one builds a frame with CFI instructions.
    assert summary(results) == (0, [], "changed at about the same cost")
    assert any("recorded occupancy" in what for what in results.left_out)
    changed = compared(embedded, llc19, bug("remat-under-narrower-exec"), same=True)
    assert summary(changed) == (1, ["divergence"], "better")


def test_costs():
    def costs(body):
        module = module_of(body)
        (function,) = module.functions
        return compared_costs(
            Schedule(module, function, function, Config("gfx942")), Scheduled(function)
        )[0]

    start, use = "%0:vreg_64_align2 = COPY $vgpr2_vgpr3\n", "\nS_NOP 0, implicit %1"
    assert astuple(costs("S_ENDPGM 0"))[:-1] == (8, 0, None, 1, 0, 0, 0)
    physical = "S_NOP 0, implicit-def $vgpr4_vgpr5\n%0:vgpr_32 = COPY $vgpr0\n"
    assert costs(physical + "S_ENDPGM 0, implicit %0, implicit $vgpr4_vgpr5").vgprs == 3
    inner = "bb.2:\nS_NOP 0\nS_CBRANCH_SCC1 %bb.2, implicit undef $scc\n"
    outer = f"bb.1:\nS_NOP 0\n{inner}bb.3:\nS_CBRANCH_SCC1 %bb.1, implicit undef $scc\n"
    assert costs(f"bb.0:\nS_NOP 0\n{outer}bb.4:\nS_ENDPGM 0").cycles == 1 + 8 + 2 * 64 + 8 + 1
    assert (
        costs(start + LOAD + use + "\nS_NOP 0").cycles
        == costs(start + LOAD + "\nS_NOP 0" + use).cycles + 1
    )
    wide = [f"%{number}" for number in range(5)]
    defs = "".join(f"S_NOP 0, implicit-def {name}:vreg_1024_align2\n" for name in wide)
    crowded = costs(defs + "S_ENDPGM 0, implicit " + ", implicit ".join(wide))
    assert (crowded.vgprs, crowded.waves, crowded.spills) == (160, 4, 32)


def test_a_regression_comes_with_a_reduced_case_that_shows_it(embedded, llc19, tmp_path):
    file = bug("debug-value-changes-code")
    run = gcnfuzz("check", file, "--llvm", llc19.path, "--against", "embedded", "--out", tmp_path)
    assert (run.returncode, "Beside the other build: 1 worse." in run.stdout) == (1, True)
    reduced = Path(re.search("reduced: (.*)", run.stdout)[1])
    sizes = [read_module(f.read_text()).functions[0].size for f in (reduced, file)]
    assert sizes[0] < sizes[1] / 2
    assert summary(compared(llc19, embedded, reduced)) == (1, ["divergence"], "worse")


def test_the_bisect_recipe_finds_the_commit_and_skips_those_it_cannot_judge(tmp_path):
    """The commits switch a wrapper between two builds, and a stand-in for ninja copies it."""
    tree, tools = tmp_path / "tree", tmp_path / "tools"
    (tree / "build/bin").mkdir(parents=True)
    tools.mkdir()
    (tools / "ninja").write_text("#!/bin/sh\ninstall llc.sh build/bin/llc\n")
    (tools / "ninja").chmod(0o755)
    recipe = re.search(r"```sh\n(#!.*?)```", (ROOT / "docs/patches.md").read_text(), re.S)[1]
    (tmp_path / "bisect.sh").write_text(recipe)
    path = f"{tools}:{Path(COMMAND).parent}:{os.environ['PATH']}"

    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *map(str, words)]
        environment = {**os.environ, "PATH": path}
        return subprocess.check_output(command, cwd=tree, env=environment, text=True)

    good, bad = need_tool("llc-22"), need_tool("llc-19")
    git("init", "-q")
    for number, llc in enumerate([good, good, "false", good, bad, bad]):
        (tree / "llc.sh").write_text(f'#!/bin/sh\n# {number}\nexec {llc} "$@"\n')
        git("add", "llc.sh")
        git("commit", "-qm", f"number {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    git("bisect", "run", "sh", "../bisect.sh", "--against", good, bug("dbg-value-starts-region"))
    log = git("bisect", "log")
    assert re.search(r"# skip: .* number 2\n", log)
    assert re.search(r"first .?bad.? commit: .* number 4\n", log)


def test_a_regression_to_one_wave_says_so():
    finding = regression("waves", replace(USUAL, waves=1), USUAL, ("new", "old"))
    assert finding.message == "1 wave with new, but 4 with old"


@pytest.mark.parametrize(
    ("change", "measure"),
    [
        ({"sgprs": 10, "vgprs": 120}, None),
        ({"cycles": 1099}, None),
        ({"cycles": 1100}, "cycles"),
        ({"waves": 3, "cycles": 100}, "waves"),
        ({"waves": 5, "cycles": 5000}, "waves"),
        ({"waves": 5, "spills": 1}, "spills"),
        ({"scratch": 4}, "scratch"),
        ({"waves": None, "cycles": 2000}, "cycles"),
    ],
)
def test_what_decides_between_two_schedules(change, measure):
    assert deciding_measure(replace(USUAL, **change), USUAL) == measure
