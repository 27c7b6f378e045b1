"""The strategies give valid and varied examples, and shrink them to a few instructions."""

import subprocess
import sys
from collections import defaultdict

import networkx as nx
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis.errors import InvalidArgument

from gcnfuzz.generators import CPUS, Feature
from gcnfuzz.generators.strategies import dags, functions, regions
from gcnfuzz.model import Config, Failed, Module, read_module
from gcnfuzz.model.mir import renumber
from gcnfuzz.properties import realism_of, region_pressures

SEARCH = settings(max_examples=500, phases=[Phase.generate, Phase.shrink])


def sample(strategy, count):
    """No health check is suppressed but the one that looks at the clock."""
    examples = []

    @settings(max_examples=count)
    @given(strategy)
    def collect(example):
        examples.append(example)

    collect()
    return examples


def rejections(llvm, examples):
    batches = defaultdict(str)
    for number, example in enumerate(examples):
        text = str(example.module).replace("@f(", f"@f{number}(")
        batches[example.config] += text.replace("name: f\n", f"name: f{number}\n") + "\0"
    for config, texts in batches.items():
        modules = [read_module(text) for text in texts.split("\0")[:-1]]
        batch = Module("".join(m.ir for m in modules), [m.functions[0] for m in modules])
        yield from (o.log for o in llvm.read_back(batch, config) if isinstance(o, Failed))


def mentions(text):
    return lambda example: text in str(example.function)


def test_functions_are_valid_and_varied(embedded):
    examples = sample(functions(), 200)
    assert list(rejections(embedded, examples)) == []
    assert len({example.config.cpu for example in examples}) > len(CPUS) // 2
    # Hypothesis follows each new example with up to six near copies.
    assert len({str(example.function) for example in examples}) > 50
    assert max(example.function.size for example in examples) > 50
    for mark in ("S_CBRANCH", "_LOAD_", "DS_", ".sub", "DBG_VALUE"):
        assert any(map(mentions(mark), examples)), mark


def test_a_region_is_one_region(embedded):
    examples = sample(regions(), 60)
    assert list(rejections(embedded, examples)) == []
    for example in examples:
        assert renumber(example.function) is example.function
        assert len([region for region in region_pressures(example.function) if region.span]) == 1


def test_options_are_obeyed():
    flags = ("-amdgpu-use-amdgpu-trackers",)
    strategy = functions(
        cpu="gfx1100", flags=flags, features=(), always=[Feature.LDS], wild=False, min_size=15
    )
    examples = sample(strategy, 25)
    assert {example.config for example in examples} == {Config("gfx1100", flags)}
    assert {realism_of(example.function) for example in examples} == {(0, 0)}
    assert min(example.function.size for example in examples) >= 15
    assert any(map(mentions("DS_"), examples))
    assert not any(map(mentions("S_CBRANCH"), examples))


def test_dags_have_the_asked_sizes():
    graphs = sample(dags(min_size=3, max_size=6), 40)
    assert set(map(len, graphs)) == {3, 4, 5, 6}
    assert all(map(nx.is_directed_acyclic_graph, graphs))


@pytest.mark.parametrize(
    ("make", "arguments"),
    [
        (functions, {"cpu": "gfx9999"}),
        (functions, {"cpu": ()}),
        (functions, {"min_size": 0}),
        (regions, {"always": [Feature.LOOPS]}),
        (dags, {"min_size": 5, "max_size": 4}),
    ],
)
def test_bad_arguments_are_refused_at_once(make, arguments):
    with pytest.raises(InvalidArgument):
        make(**arguments)


def test_a_long_path_shrinks_to_the_path_alone():
    graph = find(dags(), lambda graph: nx.dag_longest_path_length(graph) >= 3, settings=SEARCH)
    assert (len(graph), list(graph.edges)) == (4, [(0, 1), (1, 2), (2, 3)])


@pytest.mark.parametrize(("make", "opcode"), [(functions, "V_MFMA"), (regions, "DS_WRITE")])
def test_an_opcode_shrinks_to_a_handful_of_instructions(make, opcode):
    example = find(make(), mentions(opcode), settings=SEARCH)
    assert example.function.size <= 7, example


def test_a_failure_is_reported_as_mir_that_can_be_read():
    @settings(phases=[Phase.generate])
    @given(functions(cpu="gfx942"))
    def fails(example):
        raise ValueError(example)

    with pytest.raises(ValueError) as caught:
        fails()
    (example,) = caught.value.args
    report = [line.strip() for line in "\n".join(caught.value.__notes__).splitlines()]
    assert {"# gfx942", *map(str.strip, str(example.module).splitlines())} <= set(report)
    assert repr(example._replace(module=read_module(repr(example)))) == repr(example)


def test_the_package_does_not_load_hypothesis():
    script = "import sys, gcnfuzz.generators.mutators; sys.exit('hypothesis' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_flags_leave_out_the_cpus_that_lack_their_features():
    flags = ["-mattr=+wavefrontsize64"]
    example = find(functions(cpu=["gfx1250", "gfx1100"], flags=flags), bool, settings=SEARCH)
    assert example.config.cpu == "gfx1100"
    with pytest.raises(InvalidArgument, match="has these features"):
        regions(cpu="gfx1250", flags=flags)
