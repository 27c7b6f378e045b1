import json
import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest

from gcnfuzz.fuzz.judging import Judge, Triage
from gcnfuzz.fuzz.search import case_source
from gcnfuzz.model import Config, Module, read_module
from gcnfuzz.properties import Finding
from support import COMMAND, CORPUS, gcnfuzz, module_of, need_tool

SEEDED = ["run", "--seed", "11", "--cases", "400", "--deep", "0.2"]


@pytest.fixture(scope="module")
def unlisted(tmp_path_factory):
    """The corpus without one bug that the seed finds, since each new finding is shrunk."""
    folder = tmp_path_factory.mktemp("known")
    for file in CORPUS.glob("*.mir"):
        if file.stem != "barrier-mask-ignored-by-default":
            shutil.copy(file, folder)
    return ["--known", str(folder)]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory, unlisted):
    folder = tmp_path_factory.mktemp("campaign") / "it's here"
    return folder, gcnfuzz(*SEEDED, *unlisted, "--jobs", "2", "--out", folder)


def essence(folder):
    state = json.loads((folder / "campaign.json").read_text())
    files = {file.name: file.read_text() for file in folder.glob("findings/*.mir")}
    return {key: value for key, value in state.items() if key != "seconds"}, files


def processes_of(folder):
    """Everything that a campaign starts inherits its environment."""
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{entry}/environ", "rb") as environment:  # noqa: PTH123
                found += [entry] * (f"CAMPAIGN={folder}".encode() in environment.read())
        except OSError:
            continue
    return found


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("gave up waiting")


def test_a_campaign_finds_real_bugs_and_its_commands_reproduce_them(campaign):
    folder, run = campaign
    state, _ = essence(folder)
    assert (run.returncode, state["cases"]) == (1, 400)
    # LLVM schedules a few functions differently in a batch, and in no smaller part of it.
    odd = {(oddity["category"], oddity["reason"].split()[0]) for oddity in state["oddities"]}
    assert odd <= {("unconfirmed", "agreement")}
    commands = [shlex.split(line) for line in run.stdout.splitlines() if "gcnfuzz check" in line]
    assert len(commands) == len(state["findings"])
    assert len([f for f in state["findings"] if f["kind"] != "note"]) >= 3
    for finding in state["findings"]:
        path = folder / finding["path"]
        (command,) = (command for command in commands if command[-1] == str(path))
        replay = gcnfuzz(*command[1:], "--json").json["findings"]
        assert path.read_text().startswith("# RUN: llc ")
        assert path.with_suffix(".log").read_text()
        # A mismatch with the model is a note only where nobody asked for the comparison.
        signature = finding["signature"].replace("note: differs", "divergence: differs")
        assert signature in {found["signature"] for found in replay}


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_neither_jobs_nor_interruptions_change_the_findings(
    campaign, unlisted, tmp_path, interruption
):
    arguments = [*SEEDED, *unlisted, "--jobs", "1" if interruption == signal.SIGINT else "3", "--out", tmp_path]  # fmt: skip
    environment = {**os.environ, "CAMPAIGN": str(tmp_path)}
    with subprocess.Popen(
        [COMMAND, *arguments], env=environment, stdout=subprocess.PIPE
    ) as process:
        wait_until(lambda: list(tmp_path.glob("findings/*.log")))
        assert len(processes_of(tmp_path)) >= 3
        process.send_signal(interruption)
    wait_until(lambda: not processes_of(tmp_path))
    assert gcnfuzz(*arguments).returncode == 1
    assert essence(tmp_path) == essence(campaign[0])


def test_known_findings_do_not_fail_a_run(campaign):
    folder, _ = campaign
    copy = folder.with_name("copy")
    subprocess.run(["cp", "-r", folder, copy], check=True)
    run = gcnfuzz(*SEEDED, "--known", folder / "findings", "--out", copy, "--json")
    assert (run.returncode, run.json["cases"]) == (0, 400)
    assert all(f["known"] for f in run.json["findings"] if f["property"] != "agreement")


def test_a_campaign_on_an_llc_with_a_time_budget(tmp_path):
    run = gcnfuzz("run", "--time", "1s", "--llvm", need_tool("llc-22"), "--cpu", "gfx1100",
                  "--flags", "", "--json", "--known", CORPUS / "dead-lane-def-sunk.mir", cwd=tmp_path)  # fmt: skip
    assert run.returncode in (0, 1)
    assert run.json["cases"] >= 100
    assert run.json["settings"]["llvm_version"].startswith("LLVM 22")
    assert (tmp_path / run.json["folder"] / "campaign.json").exists()


