import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernels.compile import OpenCl

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.jobs.shrink import Shrinker
from gcnfuzz.fuzz.reduce import Budget, passes
from gcnfuzz.fuzz.reduce.passes.ir import renamed
from gcnfuzz.fuzz.reduce.reducer import Reducer
from gcnfuzz.fuzz.reduce.shrinking import ready_for_edits
from gcnfuzz.generators import (
    CaseSource,
    Feature,
    Options,
    RandomChoices,
    generate_function,
    joined,
)
from gcnfuzz.model import Config, Failed, Function, InputError, Module, read_module
from gcnfuzz.model.mir import parse_instruction
from gcnfuzz.model.target import find_cpu
from gcnfuzz.properties import realism_of
from support import CORPUS, DATA, function_text, gcnfuzz, module_of, need_tool

GFX942 = Config("gfx942")
RUN = "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=machine-scheduler -o - %s\n"
ALL_PASSES = (*passes.PREPARING, *passes.CUTTING, *passes.POLISHING, *passes.TIDYING)
LLVM_22 = Path("/usr/lib/llvm-22")


def shrinker(on_progress=print):
    return Shrinker(Setup(), Overrides(), 1, False, on_progress)


def size_of(file):
    return sum(function.size for function in read_module(file.read_text()).functions)


def signatures(file, *options):
    findings = gcnfuzz("check", file, "--json", *options).json["findings"]
    return {finding["signature"] for finding in findings if finding["kind"] != "note"}


def run_lit(test, llc):
    """LLVM's own lit and FileCheck, with `llc` standing for the given program."""
    need_tool("FileCheck-22")
    tools = test.parent / "bin"
    tools.mkdir(exist_ok=True)
    (tools / "llc").unlink(missing_ok=True)
    (tools / "llc").symlink_to(need_tool(llc))
    (test.parent / "lit.cfg").write_text(
        "import lit.formats\nconfig.name = 'gcnfuzz'\nconfig.suffixes = ['.mir']\n"
        "config.test_format = lit.formats.ShTest()\n"
        f"config.environment['PATH'] = '{tools}:{LLVM_22 / 'bin'}'\n"
    )
    lit = LLVM_22 / "bin/lit"
    done = subprocess.run([sys.executable, lit, "-v", test], capture_output=True, text=True)
    return re.search(r"^([A-Z]+): gcnfuzz ::", done.stdout, re.MULTILINE)[1], done.stdout


@pytest.fixture(scope="module")
def big_failure(embedded, tmp_path_factory):
    """A generated function of some size on which LLVM makes invalid MIR."""
    source = CaseSource(11, [GFX942])
    for start in range(0, 3000, 100):
        batch = source.cases(range(start, start + 100))
        for function in embedded.failing_with(batch, GFX942, lambda f: "dead flag" in f.message):
            if function.size > 60:
                file = tmp_path_factory.mktemp("big") / "big.mir"
                file.write_text(RUN + str(batch.with_functions([function])))
                return file
    pytest.fail("no such failure")


def test_the_result_is_small_fails_alike_and_does_not_depend_on_jobs(big_failure, tmp_path):
    original = big_failure.read_bytes()
    for jobs in "13":
        run = gcnfuzz("shrink", big_failure, "-o", tmp_path / f"{jobs}.mir", "--jobs", jobs)
        assert run.returncode == 0, run.stderr
    result = tmp_path / "1.mir"
    assert result.read_text() == (tmp_path / "3.mir").read_text()
    assert big_failure.read_bytes() == original
    assert size_of(result) <= 12
    assert signatures(result) == signatures(big_failure)


def test_a_function_too_large_to_trace_shrinks_to_one_with_a_stage(tmp_path):
    text = (CORPUS / "dead-lane-def-sunk.mir").read_text()
    padding = "    SCHED_BARRIER 0\n" * 1001
    (tmp_path / "big.mir").write_text(text.replace("    S_ENDPGM", padding + "    S_ENDPGM"))
    run = gcnfuzz("shrink", tmp_path / "big.mir", "-o", tmp_path / "out.mir", "--json")
    assert run.json["findings"][0]["stage"]
    assert size_of(tmp_path / "out.mir") <= 8


