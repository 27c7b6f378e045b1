"""The scheduler that `--against` names, and the properties that compare with it."""

import re
from collections.abc import Iterator
from threading import RLock

from ...model import Config, Module, Outcome, Scheduled
from ...model.trace import Stage
from ...properties import Costs, Finding, LeftOut, Schedule, Undecided, Verdict, compared_costs
from ..divergence import difference
from ..llvm import Llvm, is_model

COMPARISONS = ("agreement", "no_regression")

_FIRST_STAGE = re.compile(rf"in ({'|'.join(Stage)})")
_LEAST_PERCENT = 10
_MEASURES = {
    "spills": ("more spills", "registers to spill", 1),
    "waves": ("lower occupancy", "waves", 1),
    "cycles": ("a longer schedule", "estimated cycles", 10),
    "vgprs": ("more vector pressure", "VGPRs", 4),
    "sgprs": ("more scalar pressure", "SGPRs", 4),
}
"""What to call a change for the worse, the unit, and the least change that counts."""


class Baseline:
    def __init__(self, llvm: Llvm, tested: str, is_asked: bool = True) -> None:
        """A comparison that nobody asked for gives only notes."""
        self.llvm = llvm
        self.lock = RLock()
        """The shrinker's threads share the one scheduler."""
        self._names = (tested, llvm.name)
        self._title = llvm.name if is_model(llvm.name) else "the other build"
        """For signatures, which must hold wherever a build is."""
        self._is_asked = is_asked
        self._batch: tuple[Module, Config] | None = None
        self._outcomes: dict[str, Outcome] = {}

    def agreement(self, schedule: Schedule) -> Iterator[Verdict]:
        """Both schedulers give the same instructions in the same order, and the same occupancy.

        Register names do not count. Where both have a trace, the finding names the first pick or
        decision that differs.
        """
        ours, name = Scheduled(schedule.after, schedule.trace), schedule.before.name
        theirs = self.outcome(schedule.module, name, schedule.config)
        if reason := self.refusal(theirs):
            yield (Undecided if self._is_asked else LeftOut)(reason)
            return
        found = difference(ours, theirs, self._names)
        if found and ours.trace and self.llvm.has_trace:
            alone = [function for function in schedule.module.functions if function.name == name]
            with self.lock:
                (traced,) = self.llvm.schedule(
                    schedule.module.with_functions(alone), schedule.config, trace=True
                )
            found = difference(ours, traced, self._names) or found
        if found:
            stage = _FIRST_STAGE.match(found)
            kind = "divergence" if self._is_asked else "note"
            cause = f"differs from {self._title}"
            yield Finding(kind, cause, found, stage=stage[1] if stage else "")

    def no_regression(self, schedule: Schedule) -> Iterator[Verdict]:
        """The first measure that clearly differs is no worse, so one may pay for a later one."""
        theirs = self.outcome(schedule.module, schedule.before.name, schedule.config)
        if reason := self.refusal(theirs):
            yield Undecided(reason)
        elif isinstance(theirs, Scheduled) and difference(Scheduled(schedule.after), theirs):
            if costs := compared_costs(schedule, theirs.function):
                yield from self._regression(*costs)
            else:
                yield Undecided("the tables lack this CPU, so costs cannot be compared")

    def _regression(self, new: Costs, old: Costs) -> Iterator[Finding]:
        for measure, (cause, unit, least) in _MEASURES.items():
            now, was = getattr(new, measure), getattr(old, measure)
            loss = was - now if measure == "waves" else now - was
            if abs(loss) >= max(least, (least > 1) * was * _LEAST_PERCENT / 100):
                if loss > 0:
                    message = f"{now} {unit} with {self._names[0]}, but {was} with {self._names[1]}"
                    yield Finding("divergence", f"{cause} than {self._title}", message)
                return

    def refusal(self, outcome: Outcome) -> str | None:
        """Why there is nothing to compare with."""
        if isinstance(outcome, Scheduled):
            return None
        rejection = f"{self.llvm.name} rejects the input"
        return {"invalid-input": rejection, "not-modelled": outcome.message}.get(outcome.kind)

    def outcome(self, module: Module, name: str, config: Config) -> Outcome:
        """Its neighbours are scheduled too: a run costs more than they, and they may matter."""
        with self.lock:
            if not self._batch or self._batch[0] is not module or self._batch[1] != config:
                self._batch, self._outcomes = (module, config), {}
            if name not in self._outcomes:
                size = self.llvm.group_size
                start = [function.name for function in module.functions].index(name) // size * size
                group = module.functions[start : start + size]
                outcomes = self.llvm.schedule(module.with_functions(group), config)
                self._outcomes.update(zip((f.name for f in group), outcomes, strict=True))
            return self._outcomes[name]