def test_a_folder_with_other_content_is_left_alone(campaign, tmp_path):
    (tmp_path / "thesis.tex").write_text("precious")
    run = gcnfuzz("run", "--cases", "1", "--out", tmp_path)
    assert (run.returncode, [file.name for file in tmp_path.iterdir()]) == (2, ["thesis.tex"])
    before = essence(campaign[0])
    run = gcnfuzz("run", "--seed", "2", "--cases", "1", "--out", campaign[0])
    assert run.returncode == 2
    assert "seed is 11, not 2" in run.stderr
    assert essence(campaign[0]) == before


@pytest.mark.parametrize(
    "arguments",
    [["--flags", "-no-such-flag"], ["--flags", "-o x"], ["--cpu", "gfx42"], ["--llvm", "no-llc"],
     ["--time", "soon"], ["--cases", "0"], ["--known", "nowhere"], ["--property", "no.py:f"]],
)  # fmt: skip
def test_bad_options_start_nothing(tmp_path, arguments):
    assert gcnfuzz("run", *arguments, cwd=tmp_path).returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_a_fault_on_one_case_is_kept_and_fails_the_run(tmp_path, unlisted):
    (tmp_path / "mine.py").write_text(
        "def fragile(schedule):\n    assert schedule.before.name not in ('case_2', 'case_3'), 'oops'\n    return []\n"
    )
    run = gcnfuzz("run", "--seed", "1", "--cases", "6", "--deep", "0", "--property",
                  "mine.py:fragile", "--json", *unlisted, cwd=tmp_path)  # fmt: skip
    (oddity,) = run.json["oddities"]
    assert (run.returncode, run.json["cases"] + oddity["count"]) == (4, 6)
    assert "AssertionError: oops" in (tmp_path / oddity["path"]).read_text()


def test_a_hit_that_does_not_come_back_is_kept(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from gcnfuzz.properties import Finding\n"
        "failures = [Finding('invariant', 'fickle', 'fickle')] * 2\n"
        "def fickle(schedule):\n"
        "    return [failures.pop()] if failures and schedule.before.name == 'case_0' else []\n"
    )
    run = gcnfuzz("run", "--seed", "1", "--cases", "3", "--deep", "0", "--jobs", "1", "--property",
                  "mine.py:fickle", "--json", cwd=tmp_path)  # fmt: skip
    (oddity,) = run.json["oddities"]
    assert (oddity["category"], run.json["unconfirmed"]) == ("unconfirmed", 1)
    assert "name: case_0" in (tmp_path / oddity["path"]).read_text()


def test_of_a_batch_only_the_needed_neighbour_is_kept(embedded):
    pair = read_module((CORPUS / "iglp1-state-across-functions.mir").read_text())
    others = [module_of("S_ENDPGM 0", f"other{n}").functions[0] for n in range(9)]
    ir = pair.ir + "".join(f"define void @{f.name}() {{ ret void }}\n" for f in others)
    batch = Module(ir, [*others[:5], pair.functions[0], *others[5:], pair.functions[1]])
    failure = embedded.schedule(batch, Config("gfx90a"))[-1]
    finding = Finding("crash", failure.message, failure.message, "no_crash")
    found = Triage(Judge(embedded)).confirm(batch, batch.functions[-1], Config("gfx90a"), finding)
    assert [function.name for function in found.module.functions] == ["f", "g"]
    assert "other" not in str(found.module)


def test_gen_writes_the_campaigns_cases(tmp_path, embedded):
    assert gcnfuzz("gen", "--seed", "4", "--count", "103", "--out", tmp_path).returncode == 0
    assert len(list(tmp_path.iterdir())) == 103
    text, source = (tmp_path / "case_102.mir").read_text(), case_source(4, None, None, embedded)
    assert text.startswith(f"# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={source.config(102).cpu} ")
    assert text.endswith(str(source.case(102)))
    assert gcnfuzz("gen", "--seed", "5", "--out", tmp_path).returncode == 2
    assert (tmp_path / "case_102.mir").read_text() == text
