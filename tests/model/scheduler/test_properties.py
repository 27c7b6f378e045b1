"""Hypothesis runs every property on the model, and the picker's own on plain DAGs."""

from dataclasses import replace

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gcnfuzz.generators.strategies import dags, functions
from gcnfuzz.model import Scheduled
from gcnfuzz.model.scheduler import Limits, Model, NotModelled, Strategy, Unit, schedule_dag
from gcnfuzz.properties import (
    DEEP,
    QUICK,
    SEARCHES,
    Finding,
    Run,
    Schedule,
    check_schedule,
    without_debug_instructions,
)

REWRITE = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
strategies = st.sampled_from(Strategy)


def findings(scheduler, module, config):
    """None if the scheduler fails on the function."""
    (function,) = module.functions
    cpu = config.target({})
    (outcome,) = scheduler.schedule(module, config, trace=True)
    if not isinstance(outcome, Scheduled):
        return None
    (unscheduled,) = scheduler.schedule(module, replace(config, flags=("-enable-misched=false",)))
    stripped = module.with_functions([without_debug_instructions(function)])
    runs = {
        Run.REPEATED: scheduler.schedule(module, config)[0],
        Run.WITHOUT_DEBUG: scheduler.schedule(stripped, config)[0],
    }
    pair = unscheduled.function, outcome.function
    schedule = Schedule(module, *pair, config, outcome.trace, cpu, runs.get)
    verdicts = check_schedule(schedule, (*QUICK, *DEEP, *SEARCHES))
    return sorted((v.property, v.rule, v.stage) for v in verdicts if isinstance(v, Finding))


@settings(max_examples=40)
@given(functions(cpu=("gfx908", "gfx942", "gfx1100", "gfx1250"), max_size=25), strategies)
def test_the_properties_find_in_the_model_just_what_they_find_in_llvm(embedded, example, strategy):
    module = example.module
    config = replace(example.config, flags=(REWRITE, f"-amdgpu-sched-strategy={strategy}"))
    try:
        ours = findings(Model(), module, config)
    except NotModelled:
        assume(False)
    assert ours == findings(embedded, module, config)


@st.composite
def weighted_dags(draw):
    dag = draw(dags())
    for attributes in dag.nodes.values():
        attributes["latency"] = draw(st.sampled_from((1, 5, 80)))
        attributes["vgprs"] = draw(st.integers(0, 4))
        attributes["unit"] = draw(st.sampled_from(Unit))
    return dag


limit_sets = st.builds(Limits, *[st.integers(0, 40)] * 4)


@given(weighted_dags(), strategies, limit_sets)
def test_a_plain_schedule_is_a_topological_order_with_its_true_peak(dag, strategy, limits):
    schedule = schedule_dag(dag, strategy, limits)
    assert sorted(schedule.order) == sorted(dag)
    position = {node: index for index, node in enumerate(schedule.order)}
    assert all(position[source] < position[target] for source, target in dag.edges)
    live = [
        sum(
            dag.nodes[n]["vgprs"]
            for n in dag
            if position[n] <= cut < max(map(position.get, dag[n]), default=0)
        )
        for cut in range(len(dag))
    ]
    assert schedule.peak == (0, max(live))


@given(weighted_dags(), strategies, limit_sets)
def test_a_plain_schedule_does_not_depend_on_the_names_of_nodes(dag, strategy, limits):
    renamed = nx.relabel_nodes(dag, lambda node: f"n{-node}")
    expected = [f"n{-node}" for node in schedule_dag(dag, strategy, limits).order]
    assert schedule_dag(renamed, strategy, limits).order == expected


@given(st.integers(1, 30), strategies)
def test_equal_independent_nodes_keep_their_order(size, strategy):
    assert schedule_dag(nx.empty_graph(size, nx.DiGraph), strategy).order == list(range(size))


def test_a_limit_trades_latency_for_registers():
    dag = nx.DiGraph()
    for load in range(8):
        dag.add_node(("load", load), latency=80, vgprs=4, unit=Unit.VMEM)
        dag.add_edge(("load", load), ("use", load))
    assert schedule_dag(dag).peak == (0, 32)
    assert schedule_dag(dag, limits=Limits(100, 9, 100, 100)).peak == (0, 8)


def test_a_strategy_may_be_given_by_its_name():
    dag = nx.DiGraph([(0, 1), (2, 3)])
    assert all(pick.at_top for pick in schedule_dag(dag, "coexec").picks)
    with pytest.raises(ValueError, match="max-ipl"):
        schedule_dag(dag, "max-ipl")


def test_a_cycle_is_refused():
    with pytest.raises(ValueError, match="cycle"):
        schedule_dag(nx.cycle_graph(3, nx.DiGraph))
