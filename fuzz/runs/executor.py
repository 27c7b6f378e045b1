"""The runs of one pass alone, on MIR."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ...model import PRE_RA, Failed, Function, Instruction, Module, Outcome, Scheduled
from ...model.mir import narrow_vcc
from ...properties import Run, Schedule, as_read, without_debug_instructions
from ..cases import Case
from ..cases.files import as_mir
from ..llvm import Llvm, UnsupportedConfig, logs
from ..llvm.strategy import has_other_default

MOST_TRACED = 1000
"""Instructions. The time that LLVM takes to print a trace grows with the square of that."""

_ON_OLD_BUILD = {Run.OLD: Run.PLAIN, Run.OLD_TRACED: Run.TRACED, Run.OLD_READ_BACK: Run.READ_BACK}
_HEAP_ADDRESS = re.compile(r"<0x[0-9a-f]+>")


class Executor:
    def __init__(self, case: Case, llvm: Llvm, old: "Executor | None", is_screening: bool) -> None:
        self.case = case
        self.llvm = llvm
        self.old = old
        self._is_old = False
        if old:
            old._is_old = True
        self._is_screening = is_screening
        self._made: dict[Run, dict[Function, Outcome | None]] = {kind: {} for kind in Run}

    def prepare(self, kind: Run, functions: Iterable[Function]) -> None:
        made = self._made[kind]
        if kind in _ON_OLD_BUILD:
            if self.old:
                self.old.prepare(_ON_OLD_BUILD[kind], functions)
        elif missing := [function for function in functions if function not in made]:
            made |= dict.fromkeys(missing)
            try:
                made |= self._batch(kind, missing)
            except UnsupportedConfig as error:
                if not self._is_old:  # A patch may add a flag or a CPU.
                    raise
                made |= dict.fromkeys(missing, Failed("not-modelled", error.message, ""))

    def run(self, function: Function, kind: Run) -> Outcome | None:
        """None if the function gets no run of that kind."""
        if kind in _ON_OLD_BUILD:
            return self.old and self.old.run(function, _ON_OLD_BUILD[kind])
        self.prepare(kind, [function])
        return self._made[kind][function]

    def outcome(self, function: Function, is_traced: bool = False) -> Outcome:
        """Tracing can itself crash or run out of time, so it only explains the run without it."""
        plain = self.run(function, Run.PLAIN)
        assert plain
        traced = self.run(function, Run.TRACED) if is_traced else None
        return replace(plain, trace=traced.trace) if traced and _is_same(plain, traced) else plain

    def schedule(self, function: Function, outcome: Scheduled, reads_back: bool) -> Schedule:
        """Only a canonical function can do without being read back."""
        module, config = self.case.module, self.case.config
        if reads_back:
            before = as_read(function, self.run(function, Run.READ_BACK))
        else:
            cpu = config.target(module.attributes(function))
            before = narrow_vcc(function) if cpu and cpu.wave_size == 32 else function
        return self._schedule(module, before, function, outcome)

    def _schedule(
        self, module: Module, before: Function, function: Function, outcome: Scheduled
    ) -> Schedule:
        config = self.case.config
        return Schedule(
            module, before, outcome.function, config, outcome.trace,
            run=partial(self.run, function),
            resources=outcome.resources,
            seconds=outcome.seconds,
            steps=lambda is_old: (self.old if is_old and self.old else self)._steps(function),
            has_other_default=partial(self._has_other_default, module, function, before),
        )  # fmt: skip

    def _has_other_default(self, module: Module, function: Function, before: Function) -> bool:
        case = self.case.with_functions([function])
        if case.config.in_pipeline:
            case = as_mir(module.with_functions([before]), case.config)
        return has_other_default(self.llvm, case.module, case.config)

    def _steps(self, function: Function) -> Iterator[Schedule]:
        if isinstance(outcome := self.outcome(function), Scheduled):
            yield self.schedule(function, outcome, True)

    def _batch(self, kind: Run, functions: list[Function]) -> dict[Function, Outcome]:
        module, config, llvm = self.case.module, self.case.config, self.llvm
        reused: dict[Function, Outcome] = {}
        if kind is Run.PLAIN and llvm.group_size > 1:
            functions = module.functions  # A run costs more than they, and they may matter.
        elif kind is Run.TRACED:
            functions = list(filter(self._is_traceable, functions))
        elif kind is Run.REPEATED:
            traced = ((f, self._made[Run.TRACED].get(f)) for f in functions)
            reused = {f: outcome for f, outcome in traced if isinstance(outcome, Scheduled)}
            functions = [function for function in functions if function not in reused]
        elif kind is Run.WITHOUT_DEBUG:
            functions = [f for f in functions if any(i.is_debug for i in f.instructions())]
        if not functions:
            return reused
        strips = kind is Run.WITHOUT_DEBUG
        part = module.with_functions(
            [without_debug_instructions(f) if strips else f for f in functions]
        )
        if kind is Run.READ_BACK:
            outcomes = llvm.read_back(part, config)
        else:
            # Only a function that has passed gets the other kinds, so they are not cut short.
            is_screening = self._is_screening and kind in (Run.PLAIN, Run.TRACED)
            outcomes = llvm.schedule(part, config, kind is Run.TRACED, is_screening)
        return reused | dict(zip(functions, outcomes, strict=True))

    def _is_traceable(self, function: Function) -> bool:
        """A run that met a limit would meet it again."""
        plain = self.outcome(function)
        if isinstance(plain, Failed):
            is_futile = plain.rule in (logs.STUCK, logs.OUT_OF_MEMORY)
        else:
            is_futile = plain.slower_than > 0
        has_trace = self.llvm.has_trace and self.case.config.scheduler == PRE_RA
        return has_trace and function.size <= MOST_TRACED and not is_futile


def _is_same(plain: Outcome, traced: Outcome) -> bool:
    if isinstance(plain, Scheduled) and isinstance(traced, Scheduled):
        return all(
            map(_is_same_code, plain.function.instructions(), traced.function.instructions())
        )
    return isinstance(plain, Failed) and isinstance(traced, Failed) and plain.rule == traced.rule


def _is_same_code(one: Instruction, other: Instruction) -> bool:
    """Metadata may print as a heap address, which differs from run to run."""
    return (
        one.text == other.text
        or one.is_debug
        or _HEAP_ADDRESS.sub("", one.text) == _HEAP_ADDRESS.sub("", other.text)
    )
