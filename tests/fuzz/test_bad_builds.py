"""No bad build gets exit status 0, however much it looks like a known bug."""

import sys

import imitations
import pytest
from checking import GOOD, RUN

from gcnfuzz.fuzz.campaign import Budget, CutShort, examples, run_campaign
from gcnfuzz.fuzz.cases.search import supply
from gcnfuzz.fuzz.causes import BUILT_IN, read_known
from gcnfuzz.fuzz.causes.corpus import corpus_causes
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.settings import Settings
from gcnfuzz.model import read_module
from support import DATA, gcnfuzz, need_tool, script

BAD_BUILDS = DATA / "gate/bad-builds"
NEED_THE_COSTLY_CHECKS = ("remat-kept-target-missed", "debug-value-changes-code")


@pytest.fixture(autouse=True)
def no_shrinking(monkeypatch):
    need_tool("llc-22")
    monkeypatch.setattr(examples, "reduce_hit", lambda judges, hit, budget: hit)


def campaign(folder, llc, against=None, flags="", cases=30, deep=0, **more):
    settings = Settings(Setup(str(llc), against), 1, "gfx942", tuple(flags.split()), deep)
    known = read_known([BUILT_IN])
    return run_campaign(settings, folder / "out", Budget(cases, jobs=1), known, **more)


def new_rules(state):
    rows = [state.row_of(finding) for finding in state.findings if finding.fails()]
    return {rule for row in rows for failure in row.cause.fails for rule in failure.rules}


@pytest.mark.parametrize("against", [None, "llc-22"])
@pytest.mark.parametrize(
    ("name", "flags", "cases", "rule"),
    [
        ("crashes-on-debug-values", "-amdgpu-use-amdgpu-trackers", 20, "SIGSEGV"),
        ("ignores-barrier-masks", "", 100, "barrier mask ignored"),
        ("crashes-early", "", 10, "SIGSEGV"),
        ("reports-an-error", "", 10, "error: scheduler ran out of registers"),
    ],
)
def test_a_bad_build_has_a_new_finding(tmp_path, name, flags, cases, rule, against):
    state = campaign(tmp_path, BAD_BUILDS / name, against, flags, cases)
    assert (state.status, state.count("rejected")) == (1, 0)
    assert rule in new_rules(state)


@pytest.mark.parametrize("bug", imitations.IMITATIONS)
def test_a_known_bug_does_not_excuse_a_wider_one(tmp_path, bug):
    llc = script(tmp_path, f'exec {sys.executable} -S {imitations.__file__} {bug} "$@"')
    imitation = imitations.IMITATIONS[bug]
    cases = 100 if imitation.edit and bug not in NEED_THE_COSTLY_CHECKS else 30
    state = campaign(
        tmp_path, llc, None, imitation.flags or "", cases, bug in NEED_THE_COSTLY_CHECKS
    )
    causes = [cause for cause in corpus_causes() if cause.name == bug]
    rules = {rule for cause in causes for failure in cause.fails for rule in failure.rules}
    rules |= {"SIGSEGV" for cause in causes if cause.corrupts_memory}
    assert state.status == 1
    assert new_rules(state) & rules


MODULE = '[ "$1" = --version ] && exec llc-22 "$@"\nin=$(cat)\ncount=$(grep -c ^name: <<<"$in")'
ON = "[[ $* != *enable-misched=false* ]]"
AFTER_ANOTHER = {
    "dies": f'{MODULE}\nllc-22 "$@" <<<"$in" || exit\n{ON} && [ $count -gt 1 ] && kill -ABRT $$\nexit 0',
    "hangs": f'{MODULE}\n{ON} && [ $count -gt 1 ] && kill -XCPU $$\nexec llc-22 "$@" <<<"$in"',
    "prints too little": f'{MODULE}\n{ON} && [ $count -gt 1 ] && exit 0\nexec llc-22 "$@" <<<"$in"',
}


