"""In this process, with batches of ten and short epochs, which the forked workers inherit."""

from dataclasses import replace

import pytest
from msgspec import structs

from gcnfuzz.fuzz.campaign import Budget, examples, ledger, run_campaign
from gcnfuzz.fuzz.cases.search import Share, feedback, generated, supply
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.folder import read_state
from gcnfuzz.fuzz.store.settings import Engine, Settings

PLAIN = Settings(seed=3, cpu="gfx942", flags=("-enable-misched=false",), deep=0)
"""With the scheduler off, the generator decides no finding."""


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr(supply, "BATCH_SIZE", 10)
    monkeypatch.setattr(feedback, "_EPOCH_BATCHES", (1, 1))
    monkeypatch.setattr(examples, "reduce_hit", lambda judges, hit, budget: hit)  # It is dear.


def run(settings, folder, cases, jobs=1):
    return run_campaign(settings, folder, Budget(cases, jobs=jobs))


def with_property(folder, body, settings=PLAIN):
    (folder / "own.py").write_text(
        "from gcnfuzz.properties import Finding, LeftOut\n"
        f"def own(schedule):\n    name = schedule.before.name\n    {body}\n"
    )
    return replace(settings, setup=Setup(properties=(f"{folder}/own.py:own",)))


def test_a_steered_run_is_the_same_in_pieces_and_on_any_jobs(campaign, tmp_path):
    hit = 'return [Finding("note", "often", name)] * name.endswith(("1", "7"))'
    settings = with_property(tmp_path, hit, replace(PLAIN, flags=(), deep=0.1))
    whole = run(settings, tmp_path / "whole", 60, jobs=3)
    assert all(plan["favoured"] for plan in whole.feedback.plans)
    blind = run(replace(settings, engine=Engine.BLIND), tmp_path / "blind", 60)
    assert blind.instructions != whole.instructions
    for cases in (4, 20, 35, 12, 60):
        run(settings, tmp_path / "pieces", cases)
    essences = [campaign.essence(tmp_path / name) for name in ("whole", "pieces")]
    for finding in (finding for state, _ in essences for finding in state.findings):
        finding.first_case = 0  # It counts up to the end of the batch, or of the part of one.
    assert essences[0] == essences[1]


def test_shards_are_disjoint_and_cover_the_cases(tmp_path):
    settings = with_property(tmp_path, "return [LeftOut(name)]", replace(PLAIN, flags=()))
    shards = [
        run(replace(settings, shard=(shard, 3)), tmp_path / f"{shard}", cases)
        for cases in (15, 45)
        for shard in (1, 2, 3)
    ]
    assert [state.cases for state in shards] == [10, 5, 0, 20, 15, 10]
    assert shards[2].status == 0
    assert structs.replace(shards[2], is_complete=False).status == 4
    checked = [(r, n) for s in shards[3:] for r, n in s.left_out.items() if r.startswith("own")]
    assert sorted(checked) == sorted((f"own: case_{index}", 1) for index in range(45))


def test_shards_divide_the_cases_of_atheris():
    assert [Share(0, 7, (shard, 3)).explored for shard in (1, 2, 3)] == [3, 2, 2]


def test_messages_that_always_differ_do_not_grow_the_folder(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "_MOST_ROWS", 3)
    monkeypatch.setattr(ledger, "_MOST_REASONS", 5)
    monkeypatch.setattr(feedback, "_MOST_SHAPES", 3)
    settings = with_property(tmp_path, 'return [Finding("note", name, name), LeftOut(name)]')
    for cases in (20, 40):
        state = run(settings, tmp_path / "out", cases)
    own = [finding for finding in state.findings if finding.property == "own"]
    assert (len(own), sum(finding.hits for finding in own)) == (3, 40)
    assert len(state.feedback.shapes) == 3
    assert len(state.left_out) == 5 + 1
    before = read_state(tmp_path / "out").timeline
    assert run(settings, tmp_path / "out", 40).timeline == before


@pytest.mark.parametrize(
    ("owner", "name", "cases", "findings"),
    [(generated.CaseSource, "drawn", 0, 0), (examples, "confirm", 3, 0), (examples, "reduce_hit", 3, 1)],
)  # fmt: skip
def test_a_fault_of_ours_is_kept_and_does_not_block_the_run(
    tmp_path, monkeypatch, owner, name, cases, findings
):
    monkeypatch.setattr(owner, name, lambda *_: 1 / 0)
    hit = 'return [Finding("invariant", "first", name)] * (name == "case_0")'
    state = run(with_property(tmp_path, hit), tmp_path / "out", 3)
    assert (state.next_case, state.cases, state.status) == (3, cases, 4)
    assert len([finding for finding in state.findings if finding.property == "own"]) == findings
    (error,) = (oddity for oddity in state.oddities if oddity.category == "error")
    assert "# ZeroDivisionError" in (tmp_path / "out" / error.path).read_text()