def test_wrong_code_gives_a_lit_test_that_fails_until_the_bug_is_fixed(tmp_path):
    test = tmp_path / "test.mir"
    options = ["--llvm", need_tool("llc-19"), "--flags", "-misched-cluster=false"]
    assert (
        gcnfuzz("shrink", CORPUS / "iglp-load-over-store.mir", "-o", test, *options).returncode == 0
    )
    text = test.read_text()
    assert "misched-cluster" not in text and "REQUIRES" not in text
    assert ":: (store" in text and ":: (load" in text
    assert len(re.findall(r"^# CHECK: ", text, re.MULTILINE)) == 2
    status, log = run_lit(test, "llc-19")
    assert status == "FAIL" and "CHECK: expected string not found" in log
    assert run_lit(test, "llc-22")[0] == "PASS"


def test_an_ignored_barrier_gives_a_lit_test_that_fails(tmp_path):
    test, llc = tmp_path / "test.mir", need_tool("llc-22")
    run = gcnfuzz("shrink", CORPUS / "barrier-mask-ignored.mir", "-o", test, "--llvm", llc)
    assert (run.returncode, run_lit(test, "llc-22")[0]) == (0, "FAIL")


def test_invalid_output_gives_a_lit_test_that_fails(tmp_path):
    test = tmp_path / "test.mir"
    run = gcnfuzz("shrink", CORPUS / "dbg-value-starts-region.mir", "-o", test, "--llvm", need_tool("llc-19"))  # fmt: skip
    assert run.returncode == 0
    assert (run_lit(test, "llc-19")[0], run_lit(test, "llc-22")[0]) == ("FAIL", "PASS")


def test_an_assertion_requires_asserts_and_keeps_its_neighbour(tmp_path):
    test = tmp_path / "test.mir"
    run = gcnfuzz("shrink", CORPUS / "iglp1-state-across-functions.mir", "-o", test, "--json")
    assert (run.returncode, run.json["findings"][0]["path"]) == (0, str(test))
    assert len(read_module(test.read_text()).functions) == 2
    assert run_lit(test, "llc-22")[0] == "UNSUPPORTED"


def test_pressure_survives_in_few_wide_registers(tmp_path):
    test = tmp_path / "test.mir"
    assert gcnfuzz("shrink", CORPUS / "debug-value-changes-code.mir", "-o", test).returncode == 0
    assert signatures(test) == signatures(CORPUS / "debug-value-changes-code.mir")
    assert size_of(test) <= 16
    assert "vreg_1024" in test.read_text()


def test_a_real_kernel_loses_its_ir_its_tables_and_its_debug_info(llc22, tmp_path):
    module = OpenCl("gemm", "gfx942", debug=True).module(llc22)
    (function,) = module.functions
    plant = read_module((CORPUS / "dead-lane-def-sunk.mir").read_text()).functions[0]
    lines = [re.sub(r"%(\d)", r"%9000\1", i.text).replace("vreg_64", "vreg_64_align2") for i in plant.instructions()]  # fmt: skip
    lines = ["SCHED_BARRIER 0", "S_NOP 0, implicit-def %90000:vreg_64_align2", "SCHED_BARRIER 0", *lines[1:-1], "SCHED_BARRIER 0, implicit %90004".replace("SCHED_BARRIER", "S_SETPRIO")]  # fmt: skip
    last = function.blocks[-1]
    blocks = [*function.blocks[:-1], last.with_instructions([*last.instructions[:-1], *map(parse_instruction, lines), last.instructions[-1]])]  # fmt: skip
    file, test = tmp_path / "kernel.mir", tmp_path / "test.mir"
    file.write_text(
        RUN + str(Module(module.ir, [Function(function.name, function.header, blocks)]))
    )
    assert len(file.read_text().splitlines()) > 1000
    assert gcnfuzz("shrink", file, "-o", test, "--llvm", llc22.path).returncode == 0
    assert len(test.read_text().splitlines()) <= 20
    assert run_lit(test, "llc-22")[0] == "FAIL"


