"""Each property other than equivalence: once where it holds, and once where it fails."""

import copy
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.fuzz.jobs import verify
from gcnfuzz.generators import CaseSource
from gcnfuzz.model import Config, Failed, Function, Scheduled, read_module
from gcnfuzz.model.scheduler import Model, NotModelled
from gcnfuzz.model.target import find_cpu
from gcnfuzz.model.trace import Goal, Stage
from gcnfuzz.properties import (
    DEEP,
    QUICK,
    SEARCHES,
    Finding,
    LeftOut,
    Run,
    Schedule,
    check_schedule,
    region_pressures,
)
from gcnfuzz.properties.invariants.best_order import MOST_INSTRUCTIONS, best_order
from gcnfuzz.properties.invariants.boundaries import barrier_masks, region_boundaries
from gcnfuzz.properties.invariants.figures import final_attempts
from gcnfuzz.properties.invariants.metamorphic import debug_invariance, determinism
from gcnfuzz.properties.invariants.rollback import rollback
from gcnfuzz.properties.invariants.targets import pressure_targets
from support import CORPUS, module_of

GFX942 = Config("gfx942")
LOAD = "%2:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)"
ADD = "%3:vgpr_32 = V_ADD_CO_U32_e32 %0, %0, implicit-def dead $vcc, implicit $exec"
SEVENTY_VGPRS = """
    S_NOP 0, implicit-def %0:vreg_1024_align2, implicit-def %1:vreg_1024_align2
    S_NOP 0, implicit-def %2:vreg_192_align2
    SCHED_BARRIER 0
    S_NOP 0, implicit %0, implicit %1, implicit %2
    S_ENDPGM 0"""


def property_of(check):
    (found,) = (p for p in (*QUICK, *DEEP, *SEARCHES) if p.check is check)
    return found


def broken_rules(check, schedule):
    verdicts = check_schedule(schedule, [property_of(check)])
    return [verdict.rule for verdict in verdicts if isinstance(verdict, Finding)]


def swapped(first, second, config=GFX942):
    frame = "%0:vgpr_32 = COPY $vgpr0\n{}\n{}\nS_ENDPGM 0"
    before, after = module_of(frame.format(first, second)), module_of(frame.format(second, first))
    return Schedule(before, before.functions[0], after.functions[0], config)


def with_occupancy(function, waves):
    header = re.sub(r"occupancy: +\d+", f"occupancy: {waves}", function.header)
    return Function(function.name, header, function.blocks)


@pytest.fixture(scope="module")
def traced(embedded):
    """Real schedules of generated functions, with their traces."""
    module = CaseSource(7, [GFX942]).cases(range(100))
    outcomes = embedded.schedule(module, GFX942, trace=True)
    return [
        Schedule(module, function, outcome.function, GFX942, outcome.trace, find_cpu("gfx942"))
        for function, outcome in zip(module.functions, outcomes, strict=True)
        if isinstance(outcome, Scheduled)
    ]


def test_every_property_states_itself():
    assert all(len(p.check.__doc__.split()) > 10 for p in (*QUICK, *DEEP, *SEARCHES))


@pytest.mark.parametrize("boundary", ["SCHED_BARRIER 0", "S_SETPRIO 1", "$exec = S_MOV_B64 -1"])
def test_nothing_crosses_a_boundary(boundary):
    assert broken_rules(region_boundaries, swapped(ADD, boundary)) == ["boundary crossed"]
    assert broken_rules(region_boundaries, swapped(boundary, LOAD)) == ["boundary crossed"]
    assert broken_rules(region_boundaries, swapped(ADD, "S_NOP 0")) == []


def test_boundaries_stay_and_a_rematerializable_def_may_pass_them():
    assert broken_rules(region_boundaries, swapped("SCHED_BARRIER 0", "S_SETPRIO 1")) == [
        "boundaries changed"
    ]
    move = "%2:vgpr_32 = V_MOV_B32_e32 1, implicit $exec"
    assert broken_rules(region_boundaries, swapped(move, "SCHED_BARRIER 0")) == []


@pytest.mark.parametrize(
    ("instruction", "mask", "may_cross"),
    [(ADD, 1, True), (ADD, 2, True), (ADD, 4, False), (ADD, 0x7F0 - 1024, False), (LOAD, 128, True),
     (LOAD, 256, True), (LOAD, 512, False), (LOAD, 127, False), ("%2:vgpr_32 = COPY %0", 4, True)],
)  # fmt: skip
def test_barrier_masks(instruction, mask, may_cross):
    barrier = f"SCHED_BARRIER {mask}"
    for pair in ((instruction, barrier), (barrier, instruction)):
        assert (broken_rules(barrier_masks, swapped(*pair)) == []) == may_cross
    assert (
        broken_rules(
            barrier_masks, swapped(instruction, barrier, Config("gfx942", ("-misched=converge",)))
        )
        == []
    )


