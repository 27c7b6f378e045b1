"""The files of `corpus/`, and the causes that it declares."""

import re

import pytest
from checking import checked

from gcnfuzz.corpus import bug_of
from gcnfuzz.corpus.triggers import TRIGGERS
from gcnfuzz.fuzz.causes import BUILT_IN, read_known
from gcnfuzz.fuzz.causes.corpus import corpus_causes
from support import CORPUS, need_shared

BUILDS = {"embedded": "embedded", "22": "llc22", "19": "llc19"}
FILES = sorted([*CORPUS.rglob("*.mir"), *CORPUS.glob("*.ll")])
NAMED_OTHERWISE = {
    ("iglp1-state-across-functions", "19"): "iglp1-count-underflow",
    ("iglp1-state-across-functions.1", "19"): "iglp1-count-underflow",
    ("dead-flag-before-a-use.1", "19"): "dead-lane-def-sunk",
    ("dead-flag-before-a-use.1", "22"): "dead-lane-def-sunk",
}
"""On these builds the file meets another bug first."""


def header(text, key):
    found = re.search(rf"^[#;] {key}: (.*)", text, re.MULTILINE)
    return found[1] if found else ""


def kind_on(build, text):
    """From `invalid-mir`, or from `invalid-mir on 19 and 22, crash on embedded`."""
    claims = [claim.split() for claim in header(text, "Kind").split(", ")]
    return next(words[0] for words in claims if len(words) == 1 or build in words)


def claims():
    for file in FILES:
        text = file.read_text()
        for key in ("Fails on", "Passes on"):
            for build in header(text, key).split():
                kinds = {kind_on(build, text)} if key == "Fails on" else set()
                yield pytest.param(file, build, kinds, id=f"{file.stem}-{build}")


@pytest.mark.parametrize(("file", "build", "kinds"), list(claims()))
def test_a_file_fails_as_its_header_says_and_its_own_cause_excuses_it(request, file, build, kinds):
    results = checked(request.getfixturevalue(BUILDS[build]), file, read_known([BUILT_IN]))
    assert (results.errors, results.undecided) == ([], [])
    assert {finding.kind for finding in results.findings} == kinds
    assert results.status == 0
    name = NAMED_OTHERWISE.get((file.stem, build), bug_of(file))
    assert not kinds or name in {finding.known_as for finding in results.findings}


def test_each_bug_has_a_file_and_a_cause():
    names = {cause.name for cause in corpus_causes()}
    assert {bug_of(file) for file in FILES} == names
    assert {file.stem for file in FILES if file.parent == CORPUS} == names


def test_each_bug_that_fails_a_run_has_a_trigger_and_each_trigger_a_bug():
    causes = corpus_causes()
    assert [c.name for c in causes if not c.trigger and c.fails[0].kind != "note"] == []
    assert {part for cause in causes for part in cause.trigger} == TRIGGERS.keys()


def test_no_bug_is_known_by_a_signal_alone():
    failures = [(cause.name, failure) for cause in corpus_causes() for failure in cause.fails]
    signals = [(n, f) for n, f in failures if any(rule.startswith("SIG") for rule in f.rules)]
    assert signals
    assert [name for name, failure in signals if not (failure.frames or failure.stages)] == []


def test_the_corpus_holds_every_reference_bug():
    for file in (need_shared() / "bugs").glob("*.mir"):
        assert (CORPUS / file.name).read_text() == file.read_text()
