"""The named policies: what each reproduces of its patch, and a small input for each defect."""

import re
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gcnfuzz.fuzz.cases.files.run_lines import read_run_lines
from gcnfuzz.fuzz.divergence import difference
from gcnfuzz.generators import Feature
from gcnfuzz.generators.strategies import functions
from gcnfuzz.model import Config, InputError, Scheduled, read_module
from gcnfuzz.model.scheduler import POLICIES, Model, NotModelled
from gcnfuzz.model.scheduler.policies import (
    excess_counts,
    free_proximity,
    proximity_order,
    weighted_rewrite,
)
from gcnfuzz.model.scheduler.policies.excess_counts import Need
from gcnfuzz.model.scheduler.stages.remat_edits import RematEditor
from gcnfuzz.model.trace import Rematerialization, Stage, Trace
from gcnfuzz.properties import Finding, LeftOut, Property, Schedule, check_schedule
from gcnfuzz.properties.equivalence import same_meaning
from gcnfuzz.properties.invariants.remat_conditions import remat_conditions
from gcnfuzz.properties.invariants.rollback import rollback
from gcnfuzz.properties.invariants.targets import pressure_targets
from gcnfuzz.properties.lemmas import Outcome, policies, prove
from support import CORPUS, function_text, need_shared

GFX908, GFX942, GFX1100 = map(Config, ("gfx908", "gfx942", "gfx1100"))
COEXEC = Config("gfx950", ("-amdgpu-sched-strategy=coexec",))
REWRITING = Config("gfx942", ("-amdgpu-disable-rewrite-mfma-form-sched-stage=false",))
_CLASSES = {32: "vreg_1024_align2", 4: "vreg_128_align2", 1: "vgpr_32"}


def kernel(*blocks, attributes="", header="", fields=""):
    """Each block is a list of lines, and branches to the next."""
    lines = []
    for number, block in enumerate(blocks):
        ending = "S_ENDPGM 0" if number == len(blocks) - 1 else f"S_BRANCH %bb.{number + 1}"
        lines += [f"bb.{number}:", *block, ending]
    ir = f'define amdgpu_kernel void @f() "amdgpu-flat-work-group-size"="1,64" {attributes} {{ ret void }}'
    header += f"machineFunctionInfo:\n  isEntryFunction: true\n{fields}"
    return read_module(f"--- |\n  {ir}\n...\n" + function_text("\n".join(lines), header=header))