def test_reverts_and_rollbacks_of_real_llvm_hold(traced):
    assert sum(any(a.is_reverted for a in s.trace.attempts) for s in traced) > 10
    assert (
        sum(
            bool(s.trace.rematerialization and s.trace.rematerialization.is_rolled_back)
            for s in traced
        )
        > 5
    )
    assert [rule for schedule in traced for rule in broken_rules(rollback, schedule)] == []


def test_a_revert_that_keeps_the_new_order_is_caught(traced):
    caught = 0
    for schedule in traced:
        trace = copy.deepcopy(schedule.trace)
        kept = [a for a in trace.attempts if not a.is_reverted and a.before != a.after]
        if kept and not trace.rematerialization:
            kept[-1].is_reverted = True
            (finding,) = check_schedule(replace(schedule, trace=trace), [property_of(rollback)])
            assert (finding.rule, finding.stage) == ("order not restored", kept[-1].stage)
            caught += 1
    assert caught > 20


def test_an_incomplete_rollback_is_caught(traced):
    schedule = next(s for s in traced if (r := s.trace.rematerialization) and r.is_rolled_back)
    register = schedule.trace.rematerialization.registers[0]
    block, at = next(
        (block, at)
        for block, lines in enumerate(schedule.trace.final)
        for at, line in enumerate(lines)
        if line.startswith(f"{register} = ")
    )

    def after(change):
        trace = copy.deepcopy(schedule.trace)
        change(trace)
        return broken_rules(rollback, replace(schedule, trace=trace))

    def debug_value_before_def(trace):
        first = trace.initial[block].index(trace.final[block][at])
        trace.initial[block].insert(first + 1, f"DBG_VALUE {register}, $noreg")
        trace.final[block].insert(at, f"DBG_VALUE {register}, $noreg")

    assert "code not restored" in after(
        lambda trace: trace.final[-1].append(trace.final[block].pop(at) + "0")
    )
    assert after(lambda trace: trace.final[block].append("DBG_VALUE $noreg")) == [
        "debug values not restored"
    ]
    assert after(debug_value_before_def) == ["debug values not restored"]
    raised = with_occupancy(schedule.after, schedule.after.occupancy + 1)
    assert broken_rules(rollback, replace(schedule, after=raised)) == ["occupancy not restored"]


def test_a_release_build_says_what_it_leaves_out(llc22):
    (judgement,) = Judge(llc22, DEEP).judge(Case(module_of("S_NOP 0\nS_ENDPGM 0"), GFX942))
    assert [(type(v), v.property) for v in judgement.verdicts] == [(LeftOut, "rollback"), (LeftOut, "pressure_targets")]  # fmt: skip


def test_our_pressure_is_llvms_own_figure(traced):
    """LLVM's is higher where it counts registers that died at the end of the block before."""
    pairs = [
        (attempt.pressure_after, region.peak)
        for schedule in traced
        for attempt, region in final_attempts(schedule, schedule.trace)
    ]
    ours = [(peak.sgprs, peak.vgprs + peak.either, peak.agprs) for _, peak in pairs]
    assert len(pairs) > 300
    assert all(
        a <= b
        for counts, (said, _) in zip(ours, pairs, strict=True)
        for a, b in zip(counts, said, strict=True)
    )
    assert sum(counts == said for counts, (said, _) in zip(ours, pairs, strict=True)) > 0.9 * len(
        pairs
    )


def test_pressure_counts_live_subregister_lanes():
    (function,) = module_of("""
        S_NOP 0, implicit-def %0:vreg_128, implicit-def %1:sgpr_64
        S_NOP 0, implicit %0.sub0_sub1_sub2, implicit-def %2:agpr_32
        undef %3.sub1:vreg_1024 = COPY %0.sub3
        S_ENDPGM 0, implicit %3, implicit %1
    """).functions
    region = region_pressures(function)[0]
    assert region.points == [(0, 0, 0, 0), (2, 4, 0, 0), (2, 1, 1, 0), (2, 1, 0, 0)]
    assert (region.peak, region.floor) == ((2, 4, 1, 0), (2, 1, 0, 0))


