import dataclasses
import json
import operator
import re
import subprocess
import sys

import pytest

from gcnfuzz.fuzz.store.results import Exit
from gcnfuzz.fuzz.text.terminal.prove import as_json, describe, status
from gcnfuzz.generators.options import CPUS as GENERATED_CPUS
from gcnfuzz.model import InputError
from gcnfuzz.model.scheduler.registers import targets
from gcnfuzz.model.scheduler.registers.targets import PressureTarget
from gcnfuzz.model.scheduler.stages import remat_scores, rewrite_costs, rules
from gcnfuzz.model.scheduler.stages.remat_scores import Score
from gcnfuzz.model.scheduler.stages.rules import Verdict
from gcnfuzz.model.target import Cpu, cpus
from gcnfuzz.properties.lemmas import LEMMAS, Lemma, Outcome, prove, prove_lemmas
from gcnfuzz.properties.lemmas.executor import merged
from gcnfuzz.properties.lemmas.lemma import CPUS
from gcnfuzz.properties.lemmas.prover import replay
from support import ROOT

PROVED, REFUTED, UNDECIDED = Outcome.PROVED, Outcome.REFUTED, Outcome.UNDECIDED
BY_NAME = {lemma.name: lemma for lemma in LEMMAS}


def about_x(claim, least=-100, most=100, recorded=PROVED):
    return Lemma("about-x", "It holds.", recorded, lambda g: claim(g.integer("x", least, most)))


@pytest.fixture(scope="module")
def results():
    return prove_lemmas()


# The executor

OPERATIONS = {
    **{name: getattr(operator, name) for name in ["add", "sub", "mul", "floordiv", "mod", "lt", "le", "gt", "ge", "eq", "ne"]},
    "min": min,
    "merged max": merged(max),
    "masks": lambda a, b: (a & ~3) + 100 * (b & 7),
    "signs": lambda a, b: abs(a) * 10 + -b,
    "bools as ints": lambda a, b: (a > 0) - (b > 0) + 2 * (a == b),
    "logic": lambda a, b: ((a > 0) & (b > 0)) | (a == -7),
    "truth": lambda a, b: a - 2 and b,
    "tuples": merged(lambda a, b: (a % 2, b) < (b % 2, a)),
    "index": lambda a, b: (5, 6, 9)[a % 3] + b,
}  # fmt: skip


@pytest.mark.parametrize("name", OPERATIONS)
def test_symbols_compute_what_python_computes(name):
    operation, values = OPERATIONS[name], (-7, -2, 2, 3, 6)

    def claim(given):
        a, b = given.integer("a", -7, 6), given.integer("b", -7, 6)
        given.assume(a in values and b in values)
        plain_a, plain_b = (next(v for v in values if v == symbol) for symbol in (a, b))
        expected = operation(plain_a, plain_b)
        forms = operation(a, b), operation(plain_a, b), operation(a, plain_b)
        return all(form == expected for form in forms)

    assert prove(Lemma(name, "", PROVED, claim)).outcome is PROVED


def test_the_one_failing_input_is_found_behind_branches():
    def claim(x):
        if x % 1000 == 337:
            return max(x // 1000, 5) != 123_456
        return True

    assert prove(about_x(claim, 0, 10**12)).counterexample.inputs == {"x": 123_456_337}


def test_bounds_are_inclusive_and_reported():
    assert prove(about_x(lambda x: x != 100)).outcome is REFUTED
    assert prove(about_x(lambda x: x != -100)).outcome is REFUTED
    result = prove(about_x(lambda x: abs(x) != 101))
    assert (result.outcome, result.bounds) == (PROVED, {"x": (-100, 100)})


def test_the_counterexample_is_the_smallest():
    assert prove(about_x(lambda x: x < 777, 0, 1 << 54)).counterexample.inputs == {"x": 777}


def test_merged_calls_do_not_multiply_paths():
    @dataclasses.dataclass(frozen=True)
    class Span:
        low: int
        high: int

    runs = []

    @merged
    def widen(span, value):
        runs.append(value)
        return Span(min(span.low, value), max(span.high, value))

    def spans_at_most(width):
        def claim(given):
            values = [given.integer(f"v{i}", 0, 9) for i in range(20)]
            span = Span(values[0], values[0])
            for value in values:
                span = widen(span, value)
            return span.high - span.low <= width

        return prove(Lemma("span", "", PROVED, claim)).outcome

    assert spans_at_most(9) is PROVED
    assert len(runs) == 4
    assert spans_at_most(8) is REFUTED


@pytest.mark.parametrize("wrap", [lambda function: function, merged])
def test_an_exception_counts_only_if_an_input_reaches_it(wrap):
    claim = wrap(lambda x: 100 // x >= 0)
    assert prove(about_x(claim, 1, 100)).outcome is PROVED
    result = prove(about_x(claim, 0, 100, recorded=REFUTED))
    assert result.outcome is UNDECIDED
    assert "ZeroDivisionError" in result.reason


def count_down(x):
    while x > 0:
        x -= 1
    return True


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (count_down, "too many paths"),
        (lambda x: x not in {5}, "unhashable"),
        (lambda x: x != 5.0, "float"),
        (lambda x: x & 5 < 8, "mask"),
        (lambda x: x << 1 == 2 * x, "TypeError"),
        (lambda x: [True, False][x], "index"),
        (lambda x: merged(lambda v: v if v else None)(x) != 0, "no term joins"),
        (lambda x: isinstance(x, int), "does not replay"),
    ],
)
def test_what_symbols_cannot_do_is_undecided(claim, reason):
    result = prove(about_x(claim))
    assert result.outcome is UNDECIDED
    assert reason in result.reason


