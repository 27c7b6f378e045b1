"""Adds finished batches to a campaign's state and folder, strictly in the order of their cases."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from ...model import InputError
from ...properties import KINDS
from ...properties.comparing import NO_REGRESSION
from ..cases.files import Source, run_line
from ..cases.search import Job
from ..causes import Cause, Diagnosis, is_in_corpus, with_record
from ..storage import file_stem
from ..store.folder import Store
from ..store.rates import Tally
from ..store.results import Reported
from ..store.state import Category, Oddity, Row, State
from .examples import Example
from .screening import BatchResult, Sighting

_MOST_ODDITIES = 20
_MOST_REASONS = 100
_MOST_ROWS = 1000
"""For each property. One whose rule differs each time must not fill the memory and the disk."""
_WORK_FOR_ONE, _WORK_AT_FIRST, _SHARE_OF_WORK = 60_000, 180_000, 0.05
"""For shrinking, in instructions; the share is of those that were checked."""


class Ledger:
    def __init__(self, state: State, store: Store) -> None:
        self.state = state
        self._store = store
        self._lost: set[str] = set()
        """The findings whose next hit restores their files."""

    def tests(self) -> list[tuple[str, Cause]]:
        """Of each finding. One that is lost is empty."""
        tests = []
        for finding, row in zip(self.state.findings, self.state.rows, strict=True):
            try:
                text = self._store.read(finding.path)
                Source.of(finding.path, text.encode()).require_checkable()
                tests.append((text, row.cause))
            except InputError:
                tests.append(("", row.cause))
        return tests

    def review(
        self, examples: Sequence[Example | None], notices: list[str], listed: set[str]
    ) -> None:
        """The known findings may have changed since the last run, and files may have gone."""
        state, self.state.notices = self.state, notices
        for index, (example, (text, _)) in enumerate(zip(examples, self.tests(), strict=True)):
            finding, row = state.findings[index], state.rows[index]
            if not example:
                row.excuse = row.excuse if row.excuse in listed else ""
                self._lost.update([finding.path] if not text else [])
                continue
            row.excuse = example.reported.known_as
            if was_migrated := row.is_migrated:
                state.findings[index] = _in_place_of(finding, example)
                row.cause, row.needs, row.is_migrated = example.cause, _needs(example), False
            for suffix, content in example.files.items():
                path = finding.path.removesuffix(".mir") + suffix
                if not (self._store.folder / path).exists():
                    self._store.write(path, content)
                    is_new = was_migrated and suffix == ".better"
                    notices += [] if is_new else [f"{path} was lost, and is restored."]
        state.settle()

    def losses(self) -> list[str]:
        return [
            f"{path} is lost or damaged; the next hit of its cause restores it."
            for path in sorted(self._lost)
        ]

    def unconfirmed(self, result: BatchResult) -> list[list[Sighting]]:
        """The hits that would give a cause its first or a better example, the most useful first."""
        alike: dict[object, list[Sighting]] = {}
        for sighting in result.sightings:
            seen = sighting.diagnosis
            alike.setdefault((seen.cause.name, seen.excuse, _needs(seen)), []).append(sighting)
        wanted = [
            sorted(group, key=lambda s: (not s.is_realistic, s.diagnosis.hit.case.size))
            for group in alike.values()
            if any(map(self._is_news, group))
        ]
        return wanted[:_MOST_ROWS]

    def add(
        self, job: Job, result: BatchResult, tried: Mapping[Sighting, list[Example] | None]
    ) -> None:
        """Works on a copy, so that a full disk cannot leave half a batch counted."""
        state = self.state.copy()
        state.cases += result.checked
        for sighting, examples in tried.items():
            for example in examples or ():
                self._keep(state, example, sighting)
            if examples is None:
                seen, case = sighting.diagnosis, sighting.diagnosis.hit.case
                state.unconfirmed += 1
                # One regression fails no run, confirmed or not.
                if seen.hit.finding.kind != "note" and seen.hit.finding.property != NO_REGRESSION:
                    text = run_line(case.config) + str(case.module)
                    self._oddity(state, "unconfirmed", seen.signature, text).count += 1
        for seen in (sighting.diagnosis for sighting in result.sightings if sighting not in tried):
            if (
                index := _place(state, seen.cause, seen.excuse, seen.hit.finding.property)
            ) is not None:
                self._count(state, index, seen.cause)
        for category, reason, text in result.oddities:
            self._oddity(state, category, reason, text).count += 1
        for name, text in state.feedback.learn(result.experience, job).items():
            self._store.keep_case(name, text)
        _add_counts(state, job, result)
        since = state.seconds - (state.timeline[-1][0] if state.timeline else -1)
        if len(state.findings) > len(self.state.findings) or since >= max(1, state.seconds / 50):
            state.timeline.append((state.seconds, state.cases))
        state.settle()
        _grant_reductions(state)
        self.state = state

    def due_reductions(self) -> Iterator[int]:
        for index, (finding, row) in enumerate(
            zip(self.state.findings, self.state.rows, strict=True)
        ):
            if row.allowance and not row.is_reduced and finding.path not in self._lost:
                yield index

    def test_of(self, index: int) -> str:
        return with_record(self._store.read(self.state.findings[index].path))

    def reduced(self, index: int, example: Example | None, seconds: float) -> None:
        state = self.state
        if example:
            self._write(state.findings[index].path, example, state.rows[index].cause)
            state.findings[index] = _in_place_of(state.findings[index], example)
        state.rows[index].is_reduced = True
        state.shrinking_seconds = round(state.shrinking_seconds + seconds, 1)
        state.settle()

    def add_fault(self, oddity: tuple[Category, str, str]) -> None:
        self._oddity(self.state, *oddity).count += 1

    def _is_news(self, sighting: Sighting) -> bool:
        seen, state = sighting.diagnosis, self.state
        index = _place(state, seen.cause, seen.excuse, seen.hit.finding.property)
        if index is None or state.findings[index].path in self._lost:
            return True
        return sighting.is_realistic and not state.rows[index].has_realistic_hit

    def _keep(self, state: State, example: Example, sighting: Sighting) -> None:
        found = example.reported
        index = _place(state, example.cause, found.known_as, found.property)
        row, seen = Row(example.cause, _needs(example), found.known_as), sighting.diagnosis.hit
        for at, old in enumerate(state.rows) if index is None else ():
            # With its file lost, only a hit can tell which cause a migrated finding has.
            is_lost = old.is_migrated and state.findings[at].path in self._lost
            if is_lost and old.cause.matches(seen):
                index, state.rows[at] = at, row
                break
        if index is None:
            index = len(state.rows)
            stem = file_stem(found.signature, index)
            state.findings.append(
                structs.replace(found, hits=0, first_case=state.cases, path=f"findings/{stem}.mir")
            )
            state.rows.append(row)
        finding, row = state.findings[index], state.rows[index]
        if (
            not finding.hits
            or finding.path in self._lost
            or sighting.is_realistic > row.has_realistic_hit
        ):
            state.findings[index] = _in_place_of(finding, example)
            row.cause = row.cause.widened(example.cause)
            row.has_realistic_hit, row.allowance, row.is_reduced = sighting.is_realistic, 0, False
            self._write(finding.path, example, row.cause)
            self._lost.discard(finding.path)
        self._count(state, index, example.cause)

    def _count(self, state: State, index: int, cause: Cause) -> None:
        finding, row = state.findings[index], state.rows[index]
        finding.hits += 1
        if cause.name == row.cause.name and (wider := row.cause.widened(cause)) != row.cause:
            row.cause = wider
            if finding.path not in self._lost:
                self._store.write(finding.path, with_record(self._store.read(finding.path), wider))

    def _write(self, path: str, example: Example, cause: Cause) -> None:
        for suffix, text in example.files.items():
            text = with_record(text, cause) if suffix == ".mir" else text
            self._store.write(path.removesuffix(".mir") + suffix, text)

    def _oddity(self, state: State, category: Category, reason: str, text: str) -> Oddity:
        """One example of each is kept, up to a number that keeps the folder small."""
        alike = [oddity for oddity in state.oddities if oddity.category == category]
        same = [oddity for oddity in alike if oddity.reason == reason]
        if same or len(alike) >= _MOST_ODDITIES:
            return (same or alike)[-1]
        oddity = Oddity(category, reason, f"{category}/{file_stem(reason)}.mir")
        self._store.write(oddity.path, text)
        state.oddities.append(oddity)
        return oddity


def _needs(found: Example | Diagnosis) -> tuple[str, ...]:
    """Flags tell unknown bugs apart. A bug of the corpus may have several triggers."""
    return found.cause.trigger if is_in_corpus(found.cause) else found.cause.flags


def _place(state: State, cause: Cause, excuse: str, property_name: str) -> int | None:
    """The row that counts a hit. Past the limit, one of the same property and gravity takes it."""
    for index, row in enumerate(state.rows):
        if (row.cause.name, row.excuse) == (cause.name, excuse) and {*row.needs} <= {
            *cause.trigger
        }:
            return index
    key = property_name, cause.fails[0].kind, excuse
    rows = enumerate(zip(state.findings, state.rows, strict=True))
    alike = [index for index, (f, row) in rows if (f.property, f.kind, row.excuse) == key]
    return alike[-1] if len(alike) >= _MOST_ROWS else None


def _in_place_of(old: Reported, example: Example) -> Reported:
    return structs.replace(
        example.reported, path=old.path, hits=old.hits, first_case=old.first_case
    )


def _add_counts(state: State, job: Job, result: BatchResult) -> None:
    for gap, count in result.left_out.items():
        reason = f"{gap.property}: {gap.reason}"
        if reason not in state.left_out and len(state.left_out) >= _MOST_REASONS:
            reason = f"{gap.property}: for other reasons"
        state.left_out[reason] = state.left_out.get(reason, 0) + count
    for (name, on_new, on_old), count in result.tallies.items():
        tally, side = (
            state.tallies.setdefault(name, Tally()),
            "both" if on_new == on_old else "new" if on_new else "old",
        )
        setattr(tally, side, getattr(tally, side) + count)
    state.balance.add(result.standings)
    state.estimated_balance.add(result.estimated_standings)
    state.reach = result.reach.added_to(state.reach)
    state.deep_cases += result.checked if job.is_deep else 0
    state.allocated_cases += result.allocated
    state.compared_cases += result.compared
    state.untouched_cases += result.untouched
    state.instructions += result.instructions
    state.next_case = max(state.next_case, job.indices.stop)
    state.explored += job.explored


def _grant_reductions(state: State) -> None:
    """By the work done and not by the clock, so that a seed gives the same files on any machine."""
    pairs = zip(state.findings, state.rows, strict=True)
    due = [(f, row) for f, row in pairs if f.fails() and not (row.allowance or row.is_reduced)]
    for _, row in sorted(due, key=lambda pair: KINDS.index(pair[0].kind)):
        if (
            state.shrinking_work + _WORK_FOR_ONE
            <= _WORK_AT_FIRST + _SHARE_OF_WORK * state.instructions
        ):
            row.allowance = _WORK_FOR_ONE
            state.shrinking_work += _WORK_FOR_ONE
