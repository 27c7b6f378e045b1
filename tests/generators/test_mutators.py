"""Mutants of real, hand-written and generated MIR are valid, tell the truth and reach far."""

import re
from collections import Counter

import pytest
from kernels.compile import OpenCl, Triton

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.files.repairs import repair_instructions
from gcnfuzz.fuzz.cases.files.run_lines import read_run_lines
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.generators import CaseSource, RandomChoices
from gcnfuzz.generators.mutators import MUTATIONS, apply_mutations, mutate
from gcnfuzz.model import Config, Failed, Module, Scheduled, read_function, read_module
from gcnfuzz.model.mir import renumber
from gcnfuzz.model.trace import Stage
from gcnfuzz.properties import MEANING, Schedule, check_schedule, realism_of, region_pressures
from support import function_text, module_of, need_shared

CDNA = Config("gfx942")
CPU = CDNA.target({})
BY_NAME = {mutation.__name__: mutation for mutation in MUTATIONS}
CHAIN = "\n".join([
    "%0:vgpr_32 = COPY $vgpr0",
    *(f"%{n + 1}:vgpr_32 = V_ADD_U32_e32 %{n}, %0, implicit $exec" for n in range(8)),
    "S_ENDPGM 0, implicit %8",
])  # fmt: skip


def mutated(module, config, seed, donors=()):
    functions = [
        mutate(RandomChoices(f"{seed} {f.name}"), f, config.target(module.attributes(f)), donors)
        for f in module.functions
    ]
    return Module(module.ir, functions)


def variants(body, names, count=40, donors=(), header=""):
    """Each has a name of its own, so that LLVM takes them together."""
    mutations = [BY_NAME[name] for name in names]
    originals = (module_of(body, f"f{seed}", header).functions[0] for seed in range(count))
    return Module(
        None,
        [apply_mutations(mutations, RandomChoices(f.name), f, CPU, donors) for f in originals],
    )


def assert_valid(llvm, module, config):
    assert [o.log for o in llvm.read_back(module, config) if isinstance(o, Failed)] == []
    assert all(renumber(function) is function for function in module.functions)


@pytest.mark.parametrize("cpu", ["gfx908", "gfx942", "gfx1100", "gfx1250"])
def test_three_generations_of_generated_functions_stay_valid_and_realistic(embedded, cpu):
    config = Config(cpu)
    module = parents = CaseSource(1, [config]).cases(range(20))
    for generation in range(3):
        module = mutated(module, config, generation, parents.functions)
    assert_valid(embedded, module, config)
    for parent, mutant in zip(parents.functions, module.functions, strict=True):
        assert mutant.name == parent.name
        assert mutant.size > parent.size
        assert all(map(int.__le__, realism_of(mutant), realism_of(parent)))


@pytest.mark.parametrize(("cpu", "debug"), [("gfx942", False), ("gfx1100", True)])
def test_mutants_of_kernels_are_valid_and_raise_no_false_alarm(embedded, cpu, debug):
    config = Config(cpu)
    kernels = [OpenCl(name, cpu, debug) for name in ("calls", "atomics", "half_precision")]
    modules = [kernel.module(embedded) for kernel in (*kernels, Triton("softmax", cpu, debug))]
    donors = [function for module in modules for function in module.functions]
    for module in modules:
        for generation in range(3):
            module = mutated(module, config, generation, donors)
        assert_valid(embedded, module, config)
        judgements = Judge(embedded, MEANING).judge(Case(module, config, is_canonical=True))
        assert [verdict for judgement in judgements for verdict in judgement.verdicts] == []


def test_mutants_of_llvms_tests_are_valid(embedded):
    for path in sorted((need_shared() / "llvm-tests").glob("*.mir")):
        text = path.read_text()
        module = repair_instructions(read_module(text), [])
        module = module.with_functions(module.functions[:4])
        config = Config(read_run_lines(text).configs[0].cpu)
        assert_valid(embedded, mutated(mutated(module, config, 0), config, 1), config)


def test_mutants_of_a_kernel_reach_the_stages_that_it_does_not(embedded):
    def events(module):
        (outcome,) = embedded.schedule(module, CDNA, trace=True)
        assert isinstance(outcome, Scheduled)
        return {attempt.stage for attempt in outcome.trace.attempts}

    module = OpenCl("stencil", CDNA.cpu).module(embedded)
    assert events(module) == {Stage.INITIAL}
    reached = set().union(*(events(mutated(module, CDNA, seed)) for seed in range(12)))
    assert reached == {Stage.INITIAL, Stage.UNCLUSTERED, Stage.CLUSTERED, Stage.REMATERIALIZE}


def test_a_mutant_depends_only_on_the_choices_and_leaves_its_parent_alone():
    def texts(module, seed):
        return [str(f) for f in mutated(module, CDNA, seed, module.functions).functions]

    module = CaseSource(2, [CDNA]).cases(range(10))
    original, first = str(module), texts(module, 0)
    assert set(texts(module, 1)).isdisjoint(first)
    assert texts(module, 0) == texts(read_module(original), 0) == first
    assert str(module) == original


