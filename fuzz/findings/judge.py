"""Checks properties on the functions of a case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...model import Config, Failed, Function, Outcome, Scheduled
from ...properties import (
    METAMORPHIC,
    Finding,
    Property,
    Run,
    Verdict,
    check_outcome,
    check_schedule,
)
from ...properties.comparing import COMPARISONS, Standing, compare, refusal
from ...properties.comparing.differences import has_same_code
from ..cases import Case
from ..cases.files.flags import for_old_side
from ..llvm import Llvm
from ..runs import Executor, Stops, executor_for
from .inheritance import introduced
from .records import Judgement

Checks = Mapping[Function, Sequence[Property]]


@dataclass(frozen=True, slots=True)
class Judge:
    llvm: Llvm
    properties: tuple[Property, ...] = ()
    other: Llvm | None = None
    """The scheduler that comparisons ask."""
    is_patch: bool = False
    """Whether that is an older build. What fails there too is not held against this one."""
    is_screening: bool = False
    """Whether runs get a short time limit, and no second try."""
    explains: bool = True
    """Whether a finding gets a trace, and so its stage."""
    counts_old_failures: bool = False
    """Whether the older build is judged wherever it differs, and not only where this one fails."""
    old_flags: tuple[str, ...] | None = None
    """Those of the older build, in place of a case's own."""

    @property
    def builds(self) -> list[Llvm]:
        return [self.llvm, self.other] if self.other else [self.llvm]

    def only(self, *names: str) -> "Judge":
        return replace(self, properties=tuple(p for p in self.properties if p.name in names))

    def without(self, *names: str) -> "Judge":
        return replace(self, properties=tuple(p for p in self.properties if p.name not in names))

    def old_config(self, config: Config) -> Config:
        if self.old_flags is None:
            return config
        return replace(config, flags=for_old_side(self.old_flags, config.flags))

    def plus(self, *properties: Property) -> "Judge":
        return replace(self, properties=(*self.properties, *properties))

    def alone(self, llvm: Llvm | None = None) -> "Judge":
        """Of one build, with no comparison."""
        own = tuple(p for p in self.properties if p.name not in COMPARISONS)
        return Judge(llvm or self.llvm, own, is_screening=self.is_screening)

    def last(self, case: Case) -> Judgement:
        """The other functions are there only for what they leave behind in LLVM."""
        return self.judge(case, {case.function: ()})[0]

    def judge(
        self, case: Case, extras: Checks | None = None, stops: Stops | None = None
    ) -> list[Judgement]:
        """Of all functions, or else of those in `extras`, with the further checks that it gives."""
        extras = dict.fromkeys(case.module.functions, ()) if extras is None else extras
        checks = {
            function: [p for p in (*self.properties, *more) if case.config.scheduler in p.passes]
            for function, more in extras.items()
        }
        old = self.other and (self.other, self.old_config(case.config))
        runs = executor_for(case, self.llvm, old, self.is_screening, {} if stops is None else stops)
        judgements = self._judged(runs, checks)
        if self.is_patch and runs.old:
            self._compare(runs, runs.old, checks, judgements)
        return judgements

    def failing(self, case: Case, is_wanted: Callable[[Finding], bool]) -> Iterator[Function]:
        """For screening. Where only a death is asked for, no more runs than needed are made."""

        def has_one(verdicts: Sequence[Verdict]) -> bool:
            return any(isinstance(v, Finding) and is_wanted(v) for v in verdicts)

        if self.properties or self.is_patch or case.config.in_pipeline:
            judgements = replace(self, explains=False, is_screening=True).judge(case)
            return (judgement.function for judgement in judgements if has_one(judgement.verdicts))
        return self.llvm.failing_with(
            case.module, case.config, lambda f: has_one(check_outcome(f, case.config.scheduler))
        )

    def _judged(self, runs: Executor, checks: Checks) -> list[Judgement]:
        """What raises a doubt is judged again, with its trace and as LLVM reads it."""
        needs = {f: {kind for p in own for kind in p.needs} for f, own in checks.items()}
        for function, kinds in needs.items():
            if isinstance(runs.outcome(function), Failed) or not checks[function]:
                kinds.clear()
            elif kinds - {Run.OLD} or not runs.case.is_canonical:
                kinds.add(Run.READ_BACK)
        first = self._examined(runs, checks, needs)
        closer = {Run.READ_BACK, Run.TRACED} if self.explains else {Run.READ_BACK}
        doubted = {
            f: needs[f] | (closer if j.schedule else closer - {Run.READ_BACK})
            for f, j in first.items()
            if j.doubts or (j.findings and not self.is_screening)
        }
        again = {function: kinds for function, kinds in doubted.items() if kinds != needs[function]}
        judgements = first | self._examined(runs, checks, again)
        for judgement in judgements.values() if len(runs.case.module.functions) > 1 else ():
            _repeat_metamorphic_alone(runs, judgement)
        return list(judgements.values())

    def _examined(
        self, runs: Executor, checks: Checks, needs: Mapping[Function, set[Run]]
    ) -> dict[Function, Judgement]:
        for kind in Run:
            runs.prepare(kind, [function for function in needs if kind in needs[function]])
        judgements, scheduler = {}, runs.case.config.scheduler
        for function, kinds in needs.items():
            outcome = runs.outcome(function, Run.TRACED in kinds)
            verdicts = check_outcome(outcome, scheduler)
            judgements[function] = judged = Judgement(function, outcome, verdicts)
            if isinstance(outcome, Scheduled) and checks[function]:
                schedule = judged.schedule = runs.schedule(
                    function, outcome, Run.READ_BACK in kinds
                )
                if schedule.cpu and any(Run.TRACED in p.needs for p in checks[function]):
                    schedule.measured_cpu = self._measuring(runs).measured(
                        schedule.cpu, schedule.config
                    )
                judged.verdicts += check_schedule(schedule, checks[function])
                is_compared = any(p.name in COMPARISONS for p in checks[function])
                if runs.old and self.is_patch and is_compared:
                    judged.standing, judged.costs, _ = compare(schedule)
                    judged.old_outcome = runs.old.outcome(function)
        return judgements

    def _measuring(self, runs: Executor) -> Llvm:
        """A patch must not teach us its own occupancy steps."""
        old = runs.old.llvm if runs.old and self.is_patch else runs.llvm
        return old if old.release == runs.llvm.release else runs.llvm

    def _compare(
        self, runs: Executor, old_runs: Executor, checks: Checks, judgements: list[Judgement]
    ) -> None:
        name, old_checks = old_runs.llvm.name, dict[Function, list[Property]]()
        for new in judgements:
            names = {doubt.property for doubt in new.doubts}
            if self.counts_old_failures and _differ(new.outcome, old_runs.outcome(new.function)):
                names.update(p.name for p in self.alone().properties)
            if names:
                old_checks[new.function] = [p for p in checks[new.function] if p.name in names]
        olds = {old.function: old for old in self._judged(old_runs, old_checks)}
        for new in (judgement for judgement in judgements if judgement.function in olds):
            function, untraced, old = new.function, new, olds[new.function]
            if new.schedule and new.doubts and new.outcome.trace and not old.outcome.trace:
                untraced = self._examined(runs, old_checks, {function: {Run.READ_BACK}})[function]
            new.old, new.own_findings, new.old_outcome = old, new.findings, old.outcome
            kept = {doubt: introduced(doubt, untraced, old, name) for doubt in new.doubts}
            new.verdicts = list(dict.fromkeys(kept.get(v, v) for v in new.verdicts))
            if any(finding.kind not in ("note", "divergence") for finding in new.findings):
                new.standing = Standing.BROKEN
            elif isinstance(new.outcome, Failed):
                new.standing = Standing.UNKNOWN if refusal(old.outcome, name) else Standing.FAILING


def _differ(ours: Outcome, theirs: Outcome) -> bool:
    if isinstance(ours, Failed) or isinstance(theirs, Failed):
        return True
    return ours.function.occupancy != theirs.function.occupancy or not has_same_code(ours, theirs)


def _repeat_metamorphic_alone(runs: Executor, judgement: Judgement) -> None:
    """Each run had other neighbours, and LLVM keeps state from one function to the next."""
    names = {check.name for check in METAMORPHIC} & {f.property for f in judgement.findings}
    if names:
        judge = Judge(runs.llvm, METAMORPHIC).only(*names)
        (alone,) = judge.judge(runs.case.with_functions([judgement.function]))
        judgement.verdicts = [v for v in judgement.verdicts if v.property not in names]
        judgement.verdicts += alone.verdicts
