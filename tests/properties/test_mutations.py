"""The prover against a concrete interpreter, on edits of real LLVM's schedules."""

from itertools import islice
from random import Random

import pytest
from oracle.interpreter import differs, run
from oracle.mutations import MUTATIONS
from oracle.rewrites import REWRITES
from oracle.samples import edited, mutation_trials, samples

from gcnfuzz.model import read_function
from support import DATA


@pytest.fixture(scope="module")
def schedules(embedded):
    return list(islice(samples(embedded, seed=1), 44))


def test_the_samples_hold_each_kind_of_schedule(schedules):
    assert {s.kind for s in schedules} == {"reordering", "rematerialization", "MFMA rewrite"}


def test_every_mutant_that_differs_is_refuted(schedules):
    trials = [t for t in mutation_trials(schedules, Random(1)) if t.difference == "differs"]
    missed = [trial for trial in trials if trial.outcome != "refuted"]
    assert [(t.sample.before.name, t.mutation, t.outcome) for t in missed] == []
    assert len(trials) >= 250
    assert {trial.mutation for trial in trials} == {mutation.__name__ for mutation in MUTATIONS}


def test_proved_schedules_and_their_legal_rewrites_never_differ(schedules):
    proved, random = [s for s in schedules if s.outcome(s.after) == "proved"], Random(1)
    assert len(proved) >= 40
    for sample in proved:
        assert sample.difference(sample.after) == "same", sample.before.name
    for sample in proved[::2]:
        for name, rewritten in edited(sample.after, REWRITES, random):
            answers = sample.difference(rewritten), sample.outcome(rewritten)
            assert answers == ("same", "proved"), (sample.before.name, name)


@pytest.mark.parametrize("folder", ["legal", "illegal"])
def test_the_interpreter_agrees_with_the_reference_pairs(folder):
    paths = sorted((DATA / folder).glob("*.before.mir"))
    assert paths
    for path in paths:
        partner = path.with_name(path.name.replace(".before.", ".after."))
        before, after = read_function(path.read_text()), read_function(partner.read_text())
        found = any(differs(run(before, seed), run(after, seed)) for seed in range(8))
        assert found == (folder == "illegal"), path.name