def test_contradictory_assumptions_prove_nothing():
    def claim(given):
        given.assume(given.integer("x", 0, 9) > 9)
        return True

    assert "no input meets" in prove(Lemma("empty", "", PROVED, claim)).reason


def test_a_spent_resource_limit_is_undecided():
    result = prove(BY_NAME["region-cost-is-monotone"], limit=100)
    assert result.outcome is UNDECIDED
    assert "Z3 gave up" in result.reason


def test_every_cpu_is_tried():
    assert CPUS == GENERATED_CPUS
    lemma = Lemma("bank", "", PROVED, lambda g: g.integer("n", 0, g.cpu.arch_vgprs) <= 256, CPUS)
    assert prove(lemma).counterexample.cpu == "gfx1250"


def test_a_proof_leaves_the_model_as_it_was():
    before = [dict(vars(owner)) for owner in (cpus, Cpu, rules, targets.RegisterPressure)]
    assert prove(about_x(count_down)).outcome is UNDECIDED
    assert [dict(vars(owner)) for owner in (cpus, Cpu, rules, targets.RegisterPressure)] == before


# The lemmas


def test_every_lemma_comes_out_as_recorded(results):
    assert len(BY_NAME) == len(LEMMAS) == len(results)
    assert [(r.lemma.name, r.outcome, r.reason) for r in results if not r.is_as_recorded] == []


def test_counterexamples_replay_within_their_bounds(results):
    refuted = [result for result in results if result.outcome is REFUTED]
    assert refuted
    for result in refuted:
        example = result.counterexample
        assert replay(result.lemma, example.cpu, example.inputs) == example
        for name, value in example.inputs.items():
            assert result.bounds[name][0] <= value <= result.bounds[name][1]
        assert prove(result.lemma) == result


def test_the_manual_lists_every_lemma_with_its_outcome():
    rows = re.findall(r"^\| `([a-z-]+)` \| (proved|refuted) \|", (ROOT / "docs/lemmas.md").read_text(), re.M)  # fmt: skip
    assert dict(rows) == {lemma.name: lemma.recorded for lemma in LEMMAS}


def keep(*_):
    return Verdict(False, "")


def ordered_by(less):
    return Score, "__lt__", lambda _: less


