"""How the strategies compare two candidates: each is a list of heuristics, and the first that
tells them apart decides.

A heuristic is positive if the challenger is better, and negative if the best so far is.

Follows `GenericScheduler::tryCandidate`, `GCNMaxILPSchedStrategy::tryCandidate` and
`GCNMaxMemoryClauseSchedStrategy::tryCandidate`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..dag.graph import SUnit
from ..options import Strategy
from .tracker import Overshoot
from .zone import Zone

_LONG_LATENCY_FACTOR = 10


class CandPolicy(NamedTuple):
    """What a zone is short of. Zero stands for no resource."""

    reduces_latency: bool = False
    spared_resource: int = 0
    demanded_resource: int = 0


@dataclass(slots=True)
class SchedCandidate:
    node: SUnit
    zone: Zone
    policy: CandPolicy
    excess: Overshoot
    critical: Overshoot
    is_pending: bool = False
    reason: str = "first in the queue"


Heuristic = Callable[[SchedCandidate, SchedCandidate], int]


def try_candidate(
    heuristics: Sequence[Heuristic], new: SchedCandidate, best: SchedCandidate
) -> SchedCandidate:
    for heuristic in heuristics:
        if verdict := heuristic(new, best):
            winner = new if verdict > 0 else best
            winner.reason = heuristic.__name__
            return winner
    return best


def excess_pressure(new: SchedCandidate, best: SchedCandidate) -> int:
    return 0 if new.excess == best.excess else 1 if new.excess > best.excess else -1


def critical_pressure(new: SchedCandidate, best: SchedCandidate) -> int:
    return 0 if new.critical == best.critical else 1 if new.critical > best.critical else -1


def stall(new: SchedCandidate, best: SchedCandidate) -> int:
    return new.zone.stall(best.node) - new.zone.stall(new.node)


def cluster(new: SchedCandidate, best: SchedCandidate) -> int:
    return _continues_cluster(new) - _continues_cluster(best)


def _continues_cluster(candidate: SchedCandidate) -> bool:
    return candidate.node.cluster is not None and candidate.node.cluster is candidate.zone.cluster


def weak_edges(new: SchedCandidate, best: SchedCandidate) -> int:
    return new.zone.weak_left[best.node.index] - new.zone.weak_left[new.node.index]


def resources(new: SchedCandidate, best: SchedCandidate) -> int:
    _, spared, demanded = new.policy
    mine, theirs = new.node.resources, best.node.resources
    saved = theirs.get(spared, 0) - mine.get(spared, 0)
    return saved or mine.get(demanded, 0) - theirs.get(demanded, 0)


def latency(new: SchedCandidate, best: SchedCandidate) -> int:
    """Avoid a node that would lengthen the schedule so far, then take the longer path ahead."""
    zone = new.zone
    mine, theirs = zone.path_behind(new.node), zone.path_behind(best.node)
    if mine != theirs and max(mine, theirs) > zone.scheduled_latency:
        return theirs - mine
    return zone.path_ahead(new.node) - zone.path_ahead(best.node)


def critical_path(new: SchedCandidate, best: SchedCandidate) -> int:
    return latency(new, best) if new.policy.reduces_latency else 0


def long_load(new: SchedCandidate, best: SchedCandidate) -> int:
    """A load goes above anything that takes less than a tenth of its time."""

    def is_long(one: SUnit, other: SUnit) -> bool:
        return one.may_load and one.latency > _LONG_LATENCY_FACTOR * other.latency

    higher = is_long(new.node, best.node) - is_long(best.node, new.node)
    return higher if new.zone.is_top else -higher


def node_order(new: SchedCandidate, best: SchedCandidate) -> int:
    earlier = best.node.index - new.node.index
    return earlier if new.zone.is_top else -earlier


def physical_bias(top: Zone, bottom: Zone) -> Heuristic:
    """Keeps copies and constants next to the other end of their physical register."""

    def bias(candidate: SchedCandidate) -> int:
        node, is_top = candidate.node, candidate.zone.is_top
        if node.reads_physical if is_top else node.writes_physical:
            return 1
        if node.reads_physical or node.writes_physical:
            return 1 if (bottom if is_top else top).edges_left[node.index] else -1
        if node.sets_physical:
            return -1 if is_top else 1
        return 0

    def physical_register(new: SchedCandidate, best: SchedCandidate) -> int:
        return bias(new) - bias(best)

    return physical_register


def heuristics_of(strategy: Strategy, bias: Heuristic, is_latency_bound: bool) -> list[Heuristic]:
    """`is_latency_bound` marks a loop whose iterations cannot overlap enough to hide latency."""
    early, late = ([latency], []) if is_latency_bound else ([], [critical_path])
    if strategy is Strategy.MAX_ILP:
        middle = [stall, resources, latency, weak_edges, cluster, critical_pressure]
        return [excess_pressure, bias, *middle, node_order]
    if strategy is Strategy.MAX_MEMORY_CLAUSE:
        middle = [cluster, *early, long_load, stall, weak_edges]
    else:
        middle = [*early, stall, cluster, weak_edges]
    return [bias, excess_pressure, critical_pressure, *middle, resources, *late, node_order]
