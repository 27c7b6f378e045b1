"""Adds finished batches to a campaign's state and folder, strictly in the order of their cases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .state import Oddity, State
from .store import Store, file_stem
from .work import BatchResult, Confirmed, Hit

_ALWAYS_CONFIRMED = 3
_REPEATS_TO_SHRINK = (1 << 8, 1 << 12, 1 << 16)
_MOST_ODDITIES = 20


@dataclass(slots=True)
class Sample:
    hit: Hit
    count: int
    """Its place among the hits of its key."""
    confirmed: Confirmed | None = None
    is_shrunk: bool = False
    shrunk: Confirmed | None = None
    unconfirmed_case: str = ""
    """As MIR, for a hit that did not come back: it may be a bug that shows only sometimes."""


class Ledger:
    def __init__(self, state: State, store: Store) -> None:
        self.state = state
        self._store = store
        self._seen = Counter(state.hits)
        self._being_shrunk = set(state.shrunk)
        self.known: set[str] = set()

    def choose_samples(self, result: BatchResult) -> list[Sample]:
        """The first few hits of a key, and then ever rarer ones, in case a second bug shares it."""
        samples = []
        for hit in result.hits:
            self._seen[hit.key] += 1
            count = self._seen[hit.key]
            if count <= _ALWAYS_CONFIRMED or count.bit_count() == 1:
                samples.append(Sample(hit, count))
        return samples

    def should_shrink(self, sample: Sample) -> bool:
        """Each new signature once, and a few repeats to see that they are the same bug."""
        if not sample.confirmed or sample.confirmed.reported.kind == "note":
            return False
        signature = sample.confirmed.reported.signature
        is_new = signature not in self.known and signature not in self._being_shrunk
        self._being_shrunk.add(signature)
        return is_new or sample.count in _REPEATS_TO_SHRINK

    def add(self, result: BatchResult, samples: Sequence[Sample]) -> None:
        """Works on a copy, so that Ctrl-C or a full disk cannot leave half a batch counted."""
        state, sampled = self.state.copy(), {sample.hit: sample for sample in samples}
        for hit in result.hits:
            state.hits[hit.key] = state.hits.get(hit.key, 0) + 1
            sample = sampled.get(hit)
            if sample and sample.confirmed:
                state.signatures[hit.key] = self._keep(state, sample.confirmed, sample.shrunk)
            elif sample:
                self._oddity(state, "unconfirmed", hit.key, sample.unconfirmed_case).count += 1
            signature = None if sample and not sample.confirmed else state.signatures.get(hit.key)
            if signature:
                next(f for f in state.findings if f.signature == signature).hits += 1
            else:
                state.unconfirmed += 1
        for category, reason, text in result.oddities:
            self._oddity(state, category, reason, text).count += 1
        state.left_out = dict(Counter(state.left_out) + result.left_out)
        state.cases += result.checked
        state.deep_cases += result.checked * result.is_deep
        state.compared_cases += result.compared
        state.instructions += result.instructions
        state.next_case = result.indices.stop
        self.state = state

    def mark_known(self) -> None:
        for finding in self.state.findings:
            finding.known = finding.signature in self.known

    def _keep(self, state: State, raw: Confirmed, shrunk: Confirmed | None) -> str:
        """The signature of the finding that the hit belongs to."""
        confirmed, findings = shrunk or raw, state.findings
        if shrunk:
            state.shrunk.setdefault(raw.reported.signature, shrunk.reported.signature)
        elif earlier := state.shrunk.get(raw.reported.signature):
            return earlier
        signature = confirmed.reported.signature
        if all(finding.signature != signature for finding in findings):
            stem = f"findings/{file_stem(signature)}"
            self._store.write(f"{stem}.mir", confirmed.text)
            self._store.write(f"{stem}.log", confirmed.log)
            known = signature in self.known
            findings.append(
                replace(confirmed.reported, path=f"{stem}.mir", hits=0, known=known, witness=None)
            )
        return signature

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
