"""What a campaign learns from its cases, and the steering that follows from it.

All of it is a fold over the batches in order, and takes effect at fixed batches, so it does not
depend on the number of workers or on interruptions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....generators import (
    WITH_SPILLS,
    Avoided,
    Favoured,
    Feature,
    Options,
    Steering,
    case_name,
    share_of_cases,
)
from ....model import Function
from ....model.trace import Trace
from .batches import Group, Job
from .reach import trace_features

_EPOCH_BATCHES = (10, 1000)
"""The least and the most. Between them, an epoch is a quarter of what came before."""
_FAVOURED, _FAVOURED_PERCENT = 60, 25
_DEBUG_PERCENT = 45
"""Only deep batches check what debug values change, so more of their cases get some."""
_LEAST_HITS, _MOST_SHAPES = 5, 1000
_TOLERATED_SHARE = 0.005
"""Of the time, for the hits of one bug."""
_IN_NEARLY_ALL = 0.85
_LEAST_KEPT = 1 / 10
_MOST_CHANGED = 0.15
"""Of the cases with a shape's flags. A shape that is common is not the bug's alone."""


class _Traced(NamedTuple):
    size: int
    name: str
    record: dict[str, Any]


@dataclass(slots=True)
class Experience:
    """Of one batch."""

    hits: list[tuple[str, int, dict[str, Any]]] = field(default_factory=list)
    """The cause, the cost and the case's options."""
    counts: dict[str, int] = field(default_factory=dict)
    smallest: dict[str, _Traced] = field(default_factory=dict)
    """Both by feature of the trace."""
    texts: dict[str, str] = field(default_factory=dict)

    def note_hit(self, cause: str, cost: int, group: Group, function: Function) -> None:
        """The cost is in cases that could have been checked instead."""
        if options := group.options.get(function.name):
            features = sorted(
                map(str, options.features.difference(WITH_SPILLS if options.spills else ()))
            )
            self.hits.append((cause, cost, _record(group, function) | {"features": features}))

    def note_trace(self, trace: Trace, strategy: str, group: Group, function: Function) -> None:
        name = case_name(group.numbers[function.name])
        case = _Traced(function.size, name, _record(group, function))
        for feature in sorted(trace_features(trace, strategy)):
            self.counts[feature] = self.counts.get(feature, 0) + 1
            if feature not in self.smallest or case.size < self.smallest[feature].size:
                self.smallest[feature] = case
                self.texts[name] = self.texts.get(name) or group.text(function)


def _record(group: Group, function: Function) -> dict[str, Any]:
    """As plain data. A mutant has no options."""
    record: dict[str, Any] = {"flags": list(group.case.config.flags), "size": function.size}
    if options := group.options.get(function.name):
        features = sorted(map(str, options.features))
        record |= {"features": features, "nodes": options.nodes, "spills": options.spills}
    return record


@dataclass(slots=True)
class Feedback:
    """Plain data, as it is stored."""

    batches: int = 0
    cases: int = 0
    shapes: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each cause: its flag sets, its hits and their cost, and how many had each feature."""
    coverage: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each feature of traces: the cases that had it, and the name of the smallest."""
    kept: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The corpus: the options of each of those cases."""
    plans: list[dict[str, Any]] = field(default_factory=lambda: [{}, {}])
    """For this epoch and the next, so that workers need not wait for an epoch's last batch."""

    def learn(self, experience: Experience, job: Job) -> dict[str, str]:
        """The cases that join the corpus, by name."""
        self.cases += len(job.indices)
        for key, cost, record in experience.hits:
            if key not in self.shapes and len(self.shapes) >= _MOST_SHAPES:
                continue
            shape = self.shapes.setdefault(key, {"flags": [], "hits": 0, "cost": 0, "features": {}})
            if record["flags"] not in shape["flags"]:
                shape["flags"].append(record["flags"])
            shape["hits"] += 1
            shape["cost"] += cost
            for feature in record["features"]:
                shape["features"][feature] = shape["features"].get(feature, 0) + 1
        joined = self._cover(experience)
        self.batches += job.ends_batch
        if job.ends_batch and _epoch(self.batches) > _epoch(self.batches - 1):
            plan = {"avoided": list(self._avoided()), "favoured": self._favoured()}
            self.plans = [self.plans[1], plan]
        return joined

    def steering(self, batch: int, is_deep: bool = False) -> Steering | None:
        """None while the batches that decide it are still running."""
        ahead = _epoch(batch) - _epoch(self.batches)
        if ahead >= len(self.plans):
            return None
        plan = self.plans[ahead]
        avoided = (
            Avoided(frozenset(map(tuple, flags)), _features(names), Feature(dropped), percent)
            for flags, names, dropped, percent in plan.get("avoided", ())
        )
        favoured = (
            Favoured(
                tuple(r["flags"]), Options.of(_features(r["features"]), r["nodes"], r["spills"])
            )
            for r in plan.get("favoured", ())
        )
        return Steering(
            tuple(avoided), tuple(favoured), _FAVOURED_PERCENT, _DEBUG_PERCENT if is_deep else 0
        )

    def _cover(self, experience: Experience) -> dict[str, str]:
        joined: dict[str, str] = {}
        for feature, (size, name, record) in experience.smallest.items():
            count, owner = self.coverage.get(feature, (0, ""))
            if not owner or size < self.kept[owner]["size"]:
                owner, self.kept[name], joined[name] = name, record, experience.texts[name]
            self.coverage[feature] = count + experience.counts[feature], owner
        if joined:
            owners = {owner for _, owner in self.coverage.values()}
            self.kept = {name: record for name, record in self.kept.items() if name in owners}
        return joined

    def _favoured(self) -> list[dict[str, Any]]:
        rarest = (self.kept[owner] for _, owner in sorted(self.coverage.values()))
        return [record for record in rarest if "features" in record][:_FAVOURED]

    def _avoided(self) -> Iterator[tuple[list[list[str]], list[str], str, int]]:
        """The further a bug's hits are over their share, the fewer cases keep its shape."""
        for shape in (shape for shape in self.shapes.values() if shape["hits"] >= _LEAST_HITS):
            common = [
                n
                for n, count in shape["features"].items()
                if count >= _IN_NEARLY_ALL * shape["hits"]
            ]
            kept = max((_TOLERATED_SHARE * self.cases / shape["cost"]) ** 2, _LEAST_KEPT)
            if common and kept < 1:
                rarest = min(common, key=lambda name: share_of_cases([Feature(name)]))
                chance = min(1 - kept, _MOST_CHANGED / share_of_cases(_features(common)))
                yield list(shape["flags"]), common, rarest, int(100 * chance)


def _features(names: list[str]) -> frozenset[Feature]:
    return frozenset(map(Feature, names))


def _epoch(batch: int) -> int:
    least, most = _EPOCH_BATCHES
    epoch = start = 0
    while (start := start + max(least, min(most, start // 4))) <= batch:
        epoch += 1
    return epoch
