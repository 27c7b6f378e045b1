"""What a bug is: how and where it fails, and its trigger."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct, structs

from ...corpus.triggers import CONSTRUCTS, SETTINGS, TRIGGERS, Scene
from ...model import PRE_RA, Module
from ...model.mir import renumber
from ...properties import Finding, Kind
from ..cases import Case
from ..findings import Hit
from ..llvm import logs

MEASURED_RELEASES = (19, 22, 24)


class _Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Failure(_Record, frozen=True):
    """One way of failing. Each list gives alternatives, and what is empty allows anything."""

    kind: Kind | Literal[""] = ""
    rules: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    stages: tuple[str, ...] = ()
    passes: tuple[Literal["pre-ra", "post-ra", "later"], ...] = ("pre-ra",)

    @classmethod
    def of(cls, finding: Finding) -> "Failure":
        details = tuple(filter(None, [finding.evidence.detail]))
        passes: Any = (finding.pass_name,)
        return cls(finding.kind, (finding.rule,), details, finding.evidence.stack[:1], (), passes)

    def matches(self, finding: Finding) -> bool:
        evidence = finding.evidence
        # A build with no symbols shows only the running pass.
        frames = self.frames if evidence.stack == (PRE_RA.title,) else evidence.stack
        return self.kind in ("", finding.kind) and all(
            not wanted or not set(wanted).isdisjoint(found)
            for wanted, found in (
                (self.rules, [finding.rule]),
                (self.details, [evidence.detail]),
                (self.frames, frames),
                (self.stages, [finding.stage]),
                (self.passes, [finding.pass_name]),
            )
        )


class Cause(_Record, frozen=True):
    fails: tuple[Failure, ...]
    trigger: tuple[str, ...] = ()
    """All are needed. Each is a flag, or the name of a construct, a setting or an event."""
    llvm: tuple[int, ...] = ()
    """Those of the measured releases that have the bug. Empty for any."""
    corrupts_memory: bool = False
    """Then any signal with a stack may follow, and a reproducer may pass by chance."""
    name: str = ""

    def __post_init__(self) -> None:
        if not self.fails or not all(failure.kind and failure.rules for failure in self.fails):
            raise ValueError("`fails` must list at least one `kind` with its `rules`")
        if unknown := {*self.trigger} - {*self.flags, *TRIGGERS}:
            raise ValueError(f"there is no trigger `{min(unknown)}`")

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(part for part in self.trigger if part.startswith("-"))

    def may_be_in(self, release: int) -> bool:
        """A release that was not measured may have what one of its two neighbours has."""
        below = max((r for r in MEASURED_RELEASES if r <= release), default=MEASURED_RELEASES[0])
        above = min((r for r in MEASURED_RELEASES if r >= release), default=below)
        return not self.llvm or not {below, above, release}.isdisjoint(self.llvm)

    def fails_like(self, finding: Finding) -> bool:
        is_there = any(finding.pass_name in failure.passes for failure in self.fails)
        if (
            self.corrupts_memory
            and is_there
            and logs.is_signal(finding.rule)
            and finding.evidence.stack
        ):
            return True
        return any(failure.matches(finding) for failure in self.fails)

    def matches(self, hit: Hit) -> bool:
        return self.fails_like(hit.finding) and all(has(hit, part) for part in self.trigger)

    def cured(self, hit: Hit) -> Case | None:
        """Without the trigger's constructs, or else its settings. None if it has neither."""
        case = hit.case
        for triggers in (CONSTRUCTS, SETTINGS) if not case.ir else ():
            scenes = _scenes(hit)
            for trigger in (triggers[part] for part in self.trigger if part in triggers):
                scenes = [trigger(scene) or scene for scene in scenes]
            if scenes != _scenes(hit):
                module = Module(scenes[-1].module.ir, [renumber(s.function) for s in scenes])
                return replace(case, module=module, config=scenes[-1].config)
        return case.without(*self.flags) if self.flags else None

    def widened(self, other: "Cause") -> "Cause":
        """The narrowest that has the hits of both."""
        fails = {(failure.kind, failure.rules, failure.passes): failure for failure in self.fails}
        for new in other.fails:
            old = fails.setdefault(key := (new.kind, new.rules, new.passes), new)
            details, frames = _union(old.details, new.details), _union(old.frames, new.frames)
            fails[key] = structs.replace(old, details=details, frames=frames)
        trigger = tuple(part for part in self.trigger if part in other.trigger)
        return structs.replace(self, fails=(*fails.values(),), trigger=trigger)


def _union(one: Iterable[str], other: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({*one, *other}))


@lru_cache(maxsize=256)
def has(hit: Hit, part: str) -> bool:
    """What corrupts LLVM's memory may be in a neighbour."""
    if part not in TRIGGERS:
        return part in hit.case.config.flags
    return any(TRIGGERS[part](scene) for scene in _scenes(hit))


@lru_cache(maxsize=16)
def _scenes(hit: Hit) -> list[Scene]:
    module, config = hit.case.module, hit.case.config
    return [Scene(module, renumber(f), config, hit.finding, hit.outcome) for f in module.functions]
