import shlex
import shutil

import pytest

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.search import case_source
from gcnfuzz.fuzz.findings import Hit, Judge, confirm
from gcnfuzz.fuzz.store.folder import read_state
from gcnfuzz.model import Config, Module, read_module
from gcnfuzz.properties import Finding, Property
from support import CORPUS, gcnfuzz, module_of, need_tool

# With the scheduler off, the generator decides no finding.
PLAIN = ["--deep", "0", "--cpu", "gfx942", "--flags=-enable-misched=false"]
# This strategy ignores barrier masks, which shows in about one case in fifteen.
SEEDED = ["run", "--seed", "11", "--cases", "100", "--deep", "0", "--cpu", "gfx942",
          "--flags=-amdgpu-sched-strategy=max-memory-clause"]  # fmt: skip


@pytest.fixture(scope="module")
def unlisted(tmp_path_factory):
    """The other bugs that these cases hit, since each new finding is shrunk."""
    folder = tmp_path_factory.mktemp("known")
    for file in CORPUS.glob("dead-*.mir"):
        shutil.copy(file, folder)
    return ["--known", folder]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory, unlisted):
    folder = tmp_path_factory.mktemp("campaign") / "it's here"
    return folder, gcnfuzz(*SEEDED, *unlisted, "--out", folder)


def test_a_campaign_finds_a_real_bug_and_its_commands_reproduce_it(campaign):
    folder, run = campaign
    state = read_state(folder)
    assert (run.returncode, state.cases, state.count("error")) == (1, 100, 0)
    assert "barrier_masks" in {finding.property for finding in state.findings if finding.fails()}
    commands = [shlex.split(line) for line in run.stdout.splitlines() if "gcnfuzz check" in line]
    assert len(commands) == len(state.findings)
    for finding in state.findings:
        path = folder / finding.path
        (command,) = (command for command in commands if command[-1] == str(path))
        replay = gcnfuzz(*command[1:], "--json").json["findings"]
        assert path.read_text().startswith("# RUN: llc ")
        assert path.with_suffix(".log").read_text()
        assert finding.signature in {found["signature"] for found in replay}


def test_known_and_accepted_findings_do_not_fail_a_run(campaign, unlisted, tmp_path):
    copy, accepted = shutil.copytree(campaign[0], tmp_path / "copy"), tmp_path / "known.yaml"
    run = gcnfuzz(*SEEDED, "--known", campaign[0] / "findings", "--out", copy, "--json")
    assert (run.returncode, run.json["cases"]) == (0, 100)
    assert gcnfuzz(*SEEDED, *unlisted, "--out", copy, "--accept", accepted).returncode == 0
    assert not any(finding.fails() for finding in read_state(copy).findings)
    assert "barrier mask ignored" in accepted.read_text()
    assert gcnfuzz(*SEEDED, *unlisted, "--known", accepted, "--out", copy).returncode == 0


def test_a_campaign_on_an_llc_with_a_time_budget(tmp_path):
    run = gcnfuzz("run", "--seed", "1", "--time", "0.001s", "--jobs", "1", "--llvm",
                  need_tool("llc-22"), *PLAIN, "--json", cwd=tmp_path)  # fmt: skip
    assert run.returncode == 3
    assert (run.json["cases"], run.json["is_complete"]) == (100, True)
    assert run.json["settings"]["llvm_version"].startswith("LLVM 22")
    assert (tmp_path / run.json["folder"] / "campaign.json").exists()


@pytest.mark.parametrize(
    "arguments",
    [["--flags", "-no-such-flag"], ["--flags", "-o x"], ["--cpu", "gfx42"], ["--llvm", "no-llc"],
     ["--time", "soon"], ["--cases", "0"], ["--known", "nowhere"], ["--property", "no.py:f"],
     ["--shard", "3/2"]],
)  # fmt: skip
def test_bad_options_start_nothing(tmp_path, arguments):
    assert gcnfuzz("run", *arguments, cwd=tmp_path).returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_a_fault_on_one_case_is_kept_and_fails_the_run(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def fragile(schedule):\n    assert schedule.before.name not in ('case_2', 'case_3'), 'oops'\n    return []\n"
    )
    run = gcnfuzz("run", "--seed", "1", "--cases", "6", "--property",
                  "mine.py:fragile", "--json", *PLAIN, cwd=tmp_path)  # fmt: skip
    (oddity,) = run.json["oddities"]
    assert (run.returncode, run.json["cases"] + oddity["count"]) == (4, 6)
    assert "AssertionError: oops" in (tmp_path / oddity["path"]).read_text()


def test_a_hit_that_does_not_come_back_is_kept(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from gcnfuzz.properties import Finding\n"
        "failures = [Finding('invariant', 'fickle', 'fickle')]\n"
        "def fickle(schedule):\n"
        "    return [failures.pop()] if failures and schedule.before.name == 'case_0' else []\n"
    )
    run = gcnfuzz("run", "--seed", "1", "--cases", "3", *PLAIN, "--jobs", "1", "--property",
                  "mine.py:fickle", "--json", cwd=tmp_path)  # fmt: skip
    (oddity,) = run.json["oddities"]
    assert (oddity["category"], run.json["unconfirmed"], run.returncode) == ("unconfirmed", 1, 3)
    assert "name: case_0" in (tmp_path / oddity["path"]).read_text()


def test_of_a_batch_only_the_needed_neighbour_is_kept(embedded):
    pair = read_module(next(CORPUS.rglob("iglp1-state-across-functions.mir")).read_text())
    others = [module_of("S_ENDPGM 0", f"other{n}").functions[0] for n in range(9)]
    ir = pair.ir + "".join(f"define void @{f.name}() {{ ret void }}\n" for f in others)
    batch = Module(ir, [*others[:5], pair.functions[0], *others[5:], pair.functions[1]])
    whole, judge = Case(batch, Config("gfx90a")), Judge(embedded)
    (hit,) = judge.last(whole).hits(whole)
    found = confirm(judge, hit, whole).case.module
    assert [function.name for function in found.functions] == ["f", "g"]
    assert "other" not in str(found)


def test_a_note_does_not_stand_in_for_a_failure_that_stays_away(embedded):
    note = Finding("note", "disputed", "disputed", "mine")
    judge = Judge(embedded, (Property("mine", lambda _: [note]),))
    case = Case(module_of("S_ENDPGM 0"), Config("gfx942"))
    assert confirm(judge, Hit(Finding("invariant", "broken", "broken", "mine"), case)) is None
    assert confirm(judge, Hit(note, case)).finding.rule == "disputed"


def test_gen_writes_the_campaigns_cases(tmp_path, embedded):
    assert gcnfuzz("gen", "--seed", "4", "--count", "103", "--out", tmp_path).returncode == 0
    assert len(list(tmp_path.iterdir())) == 103
    text, source = (tmp_path / "case_102.mir").read_text(), case_source(4, None, None, embedded)
    assert text.startswith(f"# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={source.config(102).cpu} ")
    assert text.endswith(str(source.case(102)))
    assert gcnfuzz("gen", "--seed", "5", "--out", tmp_path).returncode == 2
    assert (tmp_path / "case_102.mir").read_text() == text
    assert "Wrote 1 case to" in gcnfuzz("gen", "--count", "1", "--out", tmp_path / "one").stdout
