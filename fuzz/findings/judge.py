"""Schedules a module and checks properties on each of its functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...model import Config, Failed, Function, Module, Outcome, Scheduled
from ...model.mir import narrow_vcc
from ...properties import (
    METAMORPHIC,
    QUICK,
    Property,
    Schedule,
    check_schedule,
    without_debug_instructions,
)
from ..llvm import Llvm, logs
from .baseline import COMPARISONS, Baseline
from .inheritance import introduced
from .judgement import Judgement, failure_verdicts, raises_doubt
from .runs import as_read, with_trace

MOST_TRACED = 1000
"""Instructions. The time that LLVM takes to print a trace grows with the square of that."""

_METAMORPHIC = {check.__name__ for check in METAMORPHIC}
_NEED_ONLY_THE_OUTPUT = {*COMPARISONS, *(check.__name__ for check in QUICK)}


Extras = Callable[[Function], Sequence[Property]]


@dataclass(frozen=True, slots=True)
class Judge:
    llvm: Llvm
    properties: tuple[Property, ...] = ()
    baseline: Baseline | None = None
    """An older build. What fails there too is not held against this one."""
    most_traced: int = MOST_TRACED

    def only(self, *names: str) -> "Judge":
        return replace(self, properties=tuple(p for p in self.properties if p.__name__ in names))

    def plus(self, *properties: Property) -> "Judge":
        return replace(self, properties=(*self.properties, *properties))

    @property
    def needs_reruns(self) -> bool:
        """Also whether a property may read the trace."""
        return any(check.__name__ not in _NEED_ONLY_THE_OUTPUT for check in self.properties)

    def quickly(self, module: Module, config: Config) -> list[Judgement]:
        """One run of LLVM, for functions that are numbered and spelled as LLVM prints them.

        A function that raises a doubt is judged again, with its trace and as LLVM reads it.
        """
        judgements = self._scheduled(module, config)
        for judgement in judgements:
            function, outcome = judgement.function, judgement.outcome
            if isinstance(outcome, Scheduled):
                cpu = config.target(module.attributes(function))
                before = narrow_vcc(function) if cpu and cpu.wave_size == 32 else function
                schedule = Schedule(module, before, outcome.function, config)
                judgement.verdicts = check_schedule(schedule, self.properties)
        doubted = [j for j in judgements if any(map(raises_doubt, j.verdicts))]
        self._examine(module, config, doubted, reruns=False)
        self._drop_inherited(module, config, doubted)
        return judgements

    def fully(
        self, module: Module, config: Config, extras: Extras = lambda _: ()
    ) -> list[Judgement]:
        """For any input, with the trace if there is one. `extras` gives a function more checks."""
        return self._judged(module, config, self._scheduled(module, config), extras)

    def last(self, module: Module, config: Config) -> Judgement:
        """`fully`, where the other functions are there only for what they leave behind in LLVM."""
        return self._judged(module, config, self._scheduled(module, config)[-1:])[0]

    def _judged(
        self, module: Module, config: Config, judgements: list[Judgement],
        extras: Extras = lambda _: (),
    ) -> list[Judgement]:  # fmt: skip
        self._examine(module, config, judgements, self.needs_reruns, extras)
        self._drop_inherited(module, config, judgements)
        return judgements

    def _scheduled(self, module: Module, config: Config) -> list[Judgement]:
        outcomes = zip(module.functions, self.llvm.schedule(module, config), strict=True)
        return [Judgement(f, outcome, failure_verdicts(outcome)) for f, outcome in outcomes]

    def _examine(
        self, module: Module, config: Config, judgements: list[Judgement], reruns: bool,
        extras: Extras = lambda _: (),
    ) -> None:  # fmt: skip
        """Gives each judgement its trace and its verdicts."""
        llvm = self.llvm

        def again(functions: list[Function], trace: bool = False) -> dict[str, Outcome]:
            outcomes = llvm.schedule(module.with_functions(functions), config, trace)
            return dict(zip((function.name for function in functions), outcomes, strict=True))

        scheduled = [
            j.function for j in judgements if isinstance(j.outcome, Scheduled) and self.properties
        ]
        second_runs = again([j.function for j in judgements if self._is_worth_tracing(j)], True)
        rerun = scheduled if reruns else []
        second_runs |= again(
            [f for f in rerun if not isinstance(second_runs.get(f.name), Scheduled)]
        )
        debugged = [f for f in rerun if any(i.is_debug for i in f.instructions())]
        stripped = again(list(map(without_debug_instructions, debugged)))
        readings = llvm.read_back(module.with_functions(scheduled), config)
        befores = {f: as_read(f, reading) for f, reading in zip(scheduled, readings, strict=True)}
        for judgement in judgements:
            function = judgement.function
            outcome = judgement.outcome = with_trace(
                judgement.outcome, second_runs.get(function.name)
            )
            judgement.verdicts = failure_verdicts(outcome)
            if isinstance(outcome, Failed) or function not in befores:
                continue
            schedule = Schedule(module, befores[function], outcome.function, config, outcome.trace)
            if reruns:
                schedule.second_run = second_runs.get(function.name)
                schedule.without_debug = stripped.get(function.name)
                schedule.measured_cpu = schedule.cpu and llvm.measured(schedule.cpu, config)
            judgement.verdicts = check_schedule(schedule, (*self.properties, *extras(function)))
            if len(module.functions) > 1:
                self._repeat_metamorphic_alone(module, config, judgement)

    def _is_worth_tracing(self, judgement: Judgement) -> bool:
        """A run that met a limit would meet it again, and only properties read a passing one's."""
        if isinstance(outcome := judgement.outcome, Failed):
            is_futile = outcome.message == logs.OVER_LIMIT
        else:
            is_futile = not self.properties
        return self.llvm.has_trace and judgement.function.size <= self.most_traced and not is_futile

    def _repeat_metamorphic_alone(
        self, module: Module, config: Config, judgement: Judgement
    ) -> None:
        """Each run had other neighbours, and LLVM keeps state from one function to the next."""
        if any(finding.property in _METAMORPHIC for finding in judgement.findings):
            own = module.with_functions([judgement.function])
            (alone,) = Judge(self.llvm, METAMORPHIC).fully(own, config)
            others = [v for v in judgement.verdicts if v.property not in _METAMORPHIC]
            judgement.verdicts = others + alone.verdicts

    def _drop_inherited(self, module: Module, config: Config, judgements: list[Judgement]) -> None:
        if not (baseline := self.baseline):
            return
        suspects = [j for j in judgements if any(map(raises_doubt, j.verdicts))]
        olds = [
            Judgement(j.function, baseline.outcome(module, j.function.name, config))
            for j in suspects
        ]
        names = {v.property for j in suspects for v in j.verdicts if raises_doubt(v)}
        judge = replace(self.only(*names), baseline=None)
        comparable = [old for old in olds if not baseline.refusal(old.outcome)]
        with baseline.lock:
            replace(judge, llvm=baseline.llvm)._examine(
                module, config, comparable, judge.needs_reruns
            )
        for new, old in zip(suspects, olds, strict=True):
            untraced = new
            if isinstance(new.outcome, Scheduled) and new.outcome.trace and not old.outcome.trace:
                untraced = Judgement(new.function, replace(new.outcome, trace=None))
                replace(judge, most_traced=-1)._examine(
                    module, config, [untraced], judge.needs_reruns
                )
            verdicts = (introduced(v, untraced, old, baseline) for v in new.verdicts)
            new.verdicts = list(dict.fromkeys(verdicts))