@pytest.mark.parametrize("way", AFTER_ANOTHER)
def test_a_build_that_fails_only_on_several_functions_has_a_finding(tmp_path, way):
    llc, file = script(tmp_path, AFTER_ANOTHER[way]), tmp_path / "two.mir"
    file.write_text(RUN + GOOD + GOOD.replace("name: f", "name: g"))
    run = gcnfuzz("check", file, "--llvm", llc, "--against", "llc-22", "--no-reduce", "--json")
    assert (run.returncode, [f["function"] for f in run.json["findings"]]) == (1, ["g"])
    state = campaign(tmp_path, llc, cases=4)
    (finding,) = state.findings
    assert state.status == 1
    assert len(read_module((tmp_path / "out" / finding.path).read_text()).functions) == 2


def test_a_complaint_about_the_input_counts_only_if_an_unpatched_llvm_shares_it(tmp_path):
    says = f'{MODULE}\n{ON} && {{ echo "LLVM ERROR: incomplete machine model" >&2; exit 1; }}'
    llc, file = script(tmp_path, f'{says}\nexec llc-22 "$@" <<<"$in"'), tmp_path / "f.mir"
    file.write_text(RUN + GOOD)
    assert gcnfuzz("check", file, "--llvm", llc).returncode == 1


def test_a_signal_with_no_stack_on_the_old_build_excuses_none_on_the_new(tmp_path):
    def dies_on(name):
        (folder := tmp_path / name).mkdir()
        dies = f'{MODULE}\n{ON} && [[ $in == *"name: {name}"* ]] && kill -SEGV $$'
        return script(folder, f'{dies}\nexec llc-22 "$@" <<<"$in"')

    state = campaign(tmp_path, dies_on("case_1"), str(dies_on("case_2")), cases=4)
    assert (state.tallies["crash: SIGSEGV"].old, state.status) == (1, 1)


def test_a_known_bug_that_a_patch_spreads_is_a_finding(tmp_path):
    """Each hit is that bug and no other, but the old build has none of them."""
    flags = "-amdgpu-sched-strategy=max-memory-clause"
    old = script(tmp_path, f'exec llc-22 "${{@/{flags}/-misched-cluster=false}}"')
    state = campaign(tmp_path, "llc-22", str(old), flags, 400)
    new = [finding.signature for finding in state.causes if finding.kind == "invariant"]
    assert state.tallies["barrier-mask-ignored"].new > 14
    assert (state.status, new) == (1, ["barrier-mask-ignored"])


@pytest.mark.parametrize("flag", ["", "-misched-cyclicpath=false", "-misched-limit=4"])
def test_a_harmless_build_passes_though_it_meets_old_bugs_on_other_cases(tmp_path, flag):
    state = campaign(tmp_path, script(tmp_path, f'exec llc-22 {flag} "$@"'), "llc-22", cases=200)
    assert [finding.signature for finding in state.findings if finding.fails()] == []
    assert state.tallies


def test_a_scheduler_that_never_runs_is_no_pass(tmp_path):
    off = '[[ $* == *enable-misched* ]] || set -- -enable-misched=false "$@"\nexec llc-22 "$@"'
    for name, llc, flags in (("flag", "llc-22", "-enable-misched=false"), ("build", None, "")):
        state = campaign(tmp_path / name, llc or script(tmp_path, off), flags=flags)
        assert state.status == 3
        assert state.shortfalls[0].startswith("the scheduler never ran")


def test_a_build_that_rejects_valid_input_is_no_pass(tmp_path):
    rename = """[ "$1" = --version ] && exec llc-22 "$@"\nsed s/DS_WRITE/DS_GONE/ | llc-22 "$@" """
    state = campaign(tmp_path, script(tmp_path, rename), cases=100)
    assert state.status == 3
    assert "over 1%; the commonest is rejected" in state.shortfalls[0]
    assert "DS_GONE" in state.shortfalls[0]


def test_an_llc_that_changes_under_a_campaign_stops_it(tmp_path, monkeypatch):
    monkeypatch.setattr(supply, "BATCH_SIZE", 5)
    llc = script(tmp_path, 'exec llc-22 "$@"')

    def rebuild(state):
        if state.cases and "rebuilt" not in llc.read_text():
            (tmp_path / "new").mkdir()
            script(tmp_path / "new", '# rebuilt\nexec llc-22 "$@"').replace(llc)

    with pytest.raises(CutShort, match="changed") as stop:
        campaign(tmp_path, llc, cases=10_000, on_progress=rebuild)
    assert 0 < stop.value.state.cases < 10_000
