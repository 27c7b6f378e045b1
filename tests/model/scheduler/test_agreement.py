"""The model against the embedded LLVM."""

import re

import pytest
from kernels.compile import OpenCl

from gcnfuzz.fuzz.cases.files import Overrides, Source
from gcnfuzz.fuzz.divergence import difference, first_parting
from gcnfuzz.generators import CaseSource
from gcnfuzz.model import Config, Failed, Module, Scheduled, read_function, read_module
from gcnfuzz.model.scheduler import Model, NotModelled
from gcnfuzz.model.trace import Stage
from support import CORPUS, module_of, need_shared

REWRITE = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
POINTER = "ptr addrspace(1)"
TOP_DOWN = Config("gfx942", ("-misched-prera-direction=topdown", "-misched-cluster=false"))


def agreeing(embedded, module, config):
    """The model's outcomes, each checked against LLVM's down to every pick."""
    outcomes = []
    for function, theirs in zip(
        module.functions, embedded.schedule(module, config, True), strict=True
    ):
        try:
            ours = Model().predict(module, function, config, trace=True)
        except NotModelled as error:
            assert str(error) == "the IGroupLP solver"
            continue
        assert difference(ours, theirs) is None, function.name
        if isinstance(theirs, Scheduled):
            assert first_parting(ours.trace, theirs.trace) is None, function.name
        outcomes.append(ours)
    return outcomes


def file_outcomes(embedded, path):
    cases = Source.read(str(path)).cases([embedded], Overrides())
    return [
        o for case in cases if not case.ir for o in agreeing(embedded, case.module, case.config)
    ]


def generated(embedded, config, count):
    module = CaseSource(12, [config]).cases(range(count))
    return agreeing(embedded, module, config)


@pytest.mark.parametrize(
    "config",
    [
        Config("gfx908"),
        Config("gfx1100"),
        Config("gfx1100", ("-mattr=+wavefrontsize64",)),
        Config("gfx1250"),
        Config("gfx950", ("-amdgpu-use-amdgpu-trackers",)),
        Config("gfx90a", ("-amdgpu-sched-strategy=max-ilp",)),
        Config("gfx1250", ("-amdgpu-sched-strategy=max-memory-clause",)),
        Config("gfx1250", ("-amdgpu-sched-strategy=coexec",)),
        Config("gfx942", ("-amdgpu-sched-strategy=coexec",)),
        TOP_DOWN,
        Config("gfx942", ("-misched-prera-direction=bottomup", "-stress-regalloc=24")),
        Config("gfx942", ("-verify-misched", "-misched-limit=3")),
        Config(
            "gfx908", ("-amdgpu-schedule-relaxed-occupancy", "-amdgpu-vgpr-threshold-percent=70")
        ),
    ],
    ids=str,
)
def test_generated_cases_match_pick_for_pick(embedded, config):
    assert len(generated(embedded, config, 20)) >= 15


def test_every_stage_of_the_default_strategy_matches_when_it_keeps_and_when_it_reverts(embedded):
    outcomes = generated(embedded, Config("gfx942"), 100)
    outcomes += generated(embedded, Config("gfx90a", (REWRITE,)), 50)
    attempts = {(a.stage, a.is_reverted) for outcome in outcomes for a in outcome.trace.attempts}
    stages = (Stage.INITIAL, Stage.UNCLUSTERED, Stage.CLUSTERED, Stage.REMATERIALIZE)
    assert attempts >= {(stage, reverts) for stage in stages for reverts in (False, True)}
    assert any(outcome.trace.has_rewritten for outcome in outcomes)
    remats = [o.trace.rematerialization for o in outcomes if o.trace.rematerialization]
    assert {remat.is_rolled_back for remat in remats} == {False, True}


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("barrier-mask-ignored", None),
        ("debug-value-changes-code", None),
        ("mfma-partial-redef-loses-result", None),
        ("remat-kept-target-missed", None),
        ("remat-under-narrower-exec", None),
        ("dead-lane-def-sunk", "invalid-mir"),
        ("mfma-agpr-into-vgpr-operand", "invalid-mir"),
        ("mfma-physreg-src2", "crash"),
        ("mfma-undef-src2", "crash"),
    ],
)
def test_the_model_has_llvms_bugs(embedded, name, failure):
    outcomes = file_outcomes(embedded, CORPUS / f"{name}.mir")
    assert {o.kind if isinstance(o, Failed) else None for o in outcomes} == {failure}


@pytest.mark.parametrize(
    "name",
    [
        "machine-scheduler-sink-trivial-remats",
        "macro-fusion-cluster-vcc-uses",
        "sched-barrier-pre-RA",
    ],
)
def test_llvms_own_tests_match(embedded, name):
    assert len(file_outcomes(embedded, need_shared() / "llvm-tests" / f"{name}.mir")) >= 9


