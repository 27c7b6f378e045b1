"""Adds finished batches to a campaign's state and folder, strictly in the order of their cases."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..cases.search import Job
from ..findings import is_unexplained
from ..storage import file_stem
from ..store.folder import Store
from ..store.state import Oddity, State
from .work import BatchResult, Confirmed, Hit

_SAMPLED = frozenset(4**power for power in range(20))
_REPEATS_TO_SHRINK = (4**3, 4**5, 4**7)
_MOST_ODDITIES = 20
_MOST_REASONS = 100
_MOST_KEYS = 1000
"""For each property. One whose message differs each time must not fill the memory and the disk."""


@dataclass(slots=True)
class Sample:
    hit: Hit
    count: int
    """Its place among the hits of its key."""
    confirmed: Confirmed | None = None
    shrunk: Confirmed | None = None


class Ledger:
    def __init__(self, state: State, store: Store) -> None:
        self.state = state
        self._store = store
        self._seen = Counter(state.hits)
        self._keys = defaultdict[str, set[str]](set)
        for key in state.hits:
            self._keys[key.partition(": ")[0]].add(key)
        self._symptoms = set(state.feedback.shapes)
        self._shrunk = {name: name in state.shrunk_when_realistic for name in state.shrunk}
        """Also those that are being shrunk, and whether from a realistic input."""

    def assign_keys(self, result: BatchResult) -> None:
        """Puts the property before each key, and gives those past the limit one key together."""
        for index, hit in enumerate(result.hits):
            name = hit.finding.property
            key, keys = f"{name}: {hit.key}", self._keys[name.partition(": ")[0]]
            if key not in keys and len(keys) >= _MOST_KEYS:
                key = f"{name}: a finding for each message, past the first {_MOST_KEYS:,}"
                result.left_out[key] += 1
            keys.add(key)
            result.hits[index] = replace(hit, key=key)
        for symptom, *_ in result.experience.hits:
            if len(self._symptoms) < _MOST_KEYS:
                self._symptoms.add(symptom)
        result.experience.hits = [hit for hit in result.experience.hits if hit[0] in self._symptoms]

    def choose_samples(self, result: BatchResult) -> list[Sample]:
        """The first hit of a key, and then ever rarer ones, in case a second bug shares it."""
        samples = []
        for hit in result.hits:
            self._seen[hit.key] += 1
            # A signal or a hang may not come back the first time, and must not then wait long.
            is_retry = self._seen[hit.key] == 2 and is_unexplained(hit.finding)
            if self._seen[hit.key] in _SAMPLED or is_retry:
                samples.append(Sample(hit, self._seen[hit.key]))
        return samples

    def should_shrink(self, sample: Sample) -> bool:
        """A new signature, its first realistic input, and a few repeats that may be another bug."""
        if not sample.confirmed or (found := sample.confirmed.reported).kind == "note":
            return False
        was_realistic = self._shrunk.get(found.signature)
        is_news = was_realistic is None or found.realistic > was_realistic
        if not (is_news and not found.known) and sample.count not in _REPEATS_TO_SHRINK:
            return False
        self._shrunk[found.signature] = found.realistic or bool(was_realistic)
        return True

    def add(self, job: Job, result: BatchResult, samples: Sequence[Sample]) -> None:
        """Works on a copy, so that a full disk cannot leave half a batch counted."""
        state, sampled = self.state.copy(), {sample.hit: sample for sample in samples}
        state.cases += result.checked
        for hit in result.hits:
            self._count(state, hit, sampled.get(hit))
        for category, reason, text in result.oddities:
            self._oddity(state, category, reason, text).count += 1
        for name, text in state.feedback.learn(result.experience, job).items():
            self._store.keep_case(name, text)
        for reason, count in result.left_out.items():
            if reason not in state.left_out and len(state.left_out) >= _MOST_REASONS:
                reason = f"{reason.partition(': ')[0]}: for other reasons"
            state.left_out[reason] = state.left_out.get(reason, 0) + count
        state.reach = result.reach.added_to(state.reach)
        state.deep_cases += result.checked * job.is_deep
        state.compared_cases += result.compared
        state.instructions += result.instructions
        state.next_case = max(state.next_case, job.indices.stop)
        state.explored += job.explored
        since = state.seconds - (state.timeline[-1][0] if state.timeline else -1)
        if len(state.findings) > len(self.state.findings) or since >= max(1, state.seconds / 50):
            state.timeline.append((state.seconds, state.cases))
        self.state = state

    def _count(self, state: State, hit: Hit, sample: Sample | None) -> None:
        state.hits[hit.key] = state.hits.get(hit.key, 0) + 1
        if sample and sample.confirmed:
            state.signatures[hit.key] = self._keep(state, sample.confirmed, sample.shrunk)
        elif sample:
            # It may be a bug that shows only sometimes.
            self._oddity(state, "unconfirmed", hit.key, hit.text).count += 1
        signature = None if sample and not sample.confirmed else state.signatures.get(hit.key)
        if signature:
            next(f for f in state.findings if f.signature == signature).hits += 1
        else:
            state.unconfirmed += 1

    def _keep(self, state: State, raw: Confirmed, shrunk: Confirmed | None) -> str:
        """The signature of the hit's finding, in which a realistic input replaces a wild one."""
        confirmed, given = shrunk or raw, raw.reported.signature
        if shrunk:
            state.shrunk.setdefault(given, shrunk.reported.signature)
            state.shrunk_when_realistic += [given] * raw.reported.realistic
        elif earlier := state.shrunk.get(given):
            # A known finding is shrunk only as a repeat, which may have been wild.
            if not raw.reported.realistic or given in state.shrunk_when_realistic:
                return earlier
        found = replace(confirmed.reported, hits=0, first_case=state.cases, witness=None)
        old = next((f for f in state.findings if f.signature == found.signature), None)
        if old and old.realistic >= found.realistic:
            return found.signature
        # Under a name of its own, since the saved state may still name the old one.
        stem = f"findings/{file_stem(found.signature)}{'-realistic' * bool(old)}"
        for suffix, text in confirmed.files.items():
            self._store.write(stem + suffix, text)
        found.path = f"{stem}.mir"
        if old:
            found.hits, found.first_case = old.hits, old.first_case
            state.findings[state.findings.index(old)] = found
        else:
            state.findings.append(found)
        return found.signature

    def _oddity(self, state: State, category: str, reason: str, text: str) -> Oddity:
        """One example of each is kept, up to a number that keeps the folder small."""
        alike = [oddity for oddity in state.oddities if oddity.category == category]
        same = [oddity for oddity in alike if oddity.reason == reason]
        if same or len(alike) >= _MOST_ODDITIES:
            return (same or alike)[-1]
        oddity = Oddity(category, reason, f"{category}/{file_stem(reason)}.mir")
        self._store.write(oddity.path, text)
        state.oddities.append(oddity)
        return oddity
