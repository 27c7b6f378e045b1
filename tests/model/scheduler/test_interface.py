"""What the model refuses, what it explains, and how a difference from LLVM is named."""

from dataclasses import replace

import pytest

from gcnfuzz.fuzz.divergence import difference
from gcnfuzz.model import Config, Failed, Module, Scheduled, read_function
from gcnfuzz.model.scheduler import Model, NotModelled
from gcnfuzz.model.trace import Stage
from gcnfuzz.properties.comparing.differences import find_difference
from support import function_text, module_of

GFX942 = Config("gfx942")
LOADS = """
    %0:vreg_64_align2 = COPY $vgpr2_vgpr3
    %1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    %2:vgpr_32 = V_NOT_B32_e32 %1, implicit $exec
    %3:vgpr_32 = GLOBAL_LOAD_DWORD %0, 4, 0, implicit $exec :: (load (s32), addrspace 1)
    %4:vgpr_32 = V_NOT_B32_e32 %3, implicit $exec
    S_ENDPGM 0, implicit %2, implicit %4
"""


@pytest.mark.parametrize(
    ("first_line", "config", "what"),
    [
        ("IGLP_OPT 0", GFX942, "IGroupLP"),
        ("SCHED_GROUP_BARRIER 2, 1, 0", GFX942, "IGroupLP"),
        ("V_NEXT_YEARS_B32", GFX942, "V_NEXT_YEARS_B32"),
        ("", Config("gfx942", ("-misched=gcn-iterative-ilp",)), "iterative-ilp"),
        ("", Config("gfx942", ("-misched-cutoff=3",)), "-misched-cutoff"),
        ("", Config("gfx1100", ("-mattr=+cumode",)), "cumode"),
        ("", Config("gfx9999"), "CPU"),
    ],
)
def test_what_the_model_does_not_know_is_refused(first_line, config, what):
    with pytest.raises(NotModelled, match=what):
        Model().schedule(module_of(f"    {first_line}{LOADS}"), config)


def test_dynamic_vgprs_are_refused():
    ir = 'define amdgpu_cs void @f() "amdgpu-dynamic-vgpr-block-size"="16" { ret void }\n'
    with pytest.raises(NotModelled, match="dynamic VGPRs"):
        Model().schedule(Module(ir, module_of(LOADS).functions), Config("gfx1201"))


def test_a_header_field_that_is_no_number_is_refused():
    with pytest.raises(NotModelled, match="ldsSize: much"):
        Model().schedule(module_of(LOADS, header="machineFunctionInfo:\n  ldsSize: much\n"), GFX942)


def test_the_trace_gives_a_reason_for_every_pick_attempt_and_skipped_stage():
    (outcome,) = Model().schedule(module_of(LOADS), GFX942, trace=True)
    (attempt,) = outcome.trace.attempts
    assert sorted(pick.node for pick in attempt.picks) == list(range(5))
    assert all(pick.reason for pick in attempt.picks)
    assert attempt.reason == "the pressure is within the critical limits"
    assert (attempt.pressure_before.vgprs, attempt.pressure_after.vgprs) == (4, 4)
    skipped = [d.stage for d in outcome.trace.decisions if d.reason.startswith("skipped")]
    assert skipped == [Stage.UNCLUSTERED, Stage.CLUSTERED, Stage.REMATERIALIZE]


def test_a_difference_names_the_first_pick_that_differs(embedded):
    module = module_of(LOADS)
    (theirs,) = embedded.schedule(module, GFX942, trace=True)
    (same,) = Model().schedule(module, GFX942, trace=True)
    assert difference(same, theirs) is None
    reordered = replace(GFX942, flags=("-enable-misched=false",))
    (unscheduled,) = Model().schedule(module, reordered, trace=True)
    message = difference(unscheduled, theirs)
    assert "but LLVM schedules region 0 in OccInitialSchedule" in message

    top_down = replace(GFX942, flags=("-misched-prera-direction=topdown",))
    (other,) = Model().schedule(module, top_down, trace=True)
    message, stage = find_difference(replace(unscheduled, trace=other.trace), theirs)
    assert stage == Stage.INITIAL
    assert message.startswith(
        "in OccInitialSchedule, region 0, pick 2, the model puts SU 1 at the top"
    )


def outcome_of(body, occupancy=8):
    header = f"machineFunctionInfo:\n  occupancy: {occupancy}\n"
    return Scheduled(read_function(function_text(body, header=header)))


@pytest.mark.parametrize(
    ("old", "new"),
    [("%0, 4,", "%0, 8,"), ("e32 %3", "e32 %1"), ("%4:vgpr_32", "%4:av_32"), ("%2:", "dead %2:")],
)
def test_only_register_names_may_differ(old, new):
    assert difference(outcome_of(LOADS.replace("%3", "%9")), outcome_of(LOADS)) is None
    found = difference(outcome_of(LOADS.replace(old, new)), outcome_of(LOADS))
    assert found.startswith("in bb.0")


def test_occupancy_and_failures_are_compared():
    assert (
        difference(outcome_of(LOADS, 7), outcome_of(LOADS))
        == "the model records 7 waves, but LLVM 8"
    )
    assert "records 1 wave, but" in difference(outcome_of(LOADS, 1), outcome_of(LOADS))
    crash = Failed("crash", "null", "")
    assert difference(crash, crash) is None
    assert (
        difference(outcome_of(LOADS), crash)
        == "the model gives valid code, but LLVM ends with crash (null)"
    )
