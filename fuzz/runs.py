"""Gives the runs of a case by kind. Each is made once, and with others where it can be."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

from ..model import Failed, Function, Instruction, Module, Outcome, Scheduled
from ..model.mir import narrow_vcc
from ..properties import Run, Schedule, as_read, printed_pair, without_debug_instructions
from .cases import Case
from .cases.files import compiled
from .llvm import Died, Llvm, UnsupportedConfig, logs

MOST_TRACED = 1000
"""Instructions. The time that LLVM takes to print a trace grows with the square of that."""

_ON_OLD_BUILD = {Run.OLD: Run.PLAIN, Run.OLD_TRACED: Run.TRACED, Run.OLD_READ_BACK: Run.READ_BACK}
_HEAP_ADDRESS = re.compile(r"<0x[0-9a-f]+>")


class Executor:
    def __init__(self, case: Case, llvm: Llvm, old: Llvm | None, is_screening: bool) -> None:
        self.case = case
        self.llvm = llvm
        self.old = old and _OldBuild(case, old, None, is_screening)
        self._is_screening = is_screening
        self._made: dict[Run, dict[Function, Outcome | None]] = {kind: {} for kind in Run}

    def prepare(self, kind: Run, functions: Iterable[Function]) -> None:
        made = self._made[kind]
        if kind in _ON_OLD_BUILD:
            if self.old:
                self.old.prepare(_ON_OLD_BUILD[kind], functions)
        elif missing := [function for function in functions if function not in made]:
            made |= dict.fromkeys(missing)
            made |= self._batch(kind, missing)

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
        if self.case.ir:
            module = self._lowered
            before = next(f for f in module.functions if f.name == function.name)
            return printed_pair(module, before, outcome.function, config)
        if reads_back:
            before = as_read(function, self.run(function, Run.READ_BACK))
        else:
            cpu = config.target(module.attributes(function))
            before = narrow_vcc(function) if cpu and cpu.wave_size == 32 else function
        run = partial(self.run, function)
        return Schedule(module, before, outcome.function, config, outcome.trace, run=run)

    def _batch(self, kind: Run, functions: list[Function]) -> dict[Function, Outcome]:
        module, config, llvm = self.case.module, self.case.config, self.llvm
        if self.case.ir:
            return self._compiled() if kind is Run.PLAIN else {}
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
        return self.llvm.has_trace and function.size <= MOST_TRACED and not is_futile

    @cached_property
    def _lowered(self) -> Module:
        return compiled(self.llvm, self.case.ir or b"", self.case.config)

    def _compiled(self) -> dict[Function, Outcome]:
        """The scheduler has alias analyses here that it lacks on MIR."""
        outcomes: dict[str, Outcome] = {}
        rest = Failed(
            "not-modelled", f"{self.llvm.name} gives no code for it in a full compile", ""
        )
        try:
            module = compiled(self.llvm, self.case.ir or b"", self.case.config, True)
            outcomes = {function.name: Scheduled(function) for function in module.functions}
        except Died as error:
            if culprit := logs.running_function(error.failure.log):
                outcomes = {culprit: error.failure}
            else:
                rest = error.failure
        return {f: outcomes.get(f.name, rest) for f in self.case.module.functions}


class _OldBuild(Executor):
    """A patch may add a flag, a CPU, or something to the IR."""

    def _batch(self, kind: Run, functions: list[Function]) -> dict[Function, Outcome]:
        try:
            if self.case.ir:
                _ = self._lowered
            return super()._batch(kind, functions)
        except (UnsupportedConfig, Died) as error:
            return dict.fromkeys(functions, Failed("not-modelled", error.message, ""))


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
