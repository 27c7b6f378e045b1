"""Schedules a module and checks properties on each of its functions."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

from ..model import Config, Failed, Function, Instruction, Module, Outcome, Scheduled
from ..model.mir import narrow_vcc
from ..properties import (
    METAMORPHIC,
    QUICK,
    SEARCHES,
    Finding,
    LeftOut,
    Property,
    Schedule,
    Undecided,
    Verdict,
    check_schedule,
    failing_stage,
    without_debug_instructions,
)
from .agreement import Agreement
from .llvm import Llvm

MOST_TRACED = 1000
"""Instructions. The time that LLVM takes to print a trace grows with the square of that."""

_HEAP_ADDRESS = re.compile(r"<0x[0-9a-f]+>")
_COMPARING = {check.__name__ for check in METAMORPHIC}
_OWN_KEYS = ("machineMetadataNodes", "stack")
"""What memory operands refer to."""


@dataclass(slots=True)
class Judgement:
    function: Function
    outcome: Outcome
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [verdict for verdict in self.verdicts if isinstance(verdict, Finding)]

    @property
    def rejection(self) -> Failed | None:
        """Why LLVM calls the input invalid, if it does."""
        if isinstance(self.outcome, Failed) and self.outcome.kind == "invalid-input":
            return self.outcome
        return None


def judge_quickly(
    llvm: Llvm, module: Module, config: Config, properties: Sequence[Property]
) -> list[Judgement]:
    """One run of LLVM, for functions that are numbered and spelled as LLVM prints them.

    A function that raises a doubt is judged again against LLVM's own reading of it.
    """
    judgements = []
    doubted: list[Judgement] = []
    for function, outcome in zip(module.functions, llvm.schedule(module, config), strict=True):
        judgements.append(Judgement(function, outcome, failure_verdicts(outcome)))
        if isinstance(outcome, Scheduled):
            cpu = config.target(module.attributes(function))
            before = narrow_vcc(function) if cpu and cpu.wave_size == 32 else function
            if _raises_doubt(
                check_schedule(Schedule(module, before, outcome.function, config), properties)
            ):
                doubted.append(judgements[-1])
    readings = llvm.read_back(module.with_functions([j.function for j in doubted]), config)
    for judgement, reading in zip(doubted, readings, strict=True):
        assert isinstance(judgement.outcome, Scheduled)
        before = _as_read(judgement.function, reading)
        schedule = Schedule(module, before, judgement.outcome.function, config)
        judgement.verdicts = check_schedule(schedule, properties)
    return judgements


def judge(
    llvm: Llvm,
    module: Module,
    config: Config,
    properties: Sequence[Property],
    reruns: bool = True,
    searched: Container[str] = (),
    most_traced: int = MOST_TRACED,
) -> list[Judgement]:
    """For any input, with the trace if there is one. Only some properties need the reruns.

    The functions named in `searched` get the Z3 searches as well.
    """
    outcomes = dict(zip(module.functions, llvm.schedule(module, config), strict=True))
    scheduled = [
        f for f, outcome in outcomes.items() if isinstance(outcome, Scheduled) and properties
    ]
    traced = [f for f in module.functions if llvm.has_trace and f.size <= most_traced]
    second_runs = _rerun(llvm, module, config, traced, trace=True)
    untraced = [
        f for f in scheduled if reruns and not isinstance(second_runs.get(f.name), Scheduled)
    ]
    second_runs |= _rerun(llvm, module, config, untraced)
    judgements = []
    for function, outcome in outcomes.items():
        outcome = _with_trace(outcome, second_runs.get(function.name))
        judgements.append(Judgement(function, outcome, failure_verdicts(outcome)))
    readings = dict(
        zip(scheduled, llvm.read_back(module.with_functions(scheduled), config), strict=True)
    )
    debugged = [f for f in scheduled if reruns and any(i.is_debug for i in f.instructions())]
    stripped = _rerun(llvm, module, config, list(map(without_debug_instructions, debugged)))
    for judgement in (j for j in judgements if j.function in readings):
        function, outcome = judgement.function, judgement.outcome
        assert isinstance(outcome, Scheduled)
        before = _as_read(function, readings[function])
        schedule = Schedule(module, before, outcome.function, config, outcome.trace)
        if reruns:
            schedule.second_run = second_runs.get(function.name)
            schedule.without_debug = stripped.get(function.name)
            schedule.measured_cpu = schedule.cpu and llvm.measured(schedule.cpu, config)
        searches = SEARCHES if function.name in searched else ()
        judgement.verdicts = check_schedule(schedule, (*properties, *searches))
        if len(module.functions) > 1 and any(f.property in _COMPARING for f in judgement.findings):
            # Each run has other neighbours, and LLVM keeps state from one function to the next.
            (alone,) = judge(llvm, module.with_functions([function]), config, METAMORPHIC)
            others = [v for v in judgement.verdicts if v.property not in _COMPARING]
            judgement.verdicts = others + [v for v in alone.verdicts if v.property in _COMPARING]
    return judgements


def needs_reruns(properties: Sequence[Property]) -> bool:
    """Also whether they may read the trace."""
    return any(check not in QUICK and not isinstance(check, Agreement) for check in properties)


def _rerun(
    llvm: Llvm, module: Module, config: Config, functions: list[Function], trace: bool = False
) -> dict[str, Outcome]:
    outcomes = llvm.schedule(module.with_functions(functions), config, trace)
    return {function.name: outcome for function, outcome in zip(functions, outcomes, strict=True)}


def _with_trace(outcome: Outcome, traced: Outcome | None) -> Outcome:
    """Tracing can itself crash or run out of time, so it only explains the run without it."""
    if isinstance(outcome, Failed) and isinstance(traced, Failed):
        is_same = outcome.message == traced.message
    elif isinstance(outcome, Scheduled) and isinstance(traced, Scheduled):
        pairs = zip(outcome.function.instructions(), traced.function.instructions(), strict=False)
        is_same = all(_is_same_code(one, other) for one, other in pairs)
    else:
        return outcome
    return replace(outcome, trace=traced.trace) if is_same else outcome


def _is_same_code(one: Instruction, other: Instruction) -> bool:
    """Metadata may print as a heap address, which differs from run to run."""
    return (
        one.text == other.text
        or one.is_debug
        or _HEAP_ADDRESS.sub("", one.text) == _HEAP_ADDRESS.sub("", other.text)
    )


def _raises_doubt(verdicts: list[Verdict]) -> bool:
    return any(not isinstance(verdict, LeftOut) for verdict in verdicts)


def failure_verdicts(outcome: Outcome) -> list[Verdict]:
    if isinstance(outcome, Scheduled) or outcome.kind == "invalid-input":
        return []
    if outcome.kind == "not-modelled":
        return [Undecided(outcome.message, "no_crash")]
    name = "no_crash" if outcome.kind == "crash" else "valid_output"
    return [Finding(outcome.kind, outcome.message, outcome.message, name, failing_stage(outcome))]


def _as_read(function: Function, reading: Outcome) -> Function:
    """LLVM's printing of the function, with the memory operands that match the module's own IR."""
    if isinstance(reading, Failed):
        return function
    originals = iter(function.instructions())

    def with_own_memory(instruction: Instruction) -> Instruction:
        original = next(originals, instruction)
        members = [with_own_memory(member) for member in instruction.members]
        if original.memory != instruction.memory:
            instruction = instruction.replace(memory=original.memory)
        return (instruction.bundled_with(members) if members else instruction).written_as(original)

    printed = reading.function.map_instructions(with_own_memory)
    kept = "".join(f"{key}:{function.section(key)}" for key in _OWN_KEYS if function.section(key))
    # They go first, where lookups find them.
    return replace(printed, header=kept + printed.header)
