import subprocess
import sys
from collections import Counter

import networkx as nx
import pytest

from gcnfuzz.generators import (
    CPUS,
    SHAPES,
    CaseSource,
    Feature,
    Options,
    RandomChoices,
    campaign_configs,
    generate_function,
)
from gcnfuzz.model import Config, Failed, Module
from gcnfuzz.model.mir import renumber
from gcnfuzz.model.target import find_cpu
from gcnfuzz.properties import region_pressures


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
    graphs = [shape(RandomChoices(size), size) for size in range(1, 60)]
    assert [len(graph) for graph in graphs] == list(range(1, 60))
    assert all(source < target for graph in graphs for source, target in graph.edges)
    assert all(map(nx.is_directed_acyclic_graph, graphs))
    assert graphs[-1].number_of_edges() > 30


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("build", ["embedded", "llc22", "llc19"])
def test_cases_are_valid_input(request, build, cpu):
    llvm = request.getfixturevalue(build)
    configs = [
        config for config in campaign_configs(cpu) if len(config.flags) == 0 or config.rewrites_mfma
    ]
    if not llvm.accepts(Config(cpu)):
        assert build == "llc19" and cpu in ("gfx950", "gfx1250")
        return
    module = CaseSource(CPUS.index(cpu), configs).cases(range(100))
    assert rejections(llvm, module, Config(cpu)) == []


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


@pytest.mark.parametrize(
    ("features", "marks"),
    [
        ([Feature.LOOPS], ["S_CMP_LG_U32"]),
        ([Feature.BRANCHES, Feature.LOOPS, Feature.DIVERGENCE], ["S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"]),
        ([Feature.SUBREGISTERS], ["undef %", ".sub3"]),
        ([Feature.LDS, Feature.GLOBAL_MEMORY], ["DS_WRITE", "GLOBAL_LOAD", "FLAT_STORE"]),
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
