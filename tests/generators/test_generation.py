import re
import subprocess
import sys
from collections import Counter

import pytest

from gcnfuzz.fuzz.cases.search import case_source
from gcnfuzz.fuzz.llvm import Dialect
from gcnfuzz.generators import (
    CPUS,
    SHAPES,
    CaseSource,
    Choices,
    Feature,
    Options,
    RandomChoices,
    campaign_configs,
    generate_function,
    samples,
)
from gcnfuzz.model import Config, Failed, Module
from gcnfuzz.model.mir import renumber
from gcnfuzz.model.target import find_cpu
from gcnfuzz.properties import realism_of, region_pressures


def module_with(features, count, cpu="gfx942", **options):
    modules = [
        generate_function(
            RandomChoices(seed), find_cpu(cpu), Options(frozenset(features), **options), f"f{seed}"
        )
        for seed in range(count)
    ]
    return Module("".join(m.ir for m in modules), [m.functions[0] for m in modules])


def rejections(llvm, module, config):
    return [o.log for o in llvm.read_back(module, config) if isinstance(o, Failed)]


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_are_dags_of_the_asked_size(shape):
    dags = [shape(RandomChoices(size), size) for size in range(1, 60)]
    assert [len(dag) for dag in dags] == list(range(1, 60))
    assert all(
        0 <= source < n for dag in dags for n, node in enumerate(dag) for source in node.inputs
    )
    assert sum(len(node.inputs) for node in dags[-1]) > 30


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("build", ["embedded", "llc22", "llc19"])
def test_cases_are_valid_input(request, build, cpu):
    llvm = request.getfixturevalue(build)
    if not llvm.accepts(Config(cpu)):
        assert build == "llc19" and cpu in ("gfx950", "gfx1250")
        return
    source = case_source(CPUS.index(cpu), cpu, (), llvm)
    assert rejections(llvm, source.cases(range(100)), Config(cpu)) == []
    assert len(source.refused[cpu]) < len(samples(find_cpu(cpu))) / 5


def test_the_embedded_llvm_reads_the_whole_vocabulary(embedded):
    dialect = Dialect(embedded)
    for cpu in CPUS:
        lines = samples(find_cpu(cpu))
        assert len(lines) > 500
        assert dialect.refused(Config(cpu), lines) == set()


def test_what_an_llvm_does_not_read_is_found_out(llc19):
    lines = {
        "V_NOT_B32_e32": "%0:vgpr_32 = V_NOT_B32_e32 1, implicit $exec",
        "V_NEWER": "%1:vgpr_32 = V_NEWER 1, implicit $exec",
        "V_MOV_B32_e32": "%2:sgpr_32 = V_MOV_B32_e32 1, implicit $exec",
        "S_MOV_B32": "%3:sgpr_32 = S_MOV_B32 1",
    }
    assert Dialect(llc19).refused(Config("gfx908"), lines) == {"V_NEWER", "V_MOV_B32_e32"}


def test_opcodes_are_drawn_widely():
    module = module_with(Feature, 100)
    assert len({i.opcode for f in module.functions for i in f.instructions()}) > 400


@pytest.mark.parametrize("wild", [False, True])
def test_cases_with_every_feature_are_valid(embedded, wild):
    module = module_with(Feature, 100, nodes=60, wild=wild)
    assert rejections(embedded, module, Config("gfx942")) == []


def test_cases_are_numbered_as_llvm_numbers_them():
    for function in module_with(Feature, 50).functions:
        assert renumber(function) is function


def test_realistic_cases_have_no_dead_code(embedded):
    def dead_defs(wild):
        outcomes = embedded.read_back(module_with(Feature, 100, wild=wild), Config("gfx942"))
        instructions = [i for outcome in outcomes for i in outcome.function.instructions()]
        return [i for i in instructions for o in i.operands if o.is_virtual and "dead" in o.flags]

    assert dead_defs(wild=False) == []
    assert dead_defs(wild=True) != []


