"""The planted faults fit today's model, and a campaign's checks catch them."""

import pytest
from planted.faults import FAULTS
from planted.planting import Fault
from planted.search import Trial, rules_for

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.search import Group
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.model import Config
from support import module_of

ARGUMENTS = """
    %0:vreg_64_align2 = COPY $vgpr2_vgpr3
    %1:vgpr_32 = COPY $vgpr0
"""
LOAD = """
    %2:vgpr_32 = GLOBAL_LOAD_DWORD %0, 4, 0, implicit $exec :: (load (s32), addrspace 1)
    %3:vgpr_32 = V_NOT_B32_e32 %2, implicit $exec
    S_ENDPGM 0, implicit %3
"""
WIDE_STORE = "GLOBAL_STORE_DWORDX2 %0, %0, 0, 0, implicit $exec :: (store (s64), addrspace 1)"
SLOW_PART = """
    undef %4.sub0:vreg_64_align2 = V_MOV_B32_e32 1, implicit $exec
    %4.sub1:vreg_64_align2 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    %5:vreg_64_align2 = COPY %4
    S_NOP 0, implicit %5, implicit %1"""
BUILT_ADDRESS = """
    undef %4.sub0:vreg_64_align2 = V_NOT_B32_e32 %1, implicit $exec
    %4.sub1:vreg_64_align2 = V_MOV_B32_e32 1, implicit $exec
    %5:vgpr_32 = GLOBAL_LOAD_DWORD %4, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    S_NOP 0, implicit %5"""
PRIORITY = """
    S_SETPRIO 1
    %4:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (dereferenceable invariant load (s32), addrspace 1)
    S_NOP 0, implicit %4"""
WIDE_DEF = """
    S_NOP 0, implicit-def %4:vreg_512_align2
    S_NOP 0, implicit %4"""
SEVEN_WAVES = """
    %4:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    SCHED_BARRIER 0
    S_NOP 0, implicit-def %5:vreg_1024_align2, implicit-def %6:vreg_1024_align2
    S_NOP 0, implicit %5, implicit %6
    SCHED_BARRIER 0"""
# A region of one instruction counts only once a def has moved into it, and then costs three waves.
LONE_PEAK = f"""{SEVEN_WAVES}
    S_NOP 0, implicit %4, implicit-def %7:vreg_1024_align2, implicit-def %8:vreg_1024_align2, implicit-def %9:vreg_1024_align2
    SCHED_BARRIER 0"""


@pytest.fixture(scope="module")
def rules():
    return rules_for(Setup("model"))


def trial(rules, code, faults):
    case = Case(module_of(f"{ARGUMENTS}    {code}{LOAD}"), Config("gfx942"))
    return Trial(rules, Group(case, {"f": 1}), True, faults)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_changes_its_function_only_while_it_is_planted(fault):
    original = fault.function.__code__
    assert fault.function.__module__.startswith("gcnfuzz.model.scheduler")
    with fault.planted():
        assert fault.function.__code__ is not original
    assert fault.function.__code__ is original


def test_a_fault_that_no_longer_fits_is_an_error():
    stale = Fault("stale", FAULTS["store-passes-load"].function, {"no such text": ""})
    with pytest.raises(LookupError, match="occurs 0 times"), stale.planted():
        pass


@pytest.mark.parametrize(
    ("name", "code", "catcher"),
    [
        ("alias-ignores-width", WIDE_STORE, "same_meaning"),
        ("setprio-is-no-boundary", PRIORITY, "region_boundaries"),
        ("barrier-mask-holds-one-way", "SCHED_BARRIER 2", "barrier_masks"),
        ("stale-undef-flag", SLOW_PART, "truthful_flags"),
        ("data-edge-needs-all-subregister-lanes", BUILT_ADDRESS, "valid_output"),
        ("pressure-counts-one-word-of-a-def", WIDE_DEF, "pressure_targets"),
        ("remat-target-one-register-over", SEVEN_WAVES, "pressure_targets"),
        ("rollback-keeps-lowered-occupancy", LONE_PEAK, "rollback"),
    ],
    ids=lambda value: value if value in FAULTS else "",
)
def test_a_fault_is_caught_on_code_that_shows_it(rules, name, code, catcher):
    shown = trial(rules, code, list(FAULTS.values()))
    assert (shown.result.checked, shown.result.sightings) == (1, [])
    assert shown.detection(FAULTS[name]).finding.property == catcher


def test_another_valid_schedule_is_no_detection(rules):
    fault = FAULTS["alias-ignores-base"]
    harmless = Fault("harmless", fault.function, {"size is not None and": "False and"})
    shown = trial(rules, WIDE_STORE.replace("%0, 0, 0", "%0, 8, 0"), [harmless])
    assert shown.detection(harmless) is None
    assert shown.changed["harmless"] == 1


def test_an_exception_in_the_model_is_no_detection(rules):
    function = FAULTS["store-passes-load"].function
    raising = Fault("raising", function, {'"store" in op.traits': "1 / 0"})
    assert trial(rules, WIDE_STORE, [raising]).detection(raising) is None
