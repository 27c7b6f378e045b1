"""What the two LLVM runners share: batching, and finding out which function died and why."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ...model import (
    PRE_RA,
    Config,
    Failed,
    Function,
    InputError,
    Module,
    Outcome,
    Scheduled,
    flag_name,
    read_module,
)
from ...model.mir import narrow_vcc
from ...model.target import Cpu
from ...properties import DEATHS
from ..limits import Limits
from . import logs
from .embedded.locate import EMBEDDED_RELEASE
from .input_faults import complaint_in, input_fault
from .occupancy import measure_steps

STRATEGIES = (
    "max-occupancy", "max-ilp", "max-memory-clause", "coexec", "iterative-ilp", "iterative-minreg",
    "iterative-maxocc",
)  # fmt: skip

_EMPTY_FUNCTION = "name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n"


@dataclass(frozen=True, slots=True)
class Death:
    """The process ended without an answer for any function."""

    status: int
    log: str


class Program(NamedTuple):
    """What a full compile starts from."""

    text: bytes
    is_mir: bool = False


class Output(NamedTuple):
    text: str
    log: str
    seconds: float


_Deaths = list[tuple[list[Function], Death]]


class Died(InputError):
    """A full compile gave no code."""

    def __init__(self, llvm: str, failure: Failed) -> None:
        message = f"{llvm} cannot compile this IR: {failure.message}"
        super().__init__(message, logs.rejected_line(failure.log))
        self.failure = failure

    def __reduce__(self) -> tuple[type[InputError], tuple[str, int | None]]:
        return InputError, (self.message, self.line)


class Llvm(ABC):
    """A real LLVM as a `Scheduler`. Close it, or use it in a `with` statement."""

    name: str
    version: str
    release: int
    """The major version."""
    has_trace: bool
    has_back_end = True
    """Whether it can compile to assembly."""
    has_our_tables = True
    """Whether it has every CPU, flag and opcode that we know of, and need not be asked."""
    cost_of_a_death = 8
    """In the time of small functions that pass."""
    group_size: int
    """The most functions for one process, which weighs its start-up against what a crash loses."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._accepted: dict[Config, bool] = {}
        self._latest_seconds = 0.0
        self._measured: dict[Cpu, Cpu | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def identity(self) -> str:
        """Differs between two builds of one version."""
        return self.version

    def is_same_build(self, other: "Llvm") -> bool:
        return self.name == other.name

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(
        self, module: Module, config: Config, trace: bool, limits: Limits
    ) -> list[Outcome] | Death:
        """Schedule the module in a process with clean state."""

    @property
    def reference(self) -> "Llvm":
        """One that no patch has changed."""
        return self

    def _passes_on_reference(self, module: Module, config: Config) -> bool:
        """A reference that cannot parse the input has nothing against it."""
        with suppress(InputError):
            if self.reference is self:
                return False
            kept = (
                f for f in config.flags if flag_name(f) in ("mattr", *config.scheduler.switches)
            )
            (outcome,) = self.reference.schedule(module, replace(config, flags=(*kept,)))
            return isinstance(outcome, Scheduled) or logs.rejected_line(outcome.log) is not None
        return True

    def _may_have_strategy(self, name: str) -> bool:
        """An llc may have a strategy of the user's own."""
        return name in STRATEGIES

    @abstractmethod
    def _compile(
        self, program: Program, config: Config, trace: bool, memory_bytes: int, seconds: int
    ) -> tuple[int, bytes, bytes]:
        """As far as the flags say: the exit status, the output and the log."""

    def compile(
        self, program: Program, config: Config, flags: Sequence[str], trace: bool = False,
        is_screening: bool = False,
    ) -> Output:  # fmt: skip
        """With llc's own pipeline, which MIR enters at the pre-RA scheduler. Raises `Died`."""
        self._refuse_unknown_strategy(config)
        start = [f"-start-before={PRE_RA.argument}"] if program.is_mir else []
        whole = replace(config, flags=(*config.flags, *start, *flags))
        memory, seconds = self.limits.for_compile(len(program.text), is_screening)
        status, output, raw_log = self._compile(program, whole, trace, memory, seconds)
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log[: logs.BEFORE_ANY_TRACE] if trace else log)
        if status != 0 or logs.has_error(log):
            raise Died(self.name, logs.read_compile_failure(status, log, seconds))
        return Output(output.decode(errors="replace"), log, self._latest_seconds)

    def lower(self, ir: bytes, config: Config) -> str:
        """The MIR that the scheduler gets, for IR as text or bitcode."""
        return self.compile(Program(ir), config, config.scheduler.stop_before).text

    def accepts(self, config: Config) -> bool:
        """Whether this LLVM has the CPU and every flag."""
        if config not in self._accepted:
            try:
                self.require(config)
                self._accepted[config] = True
            except logs.UnsupportedConfig:
                self._accepted[config] = False
        return self._accepted[config]

    def require(self, config: Config) -> None:
        """A build that crashes under a flag has that flag, and must be tested with it."""
        (outcome,) = self.schedule(read_module(_EMPTY_FUNCTION), config)
        if isinstance(outcome, Failed) and outcome.kind not in DEATHS:
            raise logs.UnsupportedConfig(f"{self.name} cannot run with {config}: {outcome.message}")

    def schedule(
        self, module: Module, config: Config, trace: bool = False, is_screening: bool = False
    ) -> list[Outcome]:
        """A function that meets the time limit gets a much longer second try, unless it is traced.

        Screening has a shorter limit, and no second try.
        """
        limits = self.limits.for_screening() if is_screening else self.limits
        deaths: _Deaths = []
        outcomes = dict(self._outcomes(module, config, trace and self.has_trace, limits, deaths))
        for function, outcome in outcomes.items() if not (trace or is_screening) else ():
            if isinstance(outcome, Failed) and outcome.rule == logs.STUCK:
                outcomes[function] = self._second_try(module.with_functions([function]), config)
        if not trace:
            self._pin(deaths, outcomes, module, config, limits)
        return [self._blame(module, f, config, outcomes[f]) for f in module.functions]

    def _pin(
        self, deaths: _Deaths, outcomes: dict[Function, Outcome], module: Module, config: Config,
        limits: Limits,
    ) -> None:  # fmt: skip
        """A death that none of its functions repeats goes to the last, which needs the others."""
        settled = {f for f, o in outcomes.items() if isinstance(o, Failed) or o.slower_than}
        for group, death in sorted(deaths, key=lambda pair: len(pair[0])):
            if not settled.isdisjoint(group):
                continue
            settled.update(group)
            if logs.is_out_of_time(death.status):
                # The functions of a process share its time, which a slow build may simply use up.
                part = module.with_functions(group)
                death = self._execute(part, config, False, limits.for_second_try())
            if isinstance(death, Death):
                failure = logs.read_failure(death.status, death.log, config)
                if failure.kind in DEATHS:
                    outcomes[group[-1]] = failure
                    return

    def _second_try(self, alone: Module, config: Config) -> Outcome:
        limits, size = self.limits.for_second_try(), alone.functions[0].size
        ((_, outcome),) = self._outcomes(alone, config, False, limits)
        if isinstance(outcome, Scheduled):
            limit = self.limits.cpu_seconds(size)
            return replace(outcome, slower_than=limit, seconds=self._latest_seconds)
        message = f"stuck: it did not finish in a second try of {limits.cpu_seconds(size)} s"
        return replace(outcome, message=message) if outcome.rule == logs.STUCK else outcome

    def failing_with(
        self, module: Module, config: Config, is_wanted: Callable[[Failed], bool]
    ) -> Iterator[Function]:
        """For screening. Only as much runs as is asked for, and nothing again for its output."""
        limits = self.limits.for_screening()
        for function, outcome in self._outcomes(module, config, False, limits):
            if isinstance(outcome, Failed) and is_wanted(outcome):
                if self._blame(module, function, config, outcome) is outcome:
                    yield function

    def _outcomes(
        self, module: Module, config: Config, trace: bool, limits: Limits,
        deaths: _Deaths | None = None,
    ) -> Iterator[tuple[Function, Outcome]]:  # fmt: skip
        """Without a list for the deaths that blame no function, only failures are sure to come."""
        needs_output, deaths = deaths is not None, [] if deaths is None else deaths
        self._refuse_unknown_strategy(config)
        functions = module.functions
        starts = range(0, len(functions), self.group_size)
        queue = deque(functions[start : start + self.group_size] for start in starts)
        survivors: list[Function] = []
        while queue or survivors:
            if not queue:
                queue.append(survivors)
                survivors = []
            if not (group := queue.popleft()):
                continue
            part = module.with_functions(group)
            answer = self._execute(part, config, trace, limits)
            if not isinstance(answer, Death):
                yield from zip(group, answer, strict=True)
                continue
            logs.raise_if_refused(self.name, answer.log)
            names = [function.name for function in group]
            running = logs.running_function(answer.log)
            culprit = running or logs.rejected_function(answer.log) or _at_line(part, answer.log)
            if culprit not in names and len(group) > 1:
                deaths.append((group, answer))
                queue.extendleft([group[len(group) // 2 :], group[: len(group) // 2]])
                continue
            index = names.index(culprit) if culprit in names else 0
            earlier = group[:index] if needs_output else []
            if index and logs.is_out_of_time(answer.status):
                deaths.append((group[: index + 1], answer))
                survivors += earlier
                queue.appendleft(group[index:])
                continue
            yield group[index], logs.read_failure(answer.status, answer.log, config, trace)
            if running:
                survivors += earlier
                queue.appendleft(group[index + 1 :])
            else:
                queue.appendleft(group[:index] + group[index + 1 :])

    def read_back(self, module: Module, config: Config) -> list[Outcome]:
        """Each function as this LLVM numbers and prints it when it schedules nothing."""
        return self.schedule(module, config.switched_off())

    def measured(self, cpu: Cpu, config: Config) -> Cpu | None:
        """The CPU with this LLVM's own occupancy steps."""
        if cpu not in self._measured:
            is_bounded = self.release <= EMBEDDED_RELEASE
            self._measured[cpu] = measure_steps(self, cpu, config, is_bounded)
        return self._measured[cpu]

    def _blame(
        self, module: Module, function: Function, config: Config, outcome: Outcome
    ) -> Outcome:
        """A crash is the input's fault only if something shows that the input is invalid."""
        if isinstance(outcome, Scheduled) or outcome.kind not in DEATHS:
            return outcome
        cpu = config.target(module.attributes(function))
        as_read = narrow_vcc(function) if cpu and cpu.wave_size == 32 else function
        if fault := input_fault(as_read, outcome):
            return Failed("invalid-input", fault, outcome.log)
        if outcome.kind != "crash":
            return outcome
        alone, complaint = module.with_functions([function]), complaint_in(outcome.log)
        if complaint and not self._passes_on_reference(alone, config):
            return Failed("invalid-input", complaint, outcome.log)
        if outcome.rule == logs.STUCK or logs.is_in_pass(outcome.log, config.scheduler):
            return outcome
        off = config.switched_off()
        ((_, unscheduled),) = self._outcomes(alone, off, False, self.limits)
        if isinstance(unscheduled, Scheduled) or self._passes_on_reference(alone, off):
            return outcome
        message = f"LLVM fails before it schedules: {outcome.message}"
        return Failed("invalid-input", message, outcome.log, rule=outcome.rule)

    def _refuse_unknown_strategy(self, config: Config) -> None:
        """LLVM takes any name for a strategy, and silently uses the default."""
        name = config.option("amdgpu-sched-strategy")
        if name and not self._may_have_strategy(name):
            choices = ", ".join(filter(self._may_have_strategy, STRATEGIES))
            message = f"{self.name}: unknown strategy `{name}`: choose from {choices}"
            raise logs.UnsupportedConfig(message)


def target_flags(config: Config, trace: bool) -> list[str]:
    cpu = [f"-mcpu={config.cpu}"] if config.cpu else []
    return [*cpu, *config.flags, *([f"-debug-only={PRE_RA.argument}"] if trace else [])]


def _at_line(module: Module, log: str) -> str | None:
    """The function that holds the line at which the parser stopped."""
    line = logs.rejected_line(log)
    # A quote that is left open takes YAML's reader on into later functions.
    if line is None or "error: YAML:" in log:
        return None
    end = str(Module(module.ir, [])).count("\n")
    if line <= end:
        return None
    for function in module.functions:
        end += str(function).count("\n")
        if line <= end:
            return function.name
    return None