def test_a_recorded_occupancy_that_is_too_high_is_caught(traced):
    limited = [
        s for s in traced
        if not s.trace.rematerialization and 4 <= s.after.occupancy < 8
        and any(len(r.span) > 1 and r.best_occupancy(s.cpu) == s.after.occupancy for r in s.pressure)
    ]  # fmt: skip
    assert len(limited) > 5
    for schedule in limited:
        assert broken_rules(pressure_targets, schedule) == []
        raised = replace(
            schedule, after=with_occupancy(schedule.after, schedule.after.occupancy + 1)
        )
        assert broken_rules(pressure_targets, raised) == ["occupancy out of reach"]
        ilp = Config("gfx942", ("-amdgpu-sched-strategy=max-ilp",))
        assert broken_rules(pressure_targets, replace(raised, config=ilp)) == []


def test_a_figure_below_the_true_pressure_is_caught(traced):
    schedule = next(
        s for s in traced if not s.trace.rematerialization and s.pressure[0].peak.vgprs > 2
    )
    trace = copy.deepcopy(schedule.trace)
    for attempt in trace.attempts:
        attempt.pressure_after = attempt.pressure_after._replace(vgprs=0)
    assert broken_rules(pressure_targets, replace(schedule, trace=trace)) == [
        "pressure underestimated"
    ]


@pytest.mark.parametrize(
    ("cpu", "waves", "goal"),
    [
        ("gfx942", "1,8", Goal(8, 80, 64)),
        ("gfx942", "8,8", Goal(8, 74, 64)),
        ("gfx908", "1,10", Goal(4, 102, 64)),
        ("gfx1030", "1,16", Goal(13, 106, 64)),
    ],
)
def test_a_remat_limit_one_register_too_high_is_caught(embedded, cpu, waves, goal):
    module = read_module(
        f"""--- |
  define void @f() "amdgpu-waves-per-eu"="{waves}" "amdgpu-flat-work-group-size"="1,64" {{ ret void }}
...
{module_of(SEVENTY_VGPRS).functions[0]}"""
    )
    (outcome,) = embedded.schedule(module, Config(cpu), trace=True)
    assert outcome.trace.remat_goal == goal

    def broken_with(**limits):
        trace = replace(outcome.trace, remat_goal=goal._replace(**limits))
        functions = module.functions[0], outcome.function
        schedule = Schedule(module, *functions, Config(cpu), trace, find_cpu(cpu))
        return broken_rules(pressure_targets, schedule)

    assert broken_with() == broken_with(vgprs=goal.vgprs - 1) == []
    assert broken_with(vgprs=goal.vgprs + 1) == ["limits miss their occupancy"]
    if cpu == "gfx942":
        assert broken_with(sgprs=81) == ["limits miss their occupancy"]


@pytest.mark.parametrize(
    ("cpu", "feature"), [("gfx1102", "+1536-physical-vgprs"), ("gfx908", "+gfx90a-insts")]
)
def test_another_register_file_is_not_judged_by_the_cpus_steps(embedded, cpu, feature):
    module = read_module((CORPUS / "remat-kept-target-missed.mir").read_text())
    config = Config(cpu, (f"-mattr={feature}",))
    (judgement,) = Judge(embedded, (property_of(pressure_targets),)).judge(Case(module, config))
    assert [type(verdict) for verdict in judgement.verdicts] == [LeftOut]


def test_the_model_states_llvms_remat_limits(traced):
    aiming = [schedule for schedule in traced if schedule.trace.remat_goal]
    compared = 0
    for schedule in aiming[:25]:
        with suppress(NotModelled):
            predicted = Model().predict(schedule.module, schedule.before, GFX942, trace=True)
            assert predicted.trace.remat_goal == schedule.trace.remat_goal
            compared += 1
    assert compared > 15


def test_runs_that_differ_are_caught():
    schedule = swapped(ADD, LOAD)
    renamed = module_of(
        f"%0:vgpr_32 = COPY $vgpr0\n{LOAD}\nDBG_VALUE %0\n{ADD}\nS_ENDPGM 0".replace("%3", "%9")
    )
    for other, expected in (
        (Scheduled(renamed.functions[0]), []),
        (Scheduled(schedule.before), ["two runs differ", "debug values change the code"]),
        (Failed("crash", "boom", ""), ["two runs differ", "debug values change the outcome"]),
    ):
        both = replace(schedule, run={Run.REPEATED: other, Run.WITHOUT_DEBUG: other}.get)
        assert broken_rules(determinism, both) + broken_rules(debug_invariance, both) == expected