def rounded_up_spill_cost(before, after, frequency, entry):
    return -((before - after) * frequency // entry)


# For each lemma, changes to the model that turn its outcome round: bugs for those that are proved,
# and repairs for those that are refuted. Each makes the new function from the old one.
CHANGES = [
    ("occupancy-is-monotone", Cpu, "vector_registers", lambda old: lambda cpu, v, a: old(cpu, v, a) % 1024),
    ("occupancy-inverts-budgets", cpus, "occupancy_at", lambda old: lambda steps, n: old(steps, n + 1)),
    ("occupancy-inverts-budgets", cpus, "occupancy_at", lambda old: lambda steps, n: old(steps, n - 1)),
    ("met-target-gives-occupancy", PressureTarget, "is_met", lambda old: lambda t, p: old(t, p._replace(agprs=0))),
    ("missed-target-has-excess", PressureTarget, "excess", lambda old: lambda t, p: old(t, p)._replace(unified=0)),
    ("lower-pressure-is-asymmetric", targets, "is_lower", lambda old: lambda a, b, c: not old(b, a, c)),
    ("lower-pressure-has-no-cycle", targets, "_is_sgpr_bound", lambda _: lambda *_: False),
    ("score-is-strict-weak-order", *ordered_by(lambda a, b: a.impact <= b.impact)),
    ("score-is-strict-weak-order", *ordered_by(lambda a, b: a.impact < b.impact or a.earliness < b.earliness)),
    ("score-is-strict-weak-order", *ordered_by(lambda a, b: a.impact + 1 < b.impact)),
    ("score-leaves-no-tie", remat_scores, "score", lambda old: lambda *a: old(*a)._replace(earliness=0)),
    ("score-ignores-register-numbers", remat_scores, "score", lambda old: lambda *a: old(*a)._replace(earliness=0)),
    ("frequency-gain-beats-any-impact", *ordered_by(lambda a, b: (a.impact, *a) < (b.impact, *b))),
    ("score-weighs-impact-against-frequency", *ordered_by(lambda a, b: (a.impact, *a) < (b.impact, *b))),
    ("initial-stage-keeps-minimum", rules, "revert_on_either", lambda _: rules.revert_on_spills),
    ("initial-stage-keeps-minimum", rules, "ERROR_MARGIN", lambda _: -1),
    ("initial-stage-keeps-minimum", rules, "lowered_occupancy", lambda _: lambda least, _, after, __: min(least, after)),
    ("initial-stage-keeps-minimum", rules, "_MEMORY_BOUND_WAVES", lambda _: 3),
    ("unclustered-stage-keeps-minimum", rules, "revert_unless_profitable", lambda _: lambda _, profit: Verdict(profit < 100, "")),
    ("rewrite-stage-keeps-minimum", rules, "revert_on_lost_occupancy", lambda _: keep),
    ("ilp-stage-keeps-minimum", rules, "revert_on_spills", lambda _: rules.revert_on_lost_occupancy),
    ("spills-are-monotone", rewrite_costs, "spilled_vectors", lambda _: lambda p, b: (p.arch_vgprs - b.vgprs) % 2**32),
    ("region-cost-is-monotone", rewrite_costs, "spill_cost", lambda old: lambda *a: old(*a) % 2**32),
    ("accepted-cost-is-monotone", rewrite_costs, "rewrite_cost", lambda old: lambda costs, copies: old([abs(c) for c in costs], copies)),
    ("rejected-cost-is-monotone", rewrite_costs, "rewrite_cost", lambda _: lambda costs, copies: sum(costs) + copies),
    ("added-hot-spills-are-rejected", rewrite_costs, "rewrite_cost", lambda _: lambda costs, copies: sum(costs) + copies),
    ("added-spills-are-rejected", rewrite_costs, "spill_cost", lambda _: rounded_up_spill_cost),
    ("copies-are-never-free", rewrite_costs, "copy_cost", lambda _: lambda copies, entry: sum(c * -(-f // entry) for c, f in copies)),
    ("copy-cost-is-monotone", rewrite_costs, "copy_cost", lambda _: lambda copies, entry: sum(c * (f // entry) for c, f in copies)),
]  # fmt: skip


@pytest.mark.parametrize(("name", "owner", "attribute", "change"), CHANGES, ids=[c[0] for c in CHANGES])  # fmt: skip
def test_a_change_to_the_model_turns_the_lemma_round(monkeypatch, name, owner, attribute, change):
    monkeypatch.setattr(owner, attribute, change(getattr(owner, attribute)))
    results = prove_lemmas([name])
    assert results[0].outcome is (REFUTED if BY_NAME[name].recorded is PROVED else PROVED)
    assert status(results) is Exit.FINDING


def test_every_lemma_has_such_a_change():
    own = {lemma.name for lemma in LEMMAS if not lemma.claim.__module__.endswith(".policies")}
    assert {change[0] for change in CHANGES} == own


# The command's output


def test_names_choose_lemmas():
    name = "copies-are-never-free"
    assert [result.lemma.name for result in prove_lemmas([name, name])] == [name]
    with pytest.raises(InputError, match=f"no lemma 'nonsense'.*{name}"):
        prove_lemmas([name, "nonsense"])


def test_expected_refutations_are_shown_and_do_not_fail(results):
    assert status(results) is Exit.OK
    text = describe(results)
    assert "copy_cost=1, copy_frequency=99, entry_frequency=100" in text
    assert "Replayed: total=0" in text
    assert text.endswith("all as recorded.")
    report = json.loads(json.dumps(as_json(results)))
    assert (report["cases"], report["findings"], report["undecided"]) == (len(LEMMAS), [], [])
    assert all(entry["statement"] and entry["bounds"] for entry in report["lemmas"])


def test_a_surprise_outranks_an_undecided_lemma():
    surprise, undecided = prove(about_x(lambda x: x < 7)), prove(about_x(count_down))
    assert status([undecided]) is Exit.UNDECIDED
    assert status([undecided, surprise]) is Exit.FINDING
    text, report = describe([undecided, surprise]), as_json([undecided, surprise])
    for expected in ("NOT AS RECORDED", "x=7", "too many paths", "2 not as recorded"):
        assert expected in text
    (finding,) = report["findings"]
    assert set(finding) >= {"kind", "property", "signature", "message", "known", "path"}
    assert len(report["undecided"]) == 1


def test_the_other_properties_do_not_load_the_lemmas():
    script = "import sys, gcnfuzz.properties; print('gcnfuzz.properties.lemmas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
