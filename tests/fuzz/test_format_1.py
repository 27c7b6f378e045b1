"""Campaign folders and known-findings files of format 1. The samples are never written again."""

import json
import shutil

import pytest
from checking import checked

from gcnfuzz.fuzz.causes import read_known
from gcnfuzz.fuzz.store.folder import accept_findings, read_state
from support import CORPUS, DATA, gcnfuzz

SAMPLES = DATA / "format-1"
FOLDERS = ["traced", "several-rows", "new-findings"]


def stored(name):
    return json.loads((SAMPLES / name / "campaign.json").read_text())


def resume(name, folder, *more):
    settings = stored(name)["settings"]
    flags = " ".join(settings["flags"])
    return gcnfuzz("run", "--cpu", settings["cpu"], f"--flags={flags}", "--deep", settings["deep"],
                   "--jobs", 1, "--out", folder, "--json", *more)  # fmt: skip


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_whole(name):
    state, old = read_state(SAMPLES / name), stored(name)
    for key in ("cases", "deep_cases", "next_case", "instructions", "left_out"):
        assert getattr(state, key) == old[key]
    assert state.settings == old["settings"] | {"against_flags": None}
    assert len(state.findings) == len(old["findings"]) > 0
    for finding, fields in zip(state.findings, old["findings"], strict=True):
        assert {key: getattr(finding, key) for key in fields} == fields
    assert len(list((SAMPLES / name).glob("corpus/*.mir"))) == len(state.feedback.kept)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_is_reported_and_left_as_it_is(tmp_path, name):
    folder = shutil.copytree(SAMPLES / name, tmp_path / "out")
    run = gcnfuzz("report", folder, "--json", cwd=tmp_path)
    assert (run.returncode, run.json["cases"]) == (0, stored(name)["cases"])
    assert hits(run.json) == hits(stored(name))
    assert 'class="warning' not in (tmp_path / "report.html").read_text()
    assert json.loads((folder / "campaign.json").read_text()) == stored(name)


def hits(data):
    return sum(finding["hits"] for finding in data["findings"])


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_resumes_with_one_row_for_each_cause(tmp_path, name):
    folder, old = shutil.copytree(SAMPLES / name, tmp_path / "out"), stored(name)
    run = resume(name, folder, "--cases", old["cases"] + 100)
    assert (run.returncode, run.json["cases"]) == (0, old["cases"] + 100)
    assert hits(run.json) > hits(old)
    names = [finding["signature"] for finding in run.json["findings"] if finding["known"]]
    assert len(names) == len(set(names))
    assert all((CORPUS / f"{signature}.mir").exists() for signature in names)
    assert all((folder / finding["path"]).exists() for finding in old["findings"])


@pytest.mark.parametrize("known", ["from-run.yaml", "new-findings/findings"])
def test_what_a_campaign_accepted_or_kept_excuses_its_findings(tmp_path, known):
    folder = shutil.copytree(SAMPLES / "new-findings", tmp_path / "out")
    run = resume("new-findings", folder, "--cases", 300, "--known", SAMPLES / known)
    assert (run.returncode, run.json["notices"], len(run.json["findings"])) == (0, [], 3)


@pytest.mark.parametrize(
    "name",
    ["exports-lose-barrier-chain", "mfma-undef-src2", "mfma-physreg-src2", "debug-value-changes-code",
     "remat-target-lost-in-reschedule", "iglp1-state-across-functions", "mfma-partial-redef-loses-result"],
)  # fmt: skip
def test_what_check_accepted_excuses_its_findings(embedded, name):
    results = checked(embedded, CORPUS / f"{name}.mir", read_known([str(SAMPLES / "from-check.yaml")]))  # fmt: skip
    assert [finding.known for finding in results.findings] == [True]


def test_what_check_accepted_excuses_no_other_bug_of_the_same_rule(embedded):
    known = read_known([str(SAMPLES / "from-check.yaml")])
    assert checked(embedded, CORPUS / "image-load-over-buffer-store.mir", known).status == 1


def test_an_entry_still_excuses_a_bug_of_the_corpus_that_had_its_signature(embedded):
    known = read_known([str(SAMPLES / "from-check.yaml")])
    assert checked(embedded, CORPUS / "mfma-copy-overwrites-result.mir", known).status == 0


def test_the_regressions_of_a_folder_still_fail_it(tmp_path):
    folder, data = shutil.copytree(SAMPLES / "traced", tmp_path / "out"), stored("traced")
    data["findings"][0] |= {"kind": "divergence", "property": "no_regression", "hits": 39}
    (folder / "campaign.json").write_text(json.dumps(data))
    state = read_state(folder)
    state.settle()
    assert (state.findings[0].kind, state.status) == ("divergence", 1)


def test_accept_passes_over_a_lost_test_which_stays_new(tmp_path):
    folder, file = shutil.copytree(SAMPLES / "new-findings", tmp_path / "out"), tmp_path / "k.yaml"
    next(folder.glob("findings/inv*barr*.mir")).unlink()
    state = accept_findings(folder, str(file))
    assert (len(read_known([str(file)]).own), state.status) == (2, 1)


def test_lost_files_are_restored_or_reported(tmp_path):
    folder = shutil.copytree(SAMPLES / "new-findings", tmp_path / "out")
    log, test = (
        next(folder.glob("findings/*ending*.log")),
        next(folder.glob("findings/inv*barr*.mir")),
    )
    log.unlink()
    test.unlink()
    notices = resume("new-findings", folder, "--cases", 200).json["notices"]
    assert f"findings/{log.name} was lost, and is restored." in notices
    assert any(notice.startswith(f"findings/{test.name} is lost") for notice in notices)
    assert (log.exists(), test.exists()) == (True, False)
    run = resume("new-findings", folder, "--cases", 300)
    assert (run.json["notices"], test.exists()) == ([], True)