def loads_then_uses(count, at_once):
    """Each load is 4 VGPRs. They are read one by one, or all by one instruction."""
    loads = [f"%{n}:vreg_128_align2 = DS_READ_B128_gfx9 %0, {16 * n}, 0, implicit $exec :: (load (s128), addrspace 3)" for n in range(1, count + 1)]  # fmt: skip
    uses = [f"KILL %{n}" for n in range(1, count + 1)]
    body = ["%0:vgpr_32 = COPY $vgpr0", *loads, *([f"KILL {', '.join(u[5:] for u in uses)}"] if at_once else uses)]  # fmt: skip
    module = module_of(
        "\n".join([*body, "S_ENDPGM 0"]), header="machineFunctionInfo: { occupancy: 8 }\n"
    )
    return Schedule(
        module, module.functions[0], module.functions[0], GFX942, None, find_cpu("gfx942")
    )


def test_z3_finds_a_better_order_or_shows_that_there_is_none():
    schedule = loads_then_uses(17, at_once=False)
    (note,) = best_order(schedule)
    assert (note.kind, note.rule) == ("note", "missed occupancy")
    assert verify(schedule.module, schedule.before, note.witness, GFX942) == []
    assert max(region.peak.vgprs for region in region_pressures(note.witness)) <= 64
    assert list(best_order(loads_then_uses(17, at_once=True))) == []
    assert list(best_order(loads_then_uses(15, at_once=False))) == []
    (left_out,) = best_order(loads_then_uses(MOST_INSTRUCTIONS // 2, at_once=False))
    assert isinstance(left_out, LeftOut)


@pytest.mark.parametrize(
    ("file", "flags", "stage"),
    [
        ("barrier-mask-ignored", "-amdgpu-sched-strategy=max-memory-clause", Stage.MEMORY_CLAUSE),
        ("dead-flag-before-a-use", "", Stage.INITIAL),
        ("mfma-partial-redef-loses-result", "-amdgpu-disable-rewrite-mfma-form-sched-stage=false", Stage.REWRITE),
        ("mfma-agpr-into-vgpr-operand", "-amdgpu-disable-rewrite-mfma-form-sched-stage=false", Stage.REWRITE),
        ("remat-kept-target-missed", "", Stage.REMATERIALIZE),
    ],
)  # fmt: skip
def test_a_finding_names_the_stage_that_caused_it(embedded, file, flags, stage):
    module = read_module((CORPUS / f"{file}.mir").read_text())
    (judgement,) = Judge(embedded, QUICK + DEEP).judge(
        Case(module, Config("gfx942", tuple(flags.split())))
    )
    assert [finding.stage for finding in judgement.findings] == [stage]


@pytest.mark.parametrize(
    ("flags", "header", "body"),
    [
        pytest.param(
            ("-amdgpu-schedule-relaxed-occupancy",),
            "machineFunctionInfo: { memoryBound: true }\n",
            """S_NOP 0, implicit-def %0:vreg_1024_align2, implicit-def %1:vreg_1024_align2, implicit-def %2:vgpr_32
            S_NOP 0
            S_ENDPGM 0""",
            id="a relaxed target",
        ),
        pytest.param(
            (),
            "",
            """S_NOP 0, implicit-def %0:vgpr_32
            %1:vgpr_32 = V_ADD_U32_e32 $m0, %0, implicit $exec
            %2:vgpr_32 = V_NOT_B32_e32 killed $m0, implicit $exec
            %3:vgpr_32 = V_SUB_U32_e32 0, %2, implicit $exec
            S_ENDPGM 0, implicit %1, implicit %3""",
            id="a stale kill flag on a reserved register",
        ),
        pytest.param(
            (),
            "",
            """bb.0:
            S_NOP 0, implicit-def %0:sgpr_64
            %1:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
            %2:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %0, 0, 0
            DBG_VALUE %1, $noreg
            bb.1:
            S_NOP 0, implicit-def %3:vreg_1024_align2, implicit-def %4:vreg_1024_align2, implicit-def %5:vgpr_32
            S_NOP 0
            S_ENDPGM 0, implicit %1""",
            id="a debug value that rose with another instruction before a rollback",
        ),
    ],
)
def test_what_llvm_does_on_purpose_raises_no_alarm(embedded, flags, header, body):
    module = module_of(body, header=header)
    (judgement,) = Judge(embedded, QUICK + DEEP).judge(Case(module, Config("gfx90a", flags)))
    assert judgement.outcome.trace
    assert judgement.verdicts == []
