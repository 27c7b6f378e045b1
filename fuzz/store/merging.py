"""Adds campaigns up: shards, several nights, different LLVMs."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from msgspec import to_builtins
from msgspec.structs import replace

from ...model import InputError, noun_for
from ...properties import KINDS
from .campaigns import Campaign, find_campaigns
from .results import Reported
from .settings import MAY_CHANGE
from .state import Oddity

T = TypeVar("T")


class Sighting(NamedTuple):
    campaign: Campaign
    reported: Reported

    @property
    def is_reduced(self) -> bool:
        return self.campaign.state.row_of(self.reported).is_reduced

    @property
    def cause(self) -> str:
        """A migrated signature is one of several for the bug that excused it."""
        row = self.campaign.state.row_of(self.reported)
        return row.excuse if row.is_migrated and row.excuse else self.reported.signature

    @property
    def command(self) -> str | None:
        file = self.campaign.locate(self.reported.path)
        return file and self.campaign.state.check_command(self.reported, file)


@dataclass
class MergedFinding:
    """One cause, in every campaign that has it."""

    sightings: list[Sighting]

    @cached_property
    def example(self) -> Sighting:
        """The one whose reproducer is the most use."""

        def rank(sighting: Sighting) -> tuple[bool, bool, bool, int]:
            found = sighting.reported
            size = sighting.campaign.size(found.path)
            return not size, found.known, not found.realistic, size or 0

        return min(self.sightings, key=rank)

    @cached_property
    def reported(self) -> Reported:
        """Known only if it is known everywhere: a bug that came back on one build is new."""
        every, (campaign, example) = [s.reported for s in self.sightings], self.example
        is_known = all(found.known for found in every)
        return replace(
            example,
            path=str(campaign.locate(example.path) or ""),
            known=is_known,
            known_as=example.known_as if is_known else "",
            realistic=any(found.realistic for found in every),
            hits=sum(found.hits for found in every),
            reduced=None,
        )

    @property
    def group(self) -> int:
        """Its place in `Merged.groups`."""
        return 2 if self.reported.kind == "note" else int(self.reported.known)

    @property
    def builds(self) -> list[str]:
        return list(dict.fromkeys(sighting.campaign.build for sighting in self.sightings))


@dataclass
class Merged:
    campaigns: list[Campaign]
    """Those that count."""
    repeats: list[Campaign]
    """Copies and earlier states of those."""
    findings: list[MergedFinding]
    """New ones, known ones and then notes."""
    oddities: list[Oddity]
    notices: list[str]
    errors: list[str]
    """Bad input."""

    def total(self, name: str) -> Any:
        return sum(getattr(campaign.state, name) for campaign in self.campaigns)

    def count(self, category: str) -> int:
        return sum(oddity.count for oddity in self.oddities if oddity.category == category)

    @property
    def groups(self) -> tuple[list[MergedFinding], ...]:
        """New findings, known ones and notes."""
        groups = _grouped(self.findings, lambda finding: finding.group)
        return groups[0], groups[1], groups[2]

    @property
    def open_counts(self) -> dict[str, int]:
        """What is no finding, and no pass either. Each key reads on from its count."""
        lost, left_out = self.count("error"), sum(self.left_out.values())
        return {
            "undecided": self.count("undecided"),
            "unconfirmed": max(self.total("unconfirmed"), self.count("unconfirmed")),
            "rejected by LLVM": self.count("rejected"),
            f"lost to {'a fault' if lost == 1 else 'faults'} of gcnfuzz": lost,
            f"{noun_for(left_out, 'check')} left out": left_out,
        }

    @property
    def builds(self) -> list[str]:
        return list(dict.fromkeys(campaign.build for campaign in self.campaigns))

    @property
    def left_out(self) -> dict[str, int]:
        counts = sum((Counter(c.state.left_out) for c in self.campaigns), Counter[str]())
        return dict(counts.most_common())

    @property
    def reach(self) -> dict[str, tuple[int, int]]:
        rows = (row for campaign in self.campaigns for row in campaign.state.reach.items())
        return {
            name: (sum(seen for _, (seen, _) in same), sum(could for _, (_, could) in same))
            for name, same in _grouped(rows, lambda row: row[0]).items()
        }

    def as_json(self) -> dict[str, Any]:
        totals = ("cases", "deep_cases", "compared_cases", "instructions", "seconds", "unconfirmed")
        return {
            **{name: self.total(name) for name in totals},
            "findings": [
                to_builtins(found.reported)
                | {"builds": found.builds, "command": found.example.command}
                for found in self.findings
            ],
            "undecided": self.count("undecided"),
            "oddities": to_builtins(self.oddities),
            "left_out": self.left_out,
            "reach": self.reach,
            "campaigns": [
                {"folder": str(c.folder), "cases": c.state.cases, "settings": c.state.settings}
                for c in self.campaigns
            ],
            "notices": self.notices,
            "errors": self.errors,
        }


def merge_campaigns(paths: Sequence[str]) -> Merged:
    """Raises only if there is no campaign at all to report on."""
    found = find_campaigns(paths)
    if not found.campaigns:
        raise InputError("; ".join(found.errors))
    versions = [
        sorted(same, key=_progress, reverse=True)
        for same in _grouped(found.campaigns, _identity).values()
    ]
    campaigns = [same[0] for same in versions]
    notices = [
        f"{repeat.folder} has the seed and settings of {same[0].folder}: its cases count once."
        for same in versions
        for repeat in same[1:]
    ]
    notices += [f"{c.folder} checked no case." for c in campaigns if not c.state.cases]
    notices += [f"{c.folder}: {reason}." for c in campaigns for reason in c.state.shortfalls]
    notices += _missing_shards(campaigns)
    notices += dict.fromkeys(notice for c in campaigns for notice in c.state.notices)
    repeats = [repeat for same in versions for repeat in same[1:]]
    findings, oddities = _findings(versions), _oddities(versions)
    return Merged(campaigns, repeats, findings, oddities, found.notices + notices, found.errors)


def _identity(campaign: Campaign) -> str:
    """What decides the cases. An artifact of each night may hold one campaign, ever further on."""
    settings = campaign.state.settings.items()
    return json.dumps({k: v for k, v in settings if k not in MAY_CHANGE}, sort_keys=True)


def _progress(campaign: Campaign) -> tuple[int, int, float]:
    state = campaign.state
    whole = sum(campaign.size(finding.path) is not None for finding in state.findings)
    return state.cases, whole, state.seconds


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict[Hashable, list[T]](list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _merged_by(
    versions: list[list[Campaign]],
    items: Callable[[Campaign], list[T]],
    key: Callable[[T], Hashable],
) -> list[list[T]]:
    """A repeat adds only what the furthest version lacks, as two runs against the clock may."""
    once = (
        first
        for same in versions
        for first, *_ in _grouped((item for c in same for item in items(c)), key).values()
    )
    return list(_grouped(once, key).values())


def _findings(versions: list[list[Campaign]]) -> list[MergedFinding]:
    def order(finding: MergedFinding) -> tuple[int, int, int, str]:
        found = finding.reported
        gravity = (*KINDS, found.kind).index(found.kind)
        return finding.group, gravity, -found.hits, found.signature

    groups = _merged_by(
        versions,
        lambda campaign: [Sighting(campaign, found) for found in campaign.state.causes],
        lambda sighting: sighting.cause,
    )
    return sorted(map(MergedFinding, groups), key=order)


def _oddities(versions: list[list[Campaign]]) -> list[Oddity]:
    groups = _merged_by(
        versions,
        lambda c: [replace(item, path=str(c.locate(item.path) or "")) for item in c.state.oddities],
        lambda oddity: (oddity.category, oddity.reason),
    )
    summed = [replace(same[0], count=sum(oddity.count for oddity in same)) for same in groups]
    return sorted(summed, key=lambda oddity: (oddity.category, -oddity.count))


def _missing_shards(campaigns: list[Campaign]) -> list[str]:
    """A CI job that died leaves no artifact, and that must not look like a quiet night."""
    notices = []
    sets = _grouped(campaigns, lambda c: (c.build, c.state.settings["shard"][1]))
    for (build, total), shards in sets.items():
        given = sorted({campaign.state.settings["shard"][0] for campaign in shards})
        if len(given) < total:
            names = ", ".join(f"{shard}/{total}" for shard in given)
            notices.append(f"Shards are missing for {build}: the report has only {names}.")
    return notices