def test_a_script_gets_only_valid_input(tmp_path):
    script, file, test = tmp_path / "keep.sh", tmp_path / "in.mir", tmp_path / "out.mir"
    script.write_text(
        f"#!/bin/sh\n{need_tool('llc-22')} -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=liveintervals "
        f'-verify-machineinstrs -o /dev/null "$1" || touch {tmp_path}/invalid\ngrep -q V_MFMA "$1"\n'
    )
    script.chmod(0o755)
    options = Options(frozenset({Feature.MATRICES, Feature.LOOPS, Feature.LDS}), nodes=30)
    file.write_text(RUN + str(generate_function(RandomChoices(1), find_cpu("gfx942"), options)))
    assert gcnfuzz("shrink", file, "-o", test, "--test", script).returncode == 0
    assert "V_MFMA" in test.read_text() and test.read_text().startswith(RUN)
    assert size_of(test) <= 4
    assert not (tmp_path / "invalid").exists()


def test_what_cannot_be_shrunk_gets_a_clear_message(tmp_path):
    file, test, flaky = tmp_path / "in.mir", tmp_path / "out.mir", tmp_path / "flaky.sh"
    file.write_text(RUN + function_text("S_ENDPGM 0"))
    flaky.write_text(f"#!/bin/sh\nrm {tmp_path}/turn 2>/dev/null || ! touch {tmp_path}/turn\n")
    flaky.chmod(0o755)
    for arguments, message in [
        (["-o", test], "does not fail on embedded"),
        (["-o", test, "--test", flaky], "only sometimes"),
        (["-o", test, "--test", "false"], "never exits with 0"),
        (["-o", test, "--test", "./nothing"], "no such executable"),
        (["-o", tmp_path / ".." / tmp_path.name / "in.mir"], "the output is the input"),
    ]:
        run = gcnfuzz("shrink", file, *arguments)
        assert (run.returncode, message in run.stderr, test.exists()) == (2, True, False), (
            run.stderr
        )


def test_ctrl_c_leaves_the_best_result_so_far(big_failure, tmp_path):
    test = tmp_path / "out.mir"
    # However late the signal comes, the search has not ended.
    script = """if True:
        import time
        from gcnfuzz.fuzz.cli import main
        from gcnfuzz.fuzz.reduce.reducer import Reducer

        run = Reducer.run
        Reducer.run = lambda self: (run(self), time.sleep(600))
        main()
    """
    command = [sys.executable, "-c", script, "shrink", big_failure, "-o", test]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while process.poll() is None and not (
            test.exists() and size_of(test) < size_of(big_failure)
        ):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert "The best so far" in process.stderr.read()
    assert [file.name for file in tmp_path.iterdir()] == ["out.mir"]
    assert signatures(test) == signatures(big_failure)


def generated_case(seed, features, wild):
    options = Options(frozenset(features), nodes=14, wild=wild)
    module = generate_function(RandomChoices(seed), find_cpu("gfx942"), options)
    return ready_for_edits(Case(module, GFX942), wild)


class Keeps:
    """An oracle that needs no failure: some instructions must stay. It sees all that is proposed."""

    width = 1

    def __init__(self, llvm, opcodes):
        self.llvm, self.opcodes = llvm, opcodes

    def first_interesting(self, candidates):
        for index, case in enumerate(candidates):
            if self.confirms(case) and not isinstance(
                self.llvm.read_back(case.module, GFX942)[0], Failed
            ):
                return index
        return None

    def confirms(self, case):
        return self.opcodes <= {i.opcode for i in case.function.instructions()}


@settings(max_examples=6)
@given(
    st.integers(0, 10**6),
    st.sets(st.sampled_from(list(Feature)), min_size=8),
    st.booleans(),
    st.data(),
)
def test_shrinking_ends_and_keeps_the_goal_validity_and_realism(
    embedded, seed, features, wild, data
):
    case = generated_case(seed, features, wild)
    opcodes = sorted({i.opcode for i in case.function.instructions()})
    goal, steps = (
        Keeps(embedded, data.draw(st.sets(st.sampled_from(opcodes), min_size=1, max_size=2))),
        [case],
    )
    Reducer(case, goal, Budget(), steps.append).run()
    for earlier, later in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        assert later.is_simpler_than(earlier) and not earlier.is_simpler_than(later)
        assert goal.confirms(later)
        assert later.realism.undefined_reads <= earlier.realism.undefined_reads
        assert wild or later.realism.dead_instructions <= earlier.realism.dead_instructions
    assert steps[-1].outline[1] <= 12


