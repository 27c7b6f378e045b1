"""Says of each hit which bug it is, and which entry excuses it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...model import Config
from ..cases import Case
from ..findings import Hit, Judge
from ..llvm import logs
from .cause import Cause
from .corpus import identify, is_in_corpus, resemblance
from .entries import Entry, Known
from .format1 import is_remarked, siblings
from .replays import Replays

_MOST_CURES = 12
"""One function may hold a trigger many times, and the triggers of several bugs."""

_Excuse = tuple[Entry, Cause]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    hit: Hit
    cause: Cause
    excuse: str = ""
    """The name of the entry."""
    resembles: str = ""
    """The bug of the corpus that fails in this way, and whose trigger is there."""

    @classmethod
    def of(cls, hit: Hit, release: int, excuse: _Excuse | None = None) -> "Diagnosis":
        cause = identify(hit, release, excuse[1] if excuse and excuse[0].is_built_in else None)
        resembles = cause.name if is_in_corpus(cause) else resemblance(hit)
        return cls(hit, cause, excuse[0].name if excuse else "", resembles)

    @property
    def signature(self) -> str:
        flags = () if self.cause.name == self.resembles else self.cause.flags
        return f"{self.cause.name} [{', '.join(flags)}]" if flags else self.cause.name


class Triage:
    def __init__(self, judge: Judge, known: Known) -> None:
        self.known = known
        self._judge = replace(judge.alone(), is_screening=True)
        self._replays = [Replays(judge.alone(llvm)) for llvm in judge.builds[: 1 + judge.is_patch]]

    @cached_property
    def _trusted(self) -> Replays:
        """The old build, or else one that no patch has changed."""
        is_old = len(self._replays) > 1
        return (
            self._replays[-1] if is_old else Replays(self._judge.alone(self._judge.llvm.reference))
        )

    def diagnose(self, hits: Sequence[Hit], whole: Case | None = None) -> list[Diagnosis]:
        """A hit is excused if it fails as an entry declares, has its trigger, and passes without.

        If it fails without too, the diagnosis has that hit, which cannot shrink to the known bug.
        The cures of functions from one whole case share a run.
        """
        latest, excuses, pending = {hit: hit for hit in hits}, dict[Hit, _Excuse](), list(hits)
        tried = defaultdict[Hit, list[_Excuse]](list)
        for _ in range(_MOST_CURES):
            cures: dict[Hit, Case] = {}
            for hit in pending:
                # A cure that did not help must not keep the other bugs from their turn.
                untried = (e for e in self._excuses(latest[hit]) if e not in tried[hit])
                again = (e for e in self._excuses(latest[hit]) if e[1].cured(latest[hit]))
                if excuse := next(untried, None) or next(again, None):
                    excuses[hit] = excuse
                    if not self._needs_no_cure(latest[hit], excuse[0]):
                        cures.update({hit: case} if (case := excuse[1].cured(latest[hit])) else {})
            pending = []
            for hit, back in self._relapses(cures, excuses, whole):
                pending += [hit] if back or excuses[hit] not in tried[hit] else []
                tried[hit].append(excuses.pop(hit))
                latest[hit] = back or latest[hit]
        shown = (hit if hit in excuses else latest[hit] for hit in hits)
        return [Diagnosis.of(hit, self._judge.llvm.release, excuses.get(hit)) for hit in shown]

    def notices(self) -> list[str]:
        """About the user's entries that no longer count."""
        reasons = ((entry.name, self._replays[0].why_gone(entry)) for entry in self.known.own)
        return [f"known finding {name} {reason}" for name, reason in reasons if reason]

    def _excuses(self, hit: Hit) -> Iterator[_Excuse]:
        """One divergence says too little about the next to excuse it."""
        for entry in self.known.entries if hit.finding.kind != "divergence" else ():
            for cause in self._causes(entry, hit):
                if cause.fails_like(hit.finding) and self._covers(entry, cause, hit):
                    if all(replays.has_bug(entry, cause, hit) for replays in self._replays):
                        yield entry, cause

    def _causes(self, entry: Entry, hit: Hit) -> Sequence[Cause]:
        """An entry that declares none has only the evidence of its own reproducer."""
        if entry.causes or not entry.claim.matches(hit.finding):
            return entry.causes
        replays = self._replays[-1]
        shown = (h for h in replays.hits(entry) if entry.claim.matches(h.finding))
        causes = [identify(h, replays.release) for h in shown if self._is_meant(entry, h, hit)]
        return causes + [other for cause in causes for other in siblings(cause, entry.claim)]

    def _is_meant(self, entry: Entry, shown: Hit, hit: Hit) -> bool:
        """A patch can make a reproducer fail in a way that it was not kept for."""
        if entry.claim.rules or entry.remark:
            return not entry.remark or is_remarked(entry.remark, shown.finding)
        if is_in_corpus(identify(shown, self._judge.llvm.release)):
            return True
        trusted = [h.finding for h in self._trusted.hits(entry) if h.finding.kind != "note"]
        if trusted:
            return any(finding.rule == shown.finding.rule for finding in trusted)
        return self._replays[0].is_reproducer(entry, hit)

    def _covers(self, entry: Entry, cause: Cause, hit: Hit) -> bool:
        """A signal with no stack and no trigger is no evidence, and fits only its own function."""
        if self._replays[0].is_reproducer(entry, hit):
            return True
        has_evidence = cause.trigger or not logs.says_nothing(hit.finding.rule)
        return bool(has_evidence or hit.finding.evidence.stack[1:]) and cause.matches(hit)

    def _needs_no_cure(self, hit: Hit, entry: Entry) -> bool:
        return hit.finding.kind == "note" or self._replays[0].is_reproducer(entry, hit)

    def _relapses(
        self, cures: dict[Hit, Case], excuses: dict[Hit, _Excuse], whole: Case | None
    ) -> Iterator[tuple[Hit, Hit | None]]:
        """The cured cases that fail as before, or that LLVM rejects and so show nothing."""
        groups = defaultdict[tuple[str, Config, Hit | None], list[Hit]](list)
        for hit, case in cures.items():
            shares = (
                whole and len(case.module.functions) == 1 and case.module.ir == hit.case.module.ir
            )
            groups[hit.finding.property, case.config, None if shares else hit].append(hit)
        for (name, config, single), hits in groups.items():
            functions = [cures[hit].function for hit in hits]
            if whole and not single:
                case = replace(whole.with_functions(functions), config=config)
            else:
                case = cures[hits[0]]
            judgements = self._judge.only(name).judge(case, dict.fromkeys(functions, ()))
            for hit, judgement in zip(hits, judgements, strict=True):
                cause = excuses[hit][1]
                alike = (
                    f
                    for f in judgement.findings
                    if cause.fails_like(f) or f.rule == hit.finding.rule
                )
                if again := next(alike, None):
                    yield hit, Hit(again, cures[hit], judgement.outcome)
                elif judgement.rejection:
                    yield hit, None
