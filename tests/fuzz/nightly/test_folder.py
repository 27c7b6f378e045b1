import json
import shutil

import pytest

from gcnfuzz.fuzz.campaign import Budget, run_campaign
from gcnfuzz.fuzz.store.folder import Store, accept_findings, read_state
from gcnfuzz.fuzz.store.settings import Settings
from gcnfuzz.model import InputError
from support import DATA

FORMAT_1 = DATA / "format-1/traced"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def assert_refused(folder, message, seed=None):
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        run_campaign(Settings(seed=seed, cpu="gfx942"), folder, Budget(cases=1, jobs=1))
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("thesis.tex", "precious"), ("corpus/case_1.mir", "mine"), ("campaign.json", "[1]"),
     ("campaign.json", '{"title": "spring sale"}'), ("campaign.json", '{"format": 1}'),
     ("campaign.json", '{"format": "banner"}'), ("campaign.json", ""), ("campaign.json/x", "")],
)  # fmt: skip
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    assert_refused(tmp_path, "not a campaign")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(format=3), "newer gcnfuzz"),
        (lambda data: data.update(format=0), "no format 0"),
        (lambda data: data.pop("next_case"), "no 'next_case'"),
        (lambda data: data.update(extra=1), "unknown field `extra`"),
        (lambda data: data.update(cases="many"), r"Expected `int`, got `str` - at `\$.cases`"),
        (lambda data: data.update(timeline=[[1]]), "damaged"),
        (lambda data: data.update(findings=[]), "is missing"),
        (lambda data: data["settings"].pop("limits"), "no 'limits'"),
    ],
)
def test_a_newer_or_damaged_campaign_is_left_alone(tmp_path, damage, message):
    data = json.loads((FORMAT_1 / "campaign.json").read_text())
    damage(data)
    (tmp_path / "campaign.json").write_text(json.dumps(data))
    assert_refused(tmp_path, message)


def test_other_settings_do_not_resume_a_campaign(tmp_path):
    assert_refused(shutil.copytree(FORMAT_1, tmp_path / "out"), "whose seed is 1, not 2", seed=2)


def test_a_file_outside_the_folder_is_not_accepted(tmp_path):
    folder, secret = shutil.copytree(FORMAT_1, tmp_path / "out"), tmp_path / "secret.mir"
    file = folder / next(f.path for f in read_state(folder).findings if f.fails())
    file.rename(secret)
    file.symlink_to(secret)
    with pytest.raises(InputError, match="leads out of the folder"):
        accept_findings(folder, str(tmp_path / "known.yaml"))


def test_only_our_own_cases_leave_the_corpus(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "out")
    own = next(folder.glob("corpus/*.mir"))
    users = {folder / "corpus" / f"{name}.mir" for name in ("mine", "case_999", f"{own.stem}2")}
    users |= {folder / "corpus" / f"{name}.mir" for name in read_state(folder).feedback.kept}
    for file in users:
        file.write_text("mine")
    with Store(folder) as store:
        state = store.load()
        store.keep_case("case_999", "ours")
        state.feedback.kept.clear()
        store.save(state)
    assert contents(folder / "corpus") == dict.fromkeys(users, b"mine")


def test_what_a_kill_or_a_new_file_system_leaves_is_as_good_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / "campaign.json.partial").write_text('{"sett')
    with Store(tmp_path) as store:
        assert store.load() is None
