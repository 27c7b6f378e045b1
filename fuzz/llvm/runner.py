"""What the two LLVM runners share: batching, and finding out which function died and why."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from ...model import (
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
from ...model.target import Cpu
from ..limits import Limits
from . import logs
from .input_faults import input_fault
from .occupancy import measure_steps

STRATEGIES = (
    "max-occupancy", "max-ilp", "max-memory-clause", "coexec", "iterative-ilp", "iterative-minreg",
    "iterative-maxocc",
)  # fmt: skip

STOP_BEFORE_SCHEDULER = "-stop-before=machine-scheduler"

_EMPTY_FUNCTION = "name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n"


@dataclass(frozen=True, slots=True)
class Death:
    """The process ended without an answer for any function."""

    status: int
    log: str


class Llvm(ABC):
    """A real LLVM as a `Scheduler`. Close it, or use it in a `with` statement."""

    name: str
    version: str
    has_trace: bool
    has_our_tables = True
    """Whether it has every CPU, flag and opcode that we know of, and need not be asked."""
    cost_of_a_death = 8
    """In the time of small functions that pass."""
    group_size: int
    """The most functions for one process, which weighs its start-up against what a crash loses."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._accepted: dict[Config, bool] = {}
        self._measured: dict[Cpu, Cpu | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def identity(self) -> str:
        """Differs between two builds of one version."""
        return self.version

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(self, module: Module, config: Config, trace: bool) -> list[Outcome] | Death:
        """Schedule the module in a process with clean state."""

    def _may_have_strategy(self, name: str) -> bool:
        """An llc may have a strategy of the user's own."""
        return name in STRATEGIES

    @abstractmethod
    def _lower(self, ir: bytes, config: Config) -> tuple[int, bytes, bytes]:
        """Compile IR up to the scheduler: the exit status, the MIR and the log."""

    def lower(self, ir: bytes, config: Config) -> str:
        """The MIR that this LLVM hands to its scheduler for IR, as text or bitcode."""
        status, output, raw_log = self._lower(ir, config)
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log)
        if status != 0 or logs.has_error(log):
            why = logs.read_failure(status, log, None).message
            raise InputError(f"{self.name} cannot compile this IR: {why}", logs.rejected_line(log))
        return output.decode(errors="replace")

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
        (outcome,) = self.schedule(read_module(_EMPTY_FUNCTION), config)
        if isinstance(outcome, Failed):
            raise logs.UnsupportedConfig(f"{self.name} cannot run with {config}: {outcome.message}")

    def schedule(self, module: Module, config: Config, trace: bool = False) -> list[Outcome]:
        outcomes = dict(self._outcomes(module, config, trace and self.has_trace, True))
        return [self._blame(module, f, config, outcomes[f]) for f in module.functions]

    def failing_with(
        self, module: Module, config: Config, is_wanted: Callable[[Failed], bool]
    ) -> Iterator[Function]:
        """Only as much runs as the caller asks for, and nothing runs again for its output."""
        for function, outcome in self._outcomes(module, config, False, False):
            if isinstance(outcome, Failed) and is_wanted(outcome):
                if self._blame(module, function, config, outcome) is outcome:
                    yield function

    def _outcomes(
        self, module: Module, config: Config, trace: bool, needs_output: bool
    ) -> Iterator[tuple[Function, Outcome]]:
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
            answer = self._execute(part, config, trace)
            if not isinstance(answer, Death):
                yield from zip(group, answer, strict=True)
                continue
            logs.raise_if_refused(self.name, answer.log)
            names = [function.name for function in group]
            running = logs.running_function(answer.log)
            culprit = running or logs.rejected_function(answer.log) or _at_line(part, answer.log)
            if culprit not in names and len(group) > 1:
                queue.extendleft([group[len(group) // 2 :], group[: len(group) // 2]])
                continue
            index = names.index(culprit) if culprit in names else 0
            if index and logs.is_out_of_time(answer.status):
                # The functions of a process share its time, which a slow build may simply use up.
                survivors += group[:index] * needs_output
                queue.appendleft(group[index:])
                continue
            failure = logs.read_failure(answer.status, answer.log, config if trace else None)
            yield group[index], failure
            if running:
                survivors += group[:index] * needs_output
                queue.appendleft(group[index + 1 :])
            else:
                queue.appendleft(group[:index] + group[index + 1 :])

    def read_back(self, module: Module, config: Config) -> list[Outcome]:
        """Each function as this LLVM numbers and prints it when it schedules nothing."""
        return self.schedule(module, _unscheduled(config))

    def measured(self, cpu: Cpu, config: Config) -> Cpu | None:
        """The CPU with this LLVM's own occupancy steps."""
        if cpu not in self._measured:
            self._measured[cpu] = measure_steps(self, cpu, config)
        return self._measured[cpu]

    def _blame(
        self, module: Module, function: Function, config: Config, outcome: Outcome
    ) -> Outcome:
        """A crash that also happens with the scheduler off is the input's fault."""
        if isinstance(outcome, Scheduled):
            return outcome
        if outcome.kind == "crash" and (fault := input_fault(function, outcome.message)):
            return Failed("invalid-input", fault, outcome.log)
        if logs.is_blamed(outcome):
            return outcome
        answer = self._execute(module.with_functions([function]), _unscheduled(config), False)
        if isinstance(answer, Death) or isinstance(answer[0], Failed):
            message = f"LLVM fails before it schedules: {outcome.message}"
            return Failed("invalid-input", message, outcome.log)
        return outcome

    def _refuse_unknown_strategy(self, config: Config) -> None:
        """LLVM takes any name for a strategy, and silently uses the default."""
        name = config.option("amdgpu-sched-strategy")
        if name and not self._may_have_strategy(name):
            choices = ", ".join(filter(self._may_have_strategy, STRATEGIES))
            message = f"{self.name}: unknown strategy `{name}`: choose from {choices}"
            raise logs.UnsupportedConfig(message)


def _unscheduled(config: Config) -> Config:
    others = [flag for flag in config.flags if flag_name(flag) != "enable-misched"]
    return replace(config, flags=(*others, "-enable-misched=false"))


def target_flags(config: Config, trace: bool) -> list[str]:
    cpu = [f"-mcpu={config.cpu}"] if config.cpu else []
    return [*cpu, *config.flags, *(["-debug-only=machine-scheduler"] if trace else [])]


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
