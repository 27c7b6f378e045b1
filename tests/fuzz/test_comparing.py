"""`schedule`, `--against`, and the model in the place of an LLVM."""

import re
import shlex

import pytest

from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.divergence import difference
from gcnfuzz.fuzz.jobs import predict_file
from gcnfuzz.model import Config, InputError, Scheduled, read_module
from support import CORPUS, function_text, gcnfuzz, need_shared, need_tool

RUN = "# RUN: llc -mcpu=gfx942\n"
REMAT = CORPUS / "remat-kept-target-missed.mir"


@pytest.fixture
def load_late(tmp_path):
    body = """
        %0:vgpr_32 = COPY $vgpr0
        %1:vreg_64_align2 = COPY $vgpr2_vgpr3
        %2:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec
        %3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), addrspace 1)
        S_ENDPGM 0, implicit %2, implicit %3"""
    (tmp_path / "f.mir").write_text(RUN + function_text(body))
    return tmp_path / "f.mir"


def test_schedule_writes_what_llvm_gives(embedded, load_late, tmp_path):
    assert gcnfuzz("schedule", load_late, "-o", tmp_path / "out.mir").returncode == 0
    text = (tmp_path / "out.mir").read_text()
    assert text.index("GLOBAL_LOAD") < text.index("V_ADD")
    (theirs,) = embedded.schedule(read_module(load_late.read_text()), Config("gfx942"))
    assert difference(Scheduled(read_module(text).functions[0]), theirs) is None
    assert gcnfuzz("schedule", "-", stdin=load_late.read_text()).stdout == text
    assert gcnfuzz("schedule", load_late, "--json").json["mir"] == text
    assert gcnfuzz("verify", load_late, tmp_path / "out.mir").returncode == 0


def test_schedule_explains_each_stage():
    run = gcnfuzz("schedule", REMAT, "--explain")
    assert run.returncode == 0
    stages = [line.strip() for line in run.stdout.splitlines() if line.strip().isalpha()]
    assert (stages[0], stages[-1]) == ("OccInitialSchedule", "PreRARematerialize")
    assert "region 2 in bb.2, 6 instructions: 0 SGPRs 1 VGPR -> 0 SGPRs 1 VGPR;" in run.stdout


@pytest.mark.parametrize(
    ("name", "status", "says"),
    [("iglp1-count-underflow", 3, "not modelled"), ("mfma-undef-src2", 1, "crash")],
)
def test_schedule_writes_nothing_where_it_has_no_schedule(tmp_path, name, status, says):
    run = gcnfuzz("schedule", CORPUS / f"{name}.mir", "-o", tmp_path / "out.mir")
    assert (run.returncode, list(tmp_path.iterdir())) == (status, [])
    assert says in run.stdout


def test_schedule_leaves_its_input_alone(load_late):
    text = load_late.read_text()
    assert gcnfuzz("schedule", load_late, "-o", load_late).returncode == 2
    assert load_late.read_text() == text


def test_against_the_model_what_is_not_modelled_is_no_pass(load_late):
    assert gcnfuzz("check", load_late, "--against", "model").returncode == 0
    flags = ["--flags", "-misched=gcn-iterative-minreg"]
    assert gcnfuzz("check", load_late, *flags, "--against", "model").returncode == 3


def test_the_properties_run_on_the_model():
    run = gcnfuzz(
        "check", "--llvm", "model", CORPUS / "mfma-partial-redef-loses-result.mir", "--json"
    )
    assert [finding["kind"] for finding in run.json["findings"]] == ["wrong-code"]


def test_the_model_under_test_gets_no_invalid_input(tmp_path):
    (tmp_path / "f.mir").write_text(RUN + function_text("S_ENDPGM 0, implicit %7:vgpr_32"))
    assert gcnfuzz("check", "--llvm", "model", tmp_path / "f.mir").returncode == 2


def test_a_campaign_finds_shrinks_and_reproduces_a_divergence(load_late, tmp_path):
    """The old build is the new one with its scheduler off, so nearly any case differs."""
    llc, old = need_tool("llc-22"), tmp_path / "old"
    off = '[ "$*" = "${*#*-enable-misched}" ] && set -- "$@" -enable-misched=false'
    old.write_text(f'#!/bin/sh\n{off}\nexec {llc} "$@"\n')
    old.chmod(0o755)
    options = ["--cpu", "gfx908", "--flags", "", "--deep", "0", "--jobs", "1", "--known", load_late]
    run = gcnfuzz("run", "--seed", "1", "--cases", "3", "--llvm", llc, "--against", old,
                  "--expect-same", *options, cwd=tmp_path)  # fmt: skip
    assert run.returncode == 1
    command = shlex.split(re.search(r"divergence: differs from.*\n(.*)", run.stdout)[1])
    replay = gcnfuzz(*command[1:], "--json", cwd=tmp_path)
    assert "divergence" in {finding["kind"] for finding in replay.json["findings"]}
    assert read_module((tmp_path / command[-1]).read_text()).functions[0].size < 10


def test_a_default_campaign_compares_a_share_with_the_model(load_late, tmp_path):
    options = ["--cpu", "gfx1100", "--flags", "", "--known", load_late, "--json"]
    run = gcnfuzz("run", "--seed", "1", "--cases", "8", *options, cwd=tmp_path)
    assert 0 < run.json["compared_cases"] <= run.json["deep_cases"]


def test_prove_shows_an_expected_counterexample_and_succeeds():
    run = gcnfuzz("prove", "copies-are-never-free")
    assert run.returncode == 0
    assert "refuted" in run.stdout
    assert gcnfuzz("prove", "no-such-lemma").returncode == 2


@pytest.mark.parametrize(
    "line",
    ["%1:vgpr_32 = BUFFER_LOAD_DWORD_OFFEN", 'INLINEASM &"foo"', "%1:vgpr_32 = COPY",
     "%1:vgpr_32 = COPY %7:vgpr_32", "%1:vgpr_32 = COPY %0.sub3"],
)  # fmt: skip
def test_schedule_refuses_malformed_input_and_names_its_line(tmp_path, line):
    text = RUN + function_text(f"%0:vgpr_32 = COPY $vgpr0\n{line}\nS_ENDPGM 0")
    (tmp_path / "f.mir").write_text(text)
    with pytest.raises(InputError, match=r"f\.mir:9: "):
        predict_file(str(tmp_path / "f.mir"), Overrides())


def test_a_policy_differs_from_the_reference_on_its_own_test():
    file = need_shared() / "changes" / "pr225334-free-proximity.mir"
    assert gcnfuzz("schedule", file, "--against", "embedded").returncode == 0
    run = gcnfuzz("check", file, "--against", "model:225334-always", "--no-reduce", "--json")
    assert "divergence" in {finding["kind"] for finding in run.json["findings"]}
    assert gcnfuzz("check", file, "--policy", "225334-always").returncode == 0
    assert gcnfuzz("schedule", file, "--policy", "nope").returncode == 2