def test_a_case_has_dead_code_or_undef_reads_only_if_its_options_allow_them():
    source = CaseSource(3, [config for cpu in CPUS for config in campaign_configs(cpu)])
    cases = [
        case for start in range(0, 1000, 100) for case in source.drawn(range(start, start + 50))
    ]
    counts = Counter(
        (case.options.wild, any(realism_of(case.module.functions[0]))) for case in cases
    )
    assert counts[False, True] == 0
    assert counts[False, False] > 300
    assert counts[True, True] > 50


@pytest.mark.parametrize(
    ("features", "marks"),
    [
        ([Feature.LOOPS], ["S_CMP_LG_U32"]),
        ([Feature.BRANCHES, Feature.LOOPS, Feature.DIVERGENCE], ["S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"]),
        ([Feature.SUBREGISTERS], ["undef %", ".sub3"]),
        ([Feature.LDS, Feature.GLOBAL_MEMORY], ["DS_WRITE", "GLOBAL_LOAD", "FLAT_STORE"]),
        ([Feature.DIVERGENCE, Feature.CALLS, Feature.STACK], ["SAVEEXEC", "SI_CALL", "%stack.0"]),
        ([Feature.GLOBAL_MEMORY, Feature.IR_POINTERS, Feature.BUNDLES], ["noalias %a", "%ir.b", "BUNDLE"]),
        ([Feature.IGLP_OPT, Feature.INSTRUCTION_GROUPS], ["IGLP_OPT 1", "SCHED_GROUP_BARRIER"]),
        ([Feature.MATRICES], ["_vgprcd_e64", "areg_128"]),
        ([Feature.BARRIER_MASKS, Feature.DEBUG_VALUES], ["SCHED_BARRIER 2", "DBG_VALUE"]),
    ],
)  # fmt: skip
def test_features_appear_only_when_enabled(features, marks):
    enabled, disabled = str(module_with(features, 40)), str(module_with([], 40))
    assert all(mark in enabled and mark not in disabled for mark in marks)


def test_pressure_is_aimed_at_both_sides_of_the_steps():
    cpu = find_cpu("gfx942")
    sides = Counter()
    for function in module_with([Feature.VGPR_PRESSURE, Feature.LDS], 200).functions:
        peak = max(region.peak.vgprs + region.peak.either for region in region_pressures(function))
        gap = min((peak - most for most, _ in cpu.vgpr_steps), key=abs)
        sides["under" if -4 < gap <= 0 else "over" if 0 < gap <= 4 else "far"] += 1
    assert sides["under"] > 50
    assert sides["over"] > 50


def test_a_case_depends_only_on_its_seed_and_number():
    script = (
        "from gcnfuzz.generators import *\n"
        "print(CaseSource(5, campaign_configs('gfx942')).cases(range(100, 160)))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": hashing}, text=True)
        for hashing in "12"
    }  # fmt: skip
    (text,) = outputs
    source = CaseSource(5, campaign_configs("gfx942"))
    assert str(source.case(137).functions[0]) in text
    assert str(CaseSource(6, source.configs).case(137).functions[0]) not in text


def test_no_store_writes_what_a_load_calls_invariant():
    text = str(module_with([Feature.GLOBAL_MEMORY, Feature.IR_POINTERS, Feature.SUBREGISTERS], 60))
    loaded, stored = (
        {int(offset or 0) for offset in re.findall(rf"{access} %ir\.\w(?: \+ (\d+))?", text)}
        for access in (r"invariant load \(s\d+\) from", "into")
    )
    assert min(loaded) >= max(stored) + 16


def test_a_source_that_always_says_yes_still_ends():
    class Greatest(Choices):
        def below(self, limit):
            return limit - 1

    options = Options(frozenset(Feature), nodes=20, wild=True)
    assert generate_function(Greatest(), find_cpu("gfx942"), options).functions[0].size < 1000