def holding(vgprs, name="held"):
    """Two instructions with this many VGPRs live between them, which nothing can lower."""
    widths = [32] * (vgprs // 32) + [4] * (vgprs % 32 // 4) + [1] * (vgprs % 4)
    defs = (f"implicit-def %{name}{n}:{_CLASSES[width]}" for n, width in enumerate(widths))
    return ["S_NOP 0, " + ", ".join(defs), *reading(*(f"{name}{n}" for n in range(len(widths))))]


def constants(*names):
    return [f"%{name}:vgpr_32 = V_MOV_B32_e32 0, implicit $exec" for name in names]


def undefined(width, *names):
    return [f"%{name}:{_CLASSES[width]} = IMPLICIT_DEF" for name in names]


def reading(*names):
    return ["S_NOP 0, " + ", ".join(f"implicit %{name}" for name in names)]


def reading_each(*names):
    return [line for name in names for line in reading(name)]


def run(policy, module, config):
    (outcome,) = Model(policy=policy).schedule(module, config, trace=True)
    return outcome


def moved(outcome):
    remat = outcome.trace.rematerialization
    return remat.registers if remat else []


def reasons(outcome):
    return [decision.reason for decision in outcome.trace.decisions]


def schedule_of(module, config, outcome):
    before = run(None, module, replace(config, flags=("-enable-misched=false",))).function
    return Schedule(module, before, outcome.function, config, outcome.trace, config.target({}))


def broken_rules(module, config, outcome, *checks):
    properties = [Property(check.__name__, check) for check in checks]
    verdicts = check_schedule(schedule_of(module, config, outcome), properties)
    return [verdict.rule for verdict in verdicts if isinstance(verdict, Finding)]


def patch_test(name):
    text = (need_shared() / "changes" / name).read_text()
    (config,) = read_run_lines(text).configs
    return text, read_module(text), config


def lines_of(function):
    return [instruction.text for instruction in function.instructions()]


def expected_lines(text, name):
    """The instructions in a function's CHECK lines, with FileCheck's variables as registers."""
    checks = text.split(f"CHECK-LABEL: name: {name}\n")[1].split("CHECK-LABEL")[0]
    lines = re.findall(r"; CHECK-NEXT: (?!\{\{|bb\.|successors)(.*)", checks)
    return [re.sub(r"\[\[(\w+)(:%\[0-9\]\+)?\]\]", r"%\1", line) for line in lines]


def nameless(lines):
    names = {}
    return [
        re.sub(
            r"%(?!bb\.)\w+",
            lambda match: names.setdefault(match[0], f"%{len(names)}"),
            re.sub(r"killed |(?<=implicit-def )(%\w+):\w+", r"\1", line),
        )
        for line in lines
    ]


@st.composite
def cases(draw, configs, features=frozenset()):
    """With the reference's outcome."""
    config = draw(st.sampled_from(configs))
    module = draw(functions(cpu=config.cpu, always=features, min_size=5, max_size=20)).module
    try:
        return module, config, run(None, module, config)
    except NotModelled:
        assume(False)


under_pressure = cases(
    (GFX908, GFX942, GFX1100), {Feature.BRANCHES, Feature.REMATERIALIZATION, Feature.VGPR_PRESSURE}
)


@pytest.mark.parametrize(
    ("policy", "inputs"),
    [
        ("118722", under_pressure),
        ("142361", under_pressure),
        ("177206", under_pressure),
        ("225334-always", cases((COEXEC,))),
        ("225372", cases((REWRITING,), {Feature.MATRICES, Feature.VGPR_PRESSURE})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@settings(max_examples=8)
@given(data=st.data())
def test_a_policy_keeps_the_meaning_and_its_reverts_restore(policy, inputs, data):
    """Rematerialization may cross a change of exec under any policy, as it does in LLVM."""
    module, config, _ = data.draw(inputs)
    try:
        outcome = run(policy, module, config)
    except NotModelled:
        assume(False)
    assume(isinstance(outcome, Scheduled))
    found = broken_rules(module, config, outcome, same_meaning, rollback)
    assert [cause for cause in found if "exec" not in cause] == []


class TestNames:
    def test_the_name_says_the_policy(self):
        assert Model().name == "model"
        assert [Model(policy=name).name for name in POLICIES] == [f"model:{n}" for n in POLICIES]

    @pytest.mark.parametrize("name", ["", "225334-sometimes"])
    def test_an_unknown_name_lists_the_choices(self, name):
        with pytest.raises(InputError, match=", ".join(POLICIES)):
            Model(policy=name)

    def test_the_manual_has_every_policy_and_lemma(self):
        manual = (CORPUS.parent / "docs/policies.md").read_text()
        names = [*POLICIES, *(lemma.name for lemma in policies.LEMMAS)]
        assert [name for name in names if f"`{name}`" not in manual] == []


def without_wrap(old):
    def need_of(cpu, sgprs, vgprs, minimum):
        need = old(cpu, sgprs, vgprs, minimum)
        return Need(need.spills, 0) if need.for_a_wave and need.for_a_wave > vgprs else need

    return need_of


# For each lemma, a change that turns it round: a bug if it is proved, and a repair if it is refuted.
CHANGES = {
    "draft-need-never-wraps": (excess_counts, "need_of", without_wrap),
    "draft-need-never-wraps-on-compute-cpus": (excess_counts, "vgprs_to_gain_a_wave", lambda _: lambda *_: 1),
    "draft-work-is-never-empty": (Need, "is_work", lambda _: property(lambda need: not need.is_met)),
    "draft-work-at-the-minimum-is-never-empty": (excess_counts, "vgprs_to_gain_a_wave", lambda old: lambda *a: old(*a) - 1),
    "draft-need-gains-a-wave": (Need, "after_saving", lambda old: lambda need, saved: old(need, saved + 1)),
    "proximity-ignores-register-numbers": (proximity_order, "proximity", lambda old: lambda counts: old(sorted(counts, reverse=True))),
    "proximity-is-antisymmetric": (proximity_order, "preference", lambda old: lambda a, b: old(a._replace(is_access=a.is_access or b.is_access), b)),
    "proximity-orders-nodes-of-one-kind": (proximity_order, "preference", lambda old: lambda a, b: old(a, b) or 1),
    "proximity-is-always-on-under-a-small-limit": (proximity_order, "_MARGIN", lambda _: 16),
    "agpr-credit-is-a-cap": (weighted_rewrite, "agpr_credit", lambda old: lambda agprs, budget: old(min(agprs, budget * 7 // 8), budget)),
    "weighted-rewrite-saves-something": (weighted_rewrite, "agpr_credit", lambda _: lambda *_: 0),
    "agpr-credit-ignores-frequency": (weighted_rewrite, "weighted_cost", lambda old: lambda e, budget: old(e, budget if e.regions[0].frequency >= e.entry_frequency else 0)),
    "weighted-added-spills-are-rejected": (weighted_rewrite, "spill_cost", lambda _: lambda before, after, *_: after - before),
    "weighted-copies-are-never-free": (weighted_rewrite, "copy_cost", lambda _: lambda copies, entry: sum(c * -(-f // entry) for c, f in copies)),
    "weighted-copy-total-never-wraps": (weighted_rewrite, "copy_cost", lambda _: lambda copies, entry: sum(c * (f // entry) for c, f in copies)),
}  # fmt: skip


@pytest.mark.parametrize("lemma", policies.LEMMAS, ids=lambda lemma: lemma.name)
def test_a_change_to_the_policy_turns_its_lemma_round(monkeypatch, lemma):
    owner, attribute, change = CHANGES[lemma.name]
    monkeypatch.setattr(owner, attribute, change(getattr(owner, attribute)))
    assert {prove(lemma).outcome, lemma.recorded} == {Outcome.PROVED, Outcome.REFUTED}


class TestScoredRemat:
    """177206. On gfx942, 64 VGPRs allow 8 waves."""

    @staticmethod
    def two_equal_candidates(header=""):
        return kernel(constants(0, 1), holding(63), reading_each(0, 1), header=header)

    def test_renumbering_changes_the_reference_s_choice_but_not_the_patch_s(self):
        table = "registers:\n  - { id: 1, class: vgpr_32 }\n  - { id: 0, class: vgpr_32 }\n"
        modules = self.two_equal_candidates(), self.two_equal_candidates(table)

        def is_alike(policy):
            one, other = (run(policy, module, GFX942).function for module in modules)
            return nameless(lines_of(one)) == nameless(lines_of(other))

        assert is_alike("177206")
        assert not is_alike(None)

    def test_the_whole_register_counts_where_the_reference_counts_the_excess(self):
        defs = constants("narrow") + undefined(4, "wide")
        module = kernel(defs, holding(60), reading_each("narrow", "wide"))
        assert moved(run("177206", module, GFX942)) == ["%wide"]
        assert moved(run(None, module, GFX942)) == ["%narrow"]

    def test_any_gain_in_frequency_beats_any_impact(self):
        """The narrow one is read in a block that is skipped once in a thousand times."""
        module = kernel(
            undefined(32, "wide") + constants("narrow"),
            [
                "successors: %bb.2(0x7fe00000), %bb.3(0x00200000)",
                *holding(33),
                "S_CBRANCH_SCC1 %bb.3, implicit undef $scc",
            ],
            reading("narrow"),
            reading("wide"),
        )
        assert moved(run("177206", module, GFX942)) == ["%narrow", "%wide"]

    def test_a_region_that_no_move_touches_goes_unchecked(self):
        module = read_module((CORPUS / "remat-kept-target-missed.mir").read_text())
        outcome = run("177206", module, GFX942)
        assert broken_rules(module, GFX942, outcome, pressure_targets) == ["occupancy out of reach"]

    def test_a_parked_original_keeps_its_region_schedulable_and_is_gone_at_the_end(self):
        module = self.two_equal_candidates()

        def rescheduled(outcome):
            return [a.region for a in outcome.trace.attempts if a.stage == Stage.REMATERIALIZE]

        outcome = run("177206", module, GFX942)
        assert rescheduled(outcome) == [0, 1, 2]
        assert rescheduled(run(None, module, GFX942)) == [1, 2]
        assert not any(instruction.is_debug for instruction in outcome.function.instructions())

    @settings(max_examples=40)
    @given(under_pressure)
    def test_candidates_meet_the_conditions_and_rollbacks_restore(self, case):
        module, config, _ = case
        outcome = run("177206", module, config)
        assume(isinstance(outcome, Scheduled) and moved(outcome))
        assert broken_rules(module, config, outcome, remat_conditions, rollback) == []

    def test_a_rollback_restores_the_code_and_one_that_does_not_is_caught(self, monkeypatch):
        module = kernel(constants(0, 1), holding(66), reading_each(0, 1))
        outcome = run("177206", module, GFX942)
        assert outcome.trace.rematerialization == Rematerialization(["%0", "%1"], 7, 8, True)
        assert outcome.trace.final == outcome.trace.initial
        assert broken_rules(module, GFX942, outcome, rollback) == []

        monkeypatch.setattr(RematEditor, "roll_back", lambda editor: None)
        assert "code not restored" in broken_rules(
            module, GFX942, run("177206", module, GFX942), rollback
        )

    @pytest.mark.parametrize(
        ("cause", "defs", "uses"),
        [
            (
                "no single def",
                [*constants("x"), "%x = V_MOV_B32_e32 %x, implicit $exec"],
                reading("x"),
            ),
            ("no single user", constants("x"), reading_each("x", "x")),
            ("its user in its own region", constants("x") + reading("x"), ["S_NOP 0"]),
            ("a def that cannot be repeated", ["S_NOP 0, implicit-def %x:vgpr_32"], reading("x")),
            (
                "a physical input that changes",
                ["$sgpr8 = S_MOV_B32 0", "%x:vgpr_32 = V_MOV_B32_e32 $sgpr8, implicit $exec"],
                reading("x"),
            ),
            (
                "an input whose live range grows",
                [
                    "S_NOP 0, implicit-def %y:vgpr_32",
                    "%x:vgpr_32 = V_MOV_B32_e32 %y, implicit $exec",
                ],
                reading("x"),
            ),
            (
                "an input that is rematerialized too",
                [
                    *constants("y"),
                    "SCHED_BARRIER 0",
                    "%x:vgpr_32 = V_MOV_B32_e32 %y, implicit $exec",
                ],
                reading("x"),
            ),
        ],
    )
    def test_each_condition_is_obeyed_and_a_breach_is_caught(self, cause, defs, uses):
        module = kernel(defs, holding(64), uses)
        outcome = run("177206", module, GFX942)
        assert "%x" not in moved(outcome)
        claimed = Rematerialization(["%x", "%y"] if "too" in cause else ["%x"])
        breach = replace(outcome, trace=Trace(rematerialization=claimed))
        assert broken_rules(module, GFX942, breach, remat_conditions) == [f"candidate with {cause}"]

    def test_an_input_that_stays_live_is_allowed(self):
        defs = ["S_NOP 0, implicit-def %y:vgpr_32", "%x:vgpr_32 = V_MOV_B32_e32 %y, implicit $exec"]
        module = kernel(defs, holding(63), reading_each("x", "y"))
        outcome = run("177206", module, GFX942)
        assert moved(outcome) == ["%x"]
        assert broken_rules(module, GFX942, outcome, remat_conditions, same_meaning) == []

    def test_without_a_trace_the_conditions_are_left_out(self):
        module = self.two_equal_candidates()
        schedule = schedule_of(module, GFX942, replace(run(None, module, GFX942), trace=None))
        assert [type(verdict) for verdict in remat_conditions(schedule)] == [LeftOut]


class TestCachedBits:
    """142361."""

    def test_the_patch_changes_a_function_whose_occupancy_is_capped(self, embedded):
        """Its 33 VGPRs would allow 8 waves, so no region equals the 2 that the LDS allows."""
        module = kernel(
            constants("x", "y"),
            holding(31),
            reading_each("x", "y"),
            attributes='"amdgpu-num-vgpr"="16"',
            fields="  ldsSize: 8192\n",
        )
        before, after = run("142361", module, GFX942), run(None, module, GFX942)
        assert (moved(before), moved(after)) == ([], ["%x"])
        assert difference(after, *embedded.schedule(module, GFX942)) is None

    def test_it_changes_nothing_if_a_region_is_at_the_minimum(self):
        module = TestScoredRemat.two_equal_candidates()
        outcome = run("142361", module, GFX942)
        assert moved(outcome)
        assert difference(outcome, run(None, module, GFX942)) is None

    @settings(max_examples=30)
    @given(under_pressure)
    def test_the_bits_select_the_same_regions_for_the_unclustered_stage(self, case):
        module, config, reference = case

        def selected(outcome):
            return [a.region for a in outcome.trace.attempts if a.stage == Stage.UNCLUSTERED]

        assume(selected(reference))
        assert selected(run("142361", module, config)) == selected(reference)


class TestExcessPressure:
    """118722. On gfx908, VGPRs spill beyond 256, and 128 allow 2 waves."""

    @staticmethod
    def with_wide_candidates(count, *held):
        names = range(count)
        regions = (holding(vgprs, f"held{index}_") for index, vgprs in enumerate(held))
        return kernel(undefined(32, *names), *regions, reading_each(*names))

    def test_the_draft_ends_the_spills_and_gains_a_wave_in_one_pass(self):
        module = self.with_wide_candidates(5, 100)
        together, separate, reference = (
            run(policy, module, GFX908) for policy in ("118722", "118722-separate", None)
        )
        assert (len(moved(together)), together.function.occupancy) == (5, 2)
        assert (len(moved(separate)), separate.function.occupancy) == (1, 1)
        assert (len(moved(reference)), reference.function.occupancy) == (1, 1)
        assert broken_rules(module, GFX908, together, same_meaning, pressure_targets) == []

    def test_without_spills_the_moves_must_gain_a_wave(self):
        enough, too_few = (self.with_wide_candidates(1, held) for held in (128, 129))
        outcome = run("118722", enough, GFX908)
        assert (moved(outcome), outcome.function.occupancy) == (["%0"], 2)
        assert moved(run("118722", too_few, GFX908)) == []

    def test_a_plan_that_was_too_hopeful_is_rolled_back(self):
        """The candidate is read where the pressure peaks."""
        first, last = holding(128)
        module = kernel(constants("x"), [first, f"{last}, implicit %x"])
        outcome = run("118722", module, GFX908)
        assert outcome.trace.rematerialization == Rematerialization(["%x"], 1, 2, True)
        assert broken_rules(module, GFX908, outcome, rollback) == []

    def test_the_count_for_a_wave_wraps_around(self):
        """On gfx1100, 300 VGPRs are 44 too many, and only 12 away from a fifth wave."""
        module = self.with_wide_candidates(4, 172)
        outcome = run("118722", module, GFX1100)
        need = f"region 1 must save 44 VGPRs for its spills, and {2**32 - 32} more for a wave"
        assert need in reasons(outcome)
        assert (len(moved(outcome)), outcome.function.occupancy) == (4, 4)
        assert len(moved(run("118722-separate", module, GFX1100))) == 2

    def test_a_spilling_region_above_the_minimum_occupancy_is_skipped(self):
        """On gfx1100, 260 VGPRs allow 5 waves and 300 allow 4. Both spill."""
        module = kernel(undefined(32, "x", "y"), holding(196), reading("x", "y"), holding(300, "z"))
        assert moved(run("118722", module, GFX1100)) == []
        assert moved(run(None, module, GFX1100)) == ["%x"]

    def test_the_inverted_cutoff_drops_the_moves_that_the_last_spilling_region_needs(self):
        module = self.with_wide_candidates(3, 170, 200)
        assert len(moved(run("118722", module, GFX908))) == 1
        assert len(moved(run("118722-separate", module, GFX908))) == 2


def copies(*names):
    lines = [f"%{name}:vgpr_32 = COPY $vgpr{index}" for index, name in enumerate(names)]
    return ["liveins: " + ", ".join(f"$vgpr{index}" for index in range(len(names))), *lines]


def add(result, one, other):
    return f"%{result}:vgpr_32 = V_ADD_U32_e32 %{one}, %{other}, implicit $exec"


def first_of(policy, module, *names, config=COEXEC):
    results = (
        line.partition(":")[0][1:] for line in lines_of(run(policy, module, config).function)
    )
    return next(result for result in results if result in names)


class TestFreeProximity:
    """225334. In each small example, the adds `a` and `b` are ready together."""

    @pytest.mark.parametrize("policy", ["225334", "225334-auto", "225334-always"])
    def test_the_patch_s_test_gets_its_expected_order(self, policy):
        text, module, config = patch_test("pr225334-free-proximity.mir")
        outcome = run(policy, module, config)
        assert lines_of(outcome.function) == expected_lines(text, "free_proximity")

    def test_off_is_the_embedded_llvm_which_fails_the_patch_s_test(self, embedded):
        text, module, config = patch_test("pr225334-free-proximity.mir")
        outcome = run("225334-off", module, config)
        assert difference(outcome, *embedded.schedule(module, config)) is None
        assert lines_of(outcome.function) != expected_lines(text, "free_proximity")

    def test_auto_is_off_far_from_the_limit(self):
        _, module, config = patch_test("pr225334-free-proximity.mir")
        config = config.without("-stress-regalloc=8")
        assert difference(run("225334", module, config), run(None, module, config)) is None

    @settings(max_examples=15)
    @given(cases((COEXEC, Config("gfx1250", (*COEXEC.flags, "-stress-regalloc=40")))))
    def test_off_changes_nothing(self, case):
        module, config, reference = case
        assert difference(run("225334-off", module, config), reference) is None

    def test_an_add_that_frees_its_inputs_goes_first(self):
        module = kernel(
            [
                *copies("p", "q", "r"),
                add("a", "p", "p"),
                add("b", "q", "r"),
                *reading("a", "b", "p"),
            ]
        )
        assert first_of("225334-off", module, "a", "b") == "a"
        assert first_of("225334-always", module, "a", "b") == "b"

    def test_the_order_depends_on_register_numbers(self):
        """Each add frees one input. The other has 3 readers for `a`, and 2 for `b`."""
        code = [*copies("p", "q", "r", "s"), add("a", "p", "q"), add("b", "r", "s")]
        code += [*reading("a", "b", "q", "s"), *reading("q")]

        def winners(policy):
            entries = [f"  - {{ id: {number}, class: vgpr_32 }}\n" for number in range(8)]
            headers = ["registers:\n" + "".join(entries[:unused]) for unused in range(1, 9)]
            return {first_of(policy, kernel(code, header=header), "a", "b") for header in headers}

        assert winners("225334-off") == {"a"}
        assert winners("225334-always") == {"a", "b"}

    def test_a_live_out_is_taken_for_freed(self):
        """Only `b` frees anything."""
        code = [*copies("p", "q", "r"), add("b", "r", "r"), add("a", "p", "q")]
        module = kernel(code, reading("a", "b", "p", "q"))
        assert first_of("225334-always", module, "a", "b") == "a"

    def test_a_live_in_is_never_taken_for_freed(self):
        """`b` frees two registers, and `a` one."""
        code = [*copies("r"), add("b", "p", "q"), add("a", "r", "r"), *reading("a", "b")]
        module = kernel(copies("p", "q"), code)
        assert first_of("225334-always", module, "a", "b") == "a"

    def test_width_is_ignored(self):
        """`b` frees four VGPRs, and `a` two."""
        header, *narrow = copies("p", "q")
        code = [f"{header}, $vgpr4_vgpr5_vgpr6_vgpr7", *narrow]
        code += ["%w:vreg_128_align2 = COPY $vgpr4_vgpr5_vgpr6_vgpr7"]
        code += [add("b", "w.sub0", "w.sub1") + ", implicit %w", add("a", "p", "q")]
        module = kernel([*code, *reading("a", "b")])
        assert first_of("225334-off", module, "a", "b") == "b"
        assert first_of("225334-always", module, "a", "b") == "a"

    def test_readers_are_counted_by_producer_and_not_by_register(self):
        """`b` frees two registers that one instruction defines, and `a` frees one."""
        header, copy = copies("p")
        both = "%q:vgpr_32 = COPY $vgpr1, implicit-def %r:vgpr_32"
        code = [f"{header}, $vgpr1", copy, both, add("b", "q", "r"), add("a", "p", "p")]
        module = kernel([*code, *reading("a", "b")])
        assert first_of("225334-off", module, "a", "b") == "b"
        assert first_of("225334-always", module, "a", "b") == "a"

    def test_the_mode_and_its_priorities_outlast_the_pressure(self):
        """The second block never holds more than 4 VGPRs, of a limit of 61."""
        config = replace(COEXEC, flags=(*COEXEC.flags, "-stress-regalloc=64"))
        calm = [
            *copies("p", "q", "r"),
            add("a", "p", "p"),
            add("b", "q", "r"),
            *reading("a", "b", "p"),
        ]

        def winner_after(vgprs):
            first, last = holding(vgprs)
            crowded = [calm[0], first, add("x", "held0.sub0", "held0.sub1")]
            crowded += [add("y", "held0.sub0", "held0.sub1"), f"{last}, implicit %x, implicit %y"]
            return first_of("225334", kernel(crowded, calm), "a", "b", config=config)

        assert (winner_after(4), winner_after(32)) == ("a", "b")

    def test_one_unit_mixes_accesses_with_other_nodes(self, monkeypatch):
        """So the pairs that break antisymmetry do meet: both of these belong to the DMA unit."""
        kinds, preference = set(), free_proximity.preference

        def spy(new, best):
            kinds.add((new.is_access, best.is_access))
            return preference(new, best)

        monkeypatch.setattr(free_proximity, "preference", spy)
        code = [
            "TENSOR_LOAD_TO_LDS_d2 undef %0:sgpr_128, undef %1:sgpr_256, 0, 0, implicit-def $tensorcnt, implicit $exec, implicit $tensorcnt",
            "GLOBAL_LOAD_ASYNC_TO_LDS_B32 undef %2:vgpr_32, undef %3:vreg_64_align2, 0, 0, implicit-def $asynccnt, implicit $exec, implicit $asynccnt",
        ]
        run("225334-always", kernel(code), replace(COEXEC, cpu="gfx1250"))
        assert kinds == {(True, False)}

    def test_an_order_that_hangs_on_a_physical_register_s_hash_is_not_guessed(self):
        code = [*copies("p", "q", "r"), "$vgpr9 = COPY $vgpr0"]
        code += ["%a:vgpr_32 = V_ADD_U32_e32 $vgpr9, %p, implicit $exec", add("b", "q", "r")]
        code += [*reading("a", "b", "p", "q"), *reading("p")]
        with pytest.raises(NotModelled, match="physical register"):
            run("225334-always", kernel(code), COEXEC)


class TestWeightedRewrite:
    """225372."""

    @staticmethod
    def outcomes(policy):
        text, module, config = patch_test("pr225372-mfma-rewrite-cost.mir")
        return text, Model(policy=policy).schedule(module, config, trace=True)

    def test_the_reference_rewrites_neither_function(self):
        _, outcomes = self.outcomes(None)
        assert [outcome.trace.has_rewritten for outcome in outcomes] == [False, False]

    def test_the_spill_weight_wins_the_first_rewrite(self):
        text, (outcome, _) = self.outcomes("225372")
        assert "spills cost -160, copies 18 and AGPRs -32" in reasons(outcome)
        ours, theirs = lines_of(outcome.function), expected_lines(text, outcome.function.name)
        # The patch's newer LLVM also sinks three IMPLICIT_DEFs that have two users each.
        assert nameless(line for line in ours if "IMPLICIT_DEF" not in line) == nameless(
            line for line in theirs if "IMPLICIT_DEF" not in line
        )

    def test_the_credit_wins_the_second_rewrite(self):
        text, (_, outcome) = self.outcomes("225372")
        assert "spills cost -6, copies 18 and AGPRs -20" in reasons(outcome)
        expected = expected_lines(text, outcome.function.name)
        assert nameless(lines_of(outcome.function)) == nameless(expected)

    @staticmethod
    def beside_agprs(count):
        """The MFMA has nothing live in the region that spills, so its rewrite saves nothing."""
        first, last = holding(260)
        widths = [32] * (count // 32) + [1] * (count % 32)
        for index, width in enumerate(widths):
            first += f", implicit-def %acc{index}:{'agpr_32' if width == 1 else 'areg_1024_align2'}"
            last += f", implicit %acc{index}"
        matrix = [
            *undefined(1, "in"),
            *undefined(4, "sum"),
            "%out:vreg_128_align2 = V_MFMA_F32_4X4X1F32_vgprcd_e64 %in, %in, %sum, 0, 0, 0, implicit $mode, implicit $exec",
            "%copy:vreg_128_align2 = COPY %out",
            *reading("copy"),
        ]
        return kernel(matrix, [first, last])

    def test_agprs_already_in_use_pay_for_a_rewrite_up_to_a_cliff(self):
        at_edge, beyond = (run("225372", self.beside_agprs(n), REWRITING) for n in (224, 225))
        assert "spills cost 0, copies 18 and AGPRs -896" in reasons(at_edge)
        assert "spills cost 0, copies 18 and AGPRs 0" in reasons(beyond)
        assert (at_edge.trace.has_rewritten, beyond.trace.has_rewritten) == (True, False)
        assert not run(None, self.beside_agprs(224), REWRITING).trace.has_rewritten
