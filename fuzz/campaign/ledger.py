"""Adds finished batches to a campaign's state and folder, strictly in the order of their cases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .state import Oddity, State
from .store import Store, file_stem
from .work import BatchResult, Confirmed, Hit

_ALWAYS_CONFIRMED = 3
_MOST_ODDITIES = 20


class Ledger:
    def __init__(self, state: State, store: Store) -> None:
        self.state = state
        self._store = store
        self._seen = Counter(state.hits)
        self.known: set[str] = set()

    def choose_samples(self, result: BatchResult) -> list[Hit]:
        """The first few hits of a key, and then ever rarer ones, in case a second bug shares it."""
        samples = []
        for hit in result.hits:
            self._seen[hit.key] += 1
            count = self._seen[hit.key]
            if count <= _ALWAYS_CONFIRMED or count.bit_count() == 1:
                samples.append(hit)
        return samples

    def add(self, result: BatchResult, samples: Sequence[tuple[Hit, Confirmed | None]]) -> None:
        """Works on a copy, so that Ctrl-C or a full disk cannot leave half a batch counted."""
        state, confirmations = self.state.copy(), dict(samples)
        for hit in result.hits:
            state.hits[hit.key] = state.hits.get(hit.key, 0) + 1
            if confirmed := confirmations.get(hit):
                self._keep(state, confirmed)
                state.signatures[hit.key] = confirmed.reported.signature
            signature = (
                None if hit in confirmations and not confirmed else state.signatures.get(hit.key)
            )
            if signature:
                next(f for f in state.findings if f.signature == signature).hits += 1
            else:
                state.unconfirmed += 1
        for category, reason, text in result.oddities:
            self._oddity(state, category, reason, text).count += 1
        state.left_out = dict(Counter(state.left_out) + result.left_out)
        state.cases += result.checked
        state.deep_cases += result.checked * result.is_deep
        state.instructions += result.instructions
        state.next_case = result.indices.stop
        self.state = state

    def mark_known(self) -> None:
        for finding in self.state.findings:
            finding.known = finding.signature in self.known

    def _keep(self, state: State, confirmed: Confirmed) -> None:
        signature, findings = confirmed.reported.signature, state.findings
        if all(finding.signature != signature for finding in findings):
            stem = f"findings/{file_stem(signature)}"
            self._store.write(f"{stem}.mir", confirmed.text)
            self._store.write(f"{stem}.log", confirmed.log)
            known = signature in self.known
            findings.append(
                replace(confirmed.reported, path=f"{stem}.mir", hits=0, known=known, witness=None)
            )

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
