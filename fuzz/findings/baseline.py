"""The scheduler that `--against` names, and the properties that compare with it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from threading import RLock
from weakref import WeakKeyDictionary

from ...model import Config, Failed, Module, Outcome, Scheduled
from ...model.trace import Stage
from ...properties import (
    QUICK,
    Finding,
    LeftOut,
    Schedule,
    Undecided,
    Verdict,
    check_schedule,
    compared_costs,
)
from ..divergence import difference
from ..llvm import Llvm, UnsupportedConfig, is_model, open_llvm
from .regressions import deciding_measure, loss, regression
from .runs import as_read

COMPARISONS = ("agreement", "no_regression")

_FIRST_STAGE = re.compile(rf"in ({'|'.join(Stage)})")


class Standing(StrEnum):
    """How a function fares, beside the older build."""

    SAME = "unchanged"
    ALIKE = "changed at about the same cost"
    BETTER = "better"
    WORSE = "worse"
    FIXED = "no longer failing"
    BROKEN = "newly failing"
    FAILING = "failing on both"
    UNKNOWN = "not compared"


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
        self._outcomes = WeakKeyDictionary[Module, dict[tuple[str, Config], Outcome]]()
        self._unequal_starts = WeakKeyDictionary[Module, dict[Config, set[str]]]()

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
        if found and _has_same_code(schedule, theirs) and self._start_apart(schedule):
            yield LeftOut("the recorded occupancy, which differs before either build schedules")
            return
        if found and ours.trace and self.llvm.has_trace:
            with self.lock:
                (traced,) = self.llvm.schedule(_alone(schedule), schedule.config, trace=True)
            found = difference(ours, traced, self._names) or found
        if found:
            stage = _FIRST_STAGE.match(found)
            kind = "divergence" if self._is_asked else "note"
            cause = f"differs from {self._title}"
            yield Finding(kind, cause, found, stage=stage[1] if stage else "")

    def _start_apart(self, schedule: Schedule) -> bool:
        """Versions of LLVM derive different occupancies from the same attributes."""
        if any(map(is_model, self._names)):
            return False
        module, config = schedule.module, schedule.config
        with self.lock:
            known = self._unequal_starts.setdefault(module, {})
            if config not in known:
                with open_llvm(self._names[0], self.llvm.limits) as tested:
                    ours, theirs = (llvm.read_back(module, config) for llvm in (tested, self.llvm))
                known[config] = {
                    one.function.name
                    for one, other in zip(ours, theirs, strict=True)
                    if isinstance(one, Scheduled) and isinstance(other, Scheduled)
                    if one.function.occupancy != other.function.occupancy
                }
            return schedule.before.name in known[config]

    def no_regression(self, schedule: Schedule) -> Iterator[Verdict]:
        """The first measure that clearly differs is no worse, so one may pay for a later one."""
        theirs = self.outcome(schedule.module, schedule.before.name, schedule.config)
        if reason := self.refusal(theirs):
            yield Undecided(reason)
        elif isinstance(theirs, Failed) or _has_same_code(schedule, theirs):
            return
        elif not (costs := compared_costs(schedule, theirs.function)):
            yield Undecided("the tables lack this CPU, so costs cannot be compared")
        elif (measure := deciding_measure(*costs)) and loss(measure, *costs) > 0:
            if self._is_illegal(schedule, theirs):
                yield LeftOut(f"{self.llvm.name} does better only with a schedule that is illegal")
            else:
                yield regression(measure, *costs, self._names, self._title)

    def _is_illegal(self, schedule: Schedule, theirs: Scheduled) -> bool:
        """A fix may cost something."""
        (function,) = (alone := _alone(schedule)).functions

        def breaks_a_rule(judged: Schedule) -> bool:
            verdicts = check_schedule(judged, QUICK)
            return any(isinstance(v, Finding) and v.kind != "note" for v in verdicts)

        their_schedule = Schedule(alone, schedule.before, theirs.function, schedule.config)
        if not breaks_a_rule(their_schedule):
            return False
        # That may be only because the builds spell the input differently.
        with self.lock:
            (reading,) = self.llvm.read_back(alone, schedule.config)
        return breaks_a_rule(replace(their_schedule, before=as_read(function, reading)))

    def standing(self, module: Module, name: str, config: Config, ours: Outcome) -> Standing:
        theirs = self.outcome(module, name, config)
        if self.refusal(theirs):
            return Standing.UNKNOWN
        if isinstance(ours, Failed):
            return Standing.FAILING if isinstance(theirs, Failed) else Standing.BROKEN
        if isinstance(theirs, Failed):
            return Standing.FIXED
        before = next(function for function in module.functions if function.name == name)
        schedule = Schedule(module, before, ours.function, config)
        if _has_same_code(schedule, theirs):
            return Standing.SAME
        if not (costs := compared_costs(schedule, theirs.function)):
            return Standing.UNKNOWN
        if not (measure := deciding_measure(*costs)):
            return Standing.ALIKE
        if loss(measure, *costs) < 0:
            return Standing.BETTER
        return Standing.FIXED if self._is_illegal(schedule, theirs) else Standing.WORSE

    def refusal(self, outcome: Outcome) -> str | None:
        """Why there is nothing to compare with."""
        if isinstance(outcome, Scheduled):
            return None
        rejection = f"{self.llvm.name} rejects the input: {outcome.message}"
        return {"invalid-input": rejection, "not-modelled": outcome.message}.get(outcome.kind)

    def outcome(self, module: Module, name: str, config: Config) -> Outcome:
        """Its neighbours are scheduled too: a run costs more than they, and they may matter."""
        with self.lock:
            known = self._outcomes.setdefault(module, {})
            if (name, config) not in known:
                size = self.llvm.group_size
                start = [function.name for function in module.functions].index(name) // size * size
                group = module.functions[start : start + size]
                try:
                    outcomes = self.llvm.schedule(module.with_functions(group), config)
                except UnsupportedConfig as error:
                    # A patch may add a flag or a CPU.
                    outcomes = [Failed("not-modelled", error.message, "")] * len(group)
                known.update(zip(((f.name, config) for f in group), outcomes, strict=True))
            return known[name, config]


def _alone(schedule: Schedule) -> Module:
    module, name = schedule.module, schedule.before.name
    return module.with_functions([f for f in module.functions if f.name == name])


def _has_same_code(schedule: Schedule, theirs: Outcome) -> bool:
    """Whatever occupancy each records."""
    if isinstance(theirs, Failed):
        return False
    relabelled = replace(theirs.function, header=schedule.after.header)
    return not difference(Scheduled(schedule.after), Scheduled(relabelled))