@pytest.mark.parametrize("kernel", [OpenCl("gemm", "gfx90a"), OpenCl("calls", "gfx1100")], ids=str)
def test_compiled_kernels_match(embedded, kernel):
    assert agreeing(embedded, kernel.module(embedded), kernel.config)


def test_a_register_with_a_dead_def_and_an_unrelated_one_is_split(embedded):
    body = """
        %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
        %0:vgpr_32 = V_MOV_B32_e32 2, implicit $exec
        S_ENDPGM 0, implicit %0
    """
    (outcome,) = agreeing(embedded, module_of(body), Config("gfx942"))
    assert len(outcome.function.classes) == 2


def load_passes_store(embedded, code, types=""):
    """The IR computes the load's pointer %q, and the store is to %other."""
    body = """
        %0:vreg_64 = COPY $vgpr2_vgpr3
        %1:vreg_64 = COPY $vgpr0_vgpr1
        GLOBAL_STORE_DWORD %0, %0.sub0, 0, 0, implicit $exec :: (store (s32) into %ir.other, addrspace 1)
        %2:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32) from %ir.q, addrspace 1)
        %3:vgpr_32 = V_NOT_B32_e32 %2, implicit $exec
        S_ENDPGM 0, implicit %3
    """
    ir = f"{types}define amdgpu_kernel void @f({POINTER} %other, i1 %c) {{\n{code}\nret void\n}}\n"
    (outcome,) = agreeing(embedded, Module(ir, module_of(body).functions), Config("gfx908"))
    opcodes = [instruction.opcode for instruction in outcome.function.instructions()]
    return opcodes.index("GLOBAL_LOAD_DWORD") < opcodes.index("GLOBAL_STORE_DWORD")


@pytest.mark.parametrize(("count", "passes"), [(3, True), (500, True), (520, False), (1500, False)])
def test_a_chain_of_selects_is_followed_as_far_as_llvm_follows_it(embedded, count, passes):
    code = [f"%p0 = getelementptr i32, {POINTER} %other, i32 1"]
    code += [f"%p{n + 1} = select i1 %c, {POINTER} %p{n}, {POINTER} %p0" for n in range(count)]
    assert load_passes_store(embedded, "\n".join(code).replace(f"%p{count} =", "%q =")) == passes


def test_a_type_that_doubles_at_each_level_is_laid_out_once(embedded):
    types = "%t0 = type { i32 }\n"
    types += "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(40))
    assert load_passes_store(embedded, f"%q = getelementptr %t40, {POINTER} %other, i64 1", types)


def test_the_output_reads_back_as_the_same_function(embedded):
    outcomes = generated(embedded, Config("gfx950", (REWRITE,)), 15)
    scheduled = [outcome for outcome in outcomes if isinstance(outcome, Scheduled)]
    assert scheduled
    for outcome in scheduled:
        assert difference(Scheduled(read_function(str(outcome.function))), outcome) is None


@pytest.mark.parametrize("row", ["- {{ id: {}, class: {} }}", "- id: {}\n    class: {}"])
def test_the_rewrite_changes_classes_in_a_table_of_either_style(embedded, row):
    text = (CORPUS / "mfma-undef-src2.mir").read_text().replace("undef %5:vreg_128_align2", "0")
    classes = dict(re.findall(r"%(\d+)(?:\.\w+)?:(\w+)", text))
    table = "".join(f"  {row.format(*pair)}\n" for pair in classes.items())
    module = read_module(text.replace("body:", f"registers:\n{table}body:"))
    config = Config("gfx942", (REWRITE,))
    (outcome,) = agreeing(embedded, module, config)
    assert "areg" in outcome.function.header
    (again,) = embedded.read_back(Module(module.ir, [outcome.function]), config)
    assert isinstance(again, Scheduled), again.log


@pytest.mark.parametrize("field", ["ldsSize: '20000'", "maxMemoryClusterDWords: 0x10"])
def test_a_number_in_the_header_is_read_as_llvm_reads_it(embedded, field):
    module = module_of("S_NOP 0\nS_NOP 1\nS_ENDPGM 0", header=f"machineFunctionInfo:\n  {field}\n")
    assert isinstance(agreeing(embedded, module, Config("gfx942"))[0], Scheduled)


def test_a_reserved_register_keeps_its_kill_flag_when_its_def_moves(embedded):
    body = """
        %0:vreg_64_align2 = COPY $vgpr2_vgpr3
        $m0 = S_MOV_B32 1
        %1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)
        %2:vgpr_32 = V_NOT_B32_e32 %1, implicit $exec
        %3:vgpr_32 = V_ADD_U32_e32 killed $m0, %2, implicit $exec
        S_ENDPGM 0, implicit %3
    """
    (outcome,) = agreeing(embedded, module_of(body), Config("gfx942"))
    assert "killed $m0" in str(outcome.function)
