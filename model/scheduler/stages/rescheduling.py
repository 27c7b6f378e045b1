"""The stages that only reorder.

Follows `OccInitialScheduleStage`, `ILPInitialScheduleStage`, `MemoryClauseInitialScheduleStage`,
`UnclusteredHighRPStage` and `ClusteredLowOccStage` in `GCNSchedStrategy.cpp`.
"""

from collections.abc import Callable, Iterable

from ...trace import Stage
from ...wording import plural
from ..code.program import Region
from ..dag.graph import Kind, SUnit
from ..registers.regions import record_live_ins, record_live_outs
from . import rules
from .ordering import Ordering
from .rules import Change, Verdict
from .run import Run, by_rule


def schedule_initially(run: Run, stage: Stage) -> None:
    """OccInitialSchedule, ILPInitialSchedule or MemoryClauseInitialSchedule: every region once.

    Only the first of the three guards the occupancy.
    """
    run.begin(stage)
    record_live_ins(run.program, run.liveness)
    if run.info.options.uses_gcn_trackers:
        record_live_outs(run.program, run.liveness)
    rule = rules.revert_on_either if stage is Stage.INITIAL else rules.revert_on_spills
    for region in filter(run.can_schedule, run.program.regions):
        run.attempt(region, by_rule(rule))


def reschedule_unclustered(run: Run, is_limiting: Callable[[Region, int], bool]) -> None:
    """UnclusteredHighRPReschedule: tries for one more wave, or fewer spills, without clusters.

    `is_limiting` tells whether a region is one of those that hold the function at an occupancy.
    """
    run.begin(Stage.UNCLUSTERED)
    budgets, regions = run.info.budgets, run.program.regions
    if not any(region.is_high or region.is_excess for region in regions):
        run.decide("skipped: no region came near a limit")
        return
    initial = run.minimum_occupancy
    target = initial + 1 if initial < budgets.most_waves else initial
    run.decide(f"aims at {plural(target, 'wave')}")

    def judge(change: Change, ordering: Ordering) -> Verdict:
        nodes = ordering.graph.nodes
        metrics = _stall_metric(nodes), _stall_metric(nodes[index] for index in ordering.order)
        bias = run.info.options.metric_bias
        profit = rules.profit(change.waves_before, change.waves_after, *metrics, bias)
        return rules.revert_unless_profitable(change, profit)

    has_started = False
    for region in filter(run.can_schedule, regions):
        can_still_gain = (run.minimum_occupancy if has_started else target) > initial
        if region.is_excess or (can_still_gain and is_limiting(region, initial)):
            if not has_started and target > initial:
                run.set_target_occupancy(target)
            has_started = True
            run.attempt(region, judge, is_aggressive=True)


def _stall_metric(order: Iterable[SUnit]) -> int:
    """One instruction issues per cycle, once the results that it reads are there."""
    issued: dict[SUnit, int] = {}
    cycle = 0
    for node in order:
        inputs = (edge.source for edge in node.predecessors if edge.kind is Kind.DATA)
        issued[node] = max([cycle, *(issued[source] + source.latency for source in inputs)])
        cycle = issued[node] + 1
    return rules.stall_metric(cycle - len(issued), cycle)


def reschedule_clustered(run: Run) -> None:
    """ClusteredLowOccupancyReschedule: regions that were held back for an occupancy that the
    function did not reach get the looser limits of the one that it has."""
    run.begin(Stage.CLUSTERED)
    if run.minimum_occupancy >= run.info.occupancy:
        run.decide("skipped: the occupancy has not dropped")
        return
    run.decide(f"aims at {plural(run.minimum_occupancy, 'wave')}")
    for region in run.program.regions:
        if region.is_high and run.can_schedule(region):
            run.attempt(region, by_rule(rules.revert_on_either))
