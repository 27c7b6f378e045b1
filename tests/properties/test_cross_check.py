"""Both proofs against an independent Z3 encoding, on loop-free generated functions."""

from collections import Counter
from random import Random

import pytest
from oracle import edits, mutations, rewrites
from oracle.encoding import can_differ
from oracle.samples import edited

from gcnfuzz.generators.choices import RandomChoices
from gcnfuzz.generators.functions import generate_function
from gcnfuzz.generators.options import Feature, Options
from gcnfuzz.model import Config, Module
from gcnfuzz.properties import Finding, Schedule
from gcnfuzz.properties.equivalence.proof import prove
from gcnfuzz.properties.equivalence.reordering import is_safe_reordering

CONFIG = Config("gfx942")
FEATURES = frozenset({
    Feature.BARRIERS, Feature.BRANCHES, Feature.DIVERGENCE, Feature.GLOBAL_MEMORY, Feature.LDS,
    Feature.PHYSICAL_REGISTERS, Feature.REDEFINITIONS, Feature.REMATERIALIZATION, Feature.SCALARS,
    Feature.SUBREGISTERS,
})  # fmt: skip
MISTAKES = (
    mutations.swapped_dependent_pair,
    mutations.swapped_accesses,
    mutations.wrong_subregister,
    mutations.stale_copy,
    mutations.sunk_def,
    mutations.def_in_next_block,
    mutations.moved_mask_write,
)


@pytest.fixture(scope="module")
def scheduled(embedded):
    cases = [
        generate_function(RandomChoices(f"{n}"), CONFIG.target({}), Options(FEATURES, 9), f"f{n}")
        for n in range(16)
    ]
    module = Module("".join(case.ir for case in cases), [case.functions[0] for case in cases])
    outcomes = embedded.schedule(module, CONFIG)
    inputs = embedded.read_back(module, CONFIG)
    pairs = zip(inputs, outcomes, strict=True)
    return [Schedule(module, old.function, new.function, CONFIG) for old, new in pairs]


def variants(schedule, changes, random):
    for _, after in edited(edits.without_liveness_flags(schedule.after), changes, random):
        yield Schedule(schedule.module, schedule.before, after, CONFIG)


def test_z3_and_the_full_proof_accept_legal_pairs(scheduled):
    random, quick = Random(1), Counter()
    changes = rewrites.independent_swaps, rewrites.added_copy, rewrites.rematerialized_constant
    for original in scheduled:
        for schedule in (original, *variants(original, changes, random)):
            assert not can_differ(schedule.before, schedule.after), str(schedule.after)
            assert prove(schedule) == [], str(schedule.after)
            quick[is_safe_reordering(schedule)] += 1
    assert quick[True] >= 10
    assert quick[False] >= 10


def test_neither_proof_accepts_a_pair_that_z3_tells_apart(scheduled):
    random, seen = Random(2), Counter()
    for original in scheduled:
        for schedule in variants(original, MISTAKES, random):
            verdicts, differs = prove(schedule), can_differ(schedule.before, schedule.after)
            seen[differs] += 1
            if is_safe_reordering(schedule):
                assert not differs, str(schedule.after)
                assert verdicts == [], str(schedule.after)
            if differs:
                kinds = [verdict.kind for verdict in verdicts if isinstance(verdict, Finding)]
                assert kinds == ["wrong-code"], str(schedule.after)
    assert seen[True] >= 30
    assert seen[False] >= 5