def test_nearly_all_that_passes_propose_is_valid(embedded):
    """An invalid candidate is never kept, but it costs a process."""
    modules, choices = [], RandomChoices(0)
    for seed in range(12):
        case = generated_case(seed, set(Feature) - {Feature.INSTRUCTION_GROUPS}, wild=False)
        for shrink in ALL_PASSES:
            edits = shrink(case)
            start = choices.below(len(edits.items) + 1)
            chosen = edits.items[start : start + choices.between(1, 6)]
            if chosen and (candidate := edits.apply(chosen)):
                assert (
                    realism_of(candidate.function).undefined_reads <= case.realism.undefined_reads
                ), shrink
                # Only the code is the candidate's: other passes edit what surrounds it.
                code = Function("f", case.function.header, candidate.function.blocks)
                modules.append(
                    renamed(Module(case.module.ir, [code]), f"{shrink.__name__}{len(modules)}")
                )
    functions = joined(modules).functions
    outcomes = embedded.read_back(joined(modules), GFX942)
    invalid = [
        f.name
        for f, outcome in zip(functions, outcomes, strict=True)
        if isinstance(outcome, Failed)
    ]
    assert len(functions) > 150
    assert len(invalid) <= len(functions) // 25, invalid


def test_a_budget_ends_the_search_with_the_best_case_so_far(embedded):
    case, sizes = generated_case(0, Feature, wild=False), []
    for budget in (Budget(deadline=0), Budget(work=0), Budget(work=1000), Budget()):
        reducer = Reducer(case, Keeps(embedded, {"S_ENDPGM"}), budget, lambda _: None)
        reducer.run()
        sizes.append(reducer.best.size)
    assert case.size == sizes[0] == sizes[1] > sizes[2] > sizes[3]


def test_a_functions_name_never_becomes_a_run_line(tmp_path):
    class Stop(Exception):
        pass

    def stop(_):
        raise Stop

    with pytest.raises(Stop):
        shrinker(stop).shrink(str(DATA / "gate/name-with-a-run-line.mir"), tmp_path / "out.mir")
    assert (tmp_path / "out.mir").read_text().count("RUN:") == 1


ODD_BODIES = {
    "a loop that is entered at its test": """
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
          S_BRANCH %bb.3
        bb.1:
          %0:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec
        bb.2:
          S_NOP 0, implicit %0
        bb.3:
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.4:
          S_ENDPGM 0, implicit %0""",
    "a debug value with no def": """
        DBG_VALUE %7:vgpr_32, $noreg
        %0:vgpr_32 = COPY $vgpr0
        S_ENDPGM 0, implicit %0""",
    "a branch to no successor, which a script may want": """
        bb.0:
          successors: %bb.1
          S_CBRANCH_SCC1 %bb.2, implicit undef $scc
        bb.1:
          S_NOP 0
        bb.2:
          S_ENDPGM 0""",
}


@pytest.mark.parametrize("name", ODD_BODIES)
def test_no_pass_trips_over_what_the_generator_never_writes(name):
    case = ready_for_edits(Case(module_of(ODD_BODIES[name]), GFX942), False)
    proposals = [
        edits.apply([item])
        for shrink in ALL_PASSES
        for edits in [shrink(case)]
        for item in edits.items
    ]
    assert any([proposal.is_simpler_than(case) for proposal in proposals if proposal])  # noqa: C419


@pytest.mark.parametrize(("pattern", "size"), [("killed %", 2), ("implicit %1:vgpr_32", 4)])
def test_the_result_passes_a_script_that_depends_on_spelling(tmp_path, pattern, size):
    script, file, test = tmp_path / "keep.sh", tmp_path / "in.mir", tmp_path / "out.mir"
    script.write_text(f'#!/bin/sh\ngrep -q "{pattern}" "$1"\n')
    script.chmod(0o755)
    defs = "%0:vgpr_32 = IMPLICIT_DEF\n%1:vgpr_32 = IMPLICIT_DEF\nS_NOP 1\n"
    file.write_text(
        RUN + function_text(defs + "S_ENDPGM 0, implicit killed %0, implicit %1:vgpr_32")
    )
    shrinker().shrink(str(file), test, str(script))
    assert (pattern in test.read_text(), size_of(test)) == (True, size)


def test_a_script_is_refused_for_ir(tmp_path):
    (file := tmp_path / "in.ll").write_text("define void @f() { ret void }\n")
    with pytest.raises(InputError, match="needs MIR"):
        shrinker().shrink(str(file), tmp_path / "o", "true")
