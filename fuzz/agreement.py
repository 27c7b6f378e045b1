"""The property that a second scheduler gives the same output."""

import re
from collections.abc import Iterator
from threading import Lock

from ..model import Config, Failed, Function, Module, Outcome, Scheduled
from ..model.trace import Stage
from ..properties import Finding, LeftOut, Schedule, Undecided, Verdict
from .divergence import difference
from .llvm import Limits, Llvm, open_scheduler

AGREEMENT = "agreement"

_FIRST_STAGE = re.compile(rf"in ({'|'.join(Stage)})")


class Agreement:
    """Both schedulers give the same instructions in the same order, and the same occupancy.

    Register names do not count. Where both have a trace, the finding names the first pick or
    decision that differs.
    """

    __name__ = AGREEMENT

    def __init__(self, tested: str, against: str, limits: Limits, is_asked: bool = True) -> None:
        """A comparison that nobody asked for gives only notes."""
        self.other: Llvm = open_scheduler(against, limits)
        self._names = (tested, against)
        self._is_asked = is_asked
        self._lock = Lock()
        self._batch: tuple[Module, Config] | None = None
        self._outcomes: dict[str, Outcome] = {}

    def __call__(self, schedule: Schedule) -> Iterator[Verdict]:
        ours, against = Scheduled(schedule.after, schedule.trace), self._names[1]
        with self._lock:
            theirs = self._outcome(schedule.module, schedule.before.name, schedule.config)
            if isinstance(theirs, Failed) and theirs.kind in ("not-modelled", "invalid-input"):
                is_rejected = theirs.kind == "invalid-input"
                reason = f"{against} rejects the input" if is_rejected else theirs.message
                yield (Undecided if self._is_asked else LeftOut)(reason)
                return
            found = difference(ours, theirs, self._names)
            if found and ours.trace and self.other.has_trace:
                alone = _only(schedule.module, schedule.before.name)
                (traced,) = self.other.schedule(alone, schedule.config, trace=True)
                found = difference(ours, traced, self._names) or found
        if found:
            stage = _FIRST_STAGE.match(found)
            kind = "divergence" if self._is_asked else "note"
            yield Finding(kind, f"differs from {against}", found, stage=stage[1] if stage else "")

    def _outcome(self, module: Module, name: str, config: Config) -> Outcome:
        """The functions that follow are scheduled too, since a run of LLVM costs more than they."""
        if not self._batch or self._batch[0] is not module or self._batch[1] != config:
            self._batch, self._outcomes = (module, config), {}
        if name not in self._outcomes:
            start = [function.name for function in module.functions].index(name)
            group: list[Function] = module.functions[start : start + self.other.group_size]
            outcomes = self.other.schedule(module.with_functions(group), config)
            self._outcomes = {f.name: outcome for f, outcome in zip(group, outcomes, strict=True)}
        return self._outcomes[name]


def _only(module: Module, name: str) -> Module:
    return module.with_functions([f for f in module.functions if f.name == name])