def test_pressure_ends_on_both_sides_of_a_step_in_each_bank():
    seen = Counter()
    for function in variants(CHAIN, ["add_pressure"], 150).functions:
        peaks = [region.peak for region in region_pressures(function)]
        sgprs, vgprs, agprs, either = map(max, zip(*peaks, strict=True))
        if sgprs or agprs:
            seen["sgprs" if sgprs else "agprs"] += 1
        elif vgprs + either > CPU.arch_vgprs:
            seen["spills"] += 1
        else:
            gap = min((vgprs + either - most for most, _ in CPU.vgpr_steps), key=abs)
            seen["under" if -4 < gap <= 0 else "over" if 0 < gap <= 4 else "far"] += 1
    assert min(seen[kind] for kind in ("sgprs", "agprs", "spills")) >= 5, seen
    assert min(seen["under"], seen["over"]) > seen["far"], seen


def test_a_splice_leaves_the_donors_promises_and_references_behind(embedded):
    donor = """
        %0:sgpr_64 = COPY $sgpr4_sgpr5
        %1:sgpr_64 = S_LOAD_DWORDX2_IMM %0, 0, 0 :: (dereferenceable invariant load (s64) from %ir.p, addrspace 4)
        %2:vgpr_32 = V_MOV_B32_e32 %stack.0, implicit $exec
        %3:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @lds
        %4:vgpr_32 = nuw V_ADD_U32_e32 %3, %2, implicit $exec, debug-location !7
        %5:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %1, %4, 0, 0, implicit $exec :: ("amdgpu-noclobber" load (s32) from %ir.q + 4, !tbaa !1, !alias.scope !2, addrspace 1)
        GLOBAL_ATOMIC_ADD_SADDR %4, %5, %1, 0, 0, implicit $exec :: (load store syncscope("agent") monotonic (s32) on %ir.r, addrspace 1)
    """
    module = variants(CHAIN, ["splice"], 60, [read_function(function_text(donor))])
    assert_valid(embedded, module, CDNA)
    assert not re.search(r"[!@]|%stack|nuw", str(module))
    assert {m for f in module.functions for i in f.instructions() for m in i.memory} == {
        "(load (s64), align 1, addrspace 1)",
        "(load (s32), align 1, addrspace 1)",
        '(load store syncscope("agent") monotonic (s32), align 1, addrspace 1)',
    }


def test_nothing_comes_between_a_condition_and_its_reader_that_would_lose_it(embedded):
    body = """
        %0:sreg_32 = COPY $sgpr6
        %1:sreg_32 = S_ADD_I32 %0, 1, implicit-def dead $scc
        S_CMP_EQ_U32 %1, 0, implicit-def $scc
        %2:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
        S_ENDPGM 0, implicit %2
    """
    module = variants(body, ["splice", "split_region", "split_region"])
    assert_valid(embedded, module, CDNA)
    assert any(len(function.blocks) > 2 for function in module.functions)
    for function in module.functions:
        text = str(function)
        for between in re.findall(r"(?s)S_CMP_EQ_U32 [^\n]*(.*?)S_CSELECT_B32", text):
            assert not re.search(r"bb\.|\$scc", between), text


def test_a_dead_def_stays_unread(embedded):
    """LLVM gives each of the two values a register of its own only because the first is dead."""
    body = """
        %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
        %1:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
        %0:vgpr_32 = V_NOT_B32_e32 killed %1, implicit $exec
        S_ENDPGM 0, implicit %0
    """
    assert_valid(embedded, variants(body, ["splice", "add_pressure"]), CDNA)


def test_debug_values_favour_region_edges():
    places = Counter()
    for function in variants(CHAIN, ["add_debug_values"]).functions:
        above = 0
        for instruction in function.instructions():
            above += not instruction.is_debug
            places[above in (0, 9)] += instruction.is_debug
    assert places[True] > 2 * places[False] > 0


def test_reordering_keeps_the_meaning():
    module = CaseSource(3, [CDNA]).cases(range(30))
    changed = 0
    for function in module.functions:
        # With a table, the registers keep their numbers.
        rows = "".join(
            f"  - {{ id: {r[1:]}, class: {c.name} }}\n" for r, c in function.classes.items()
        )
        before = read_function(str(function).replace("body:", f"registers:\n{rows}body:"))
        after = apply_mutations([BY_NAME["reorder"]] * 4, RandomChoices(before.name), before, CPU)
        if after.size == before.size:
            changed += 1
            assert check_schedule(Schedule(module, before, after, CDNA), MEANING) == []
    assert changed > 10


@pytest.mark.parametrize(
    "text", ["name: f\n", "name: f\nbody: |\n  bb.0:\n", function_text("S_ENDPGM 0")]
)
def test_functions_without_code_are_no_trouble(text):
    function = read_function(text)
    assert {mutate(RandomChoices(seed), function, CPU, [function]).name for seed in range(30)} == {
        "f"
    }
