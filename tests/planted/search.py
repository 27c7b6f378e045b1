"""A campaign's batches on the model, and whether their findings are due to a planted fault."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from gcnfuzz.fuzz.campaign.screening import run_batch
from gcnfuzz.fuzz.campaign.tools import Rules
from gcnfuzz.fuzz.cases.search import Group
from gcnfuzz.fuzz.causes import Known

from .planting import Watch

_CHECKED_TOGETHER = 3


@dataclass(frozen=True)
class _Ready:
    """A batch whose cases are made already."""

    group: Group

    def groups(self):
        return [self.group]


def rules_for(setup):
    with setup.open() as judge:
        return Rules(setup, tuple(llvm.identity for llvm in judge.builds), Known())


class Trial:
    """Some cases, checked once on the model as it is, and then under each fault that they meet."""

    def __init__(self, rules, group, is_deep, faults):
        self._rules, self._group, self._is_deep = rules, group, is_deep
        self._watch = Watch()
        with self._watch.recording(faults):
            self.result = run_batch(rules, _Ready(group), is_deep)
        # The model copies LLVM's bugs.
        self._failing_anyway = {hit.case.function.name for hit in _failing(self.result)}
        self.changed = Counter()
        """For each fault, the cases that were checked with another schedule."""

    def detection(self, fault):
        """The first finding under the fault, on a case that has none without it."""
        case = self._group.case
        suspects = (n for n in self._watch.changed_by(fault) if n not in self._failing_anyway)
        while names := set(islice(suspects, _CHECKED_TOGETHER)):
            self.changed[fault.name] += len(names)
            own = case.with_functions([f for f in case.module.functions if f.name in names])
            batch = _Ready(replace(self._group, case=own))
            with fault.planted():
                if hits := _failing(run_batch(self._rules, batch, self._is_deep)):
                    return hits[0]
        return None


def _failing(result):
    hits = (sighting.diagnosis.hit for sighting in result.sightings)
    return [hit for hit in hits if hit.finding.kind != "note"]
