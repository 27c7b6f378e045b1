"""The runs of a case within llc's own pipeline, where a scheduler has all its alias analyses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model import POST_RA, PRE_RA, SCHEDULERS, Failed, Function, Module, Outcome, Scheduled
from ...model.target import traits_of
from ...properties import DEATHS, Run, Schedule, run_difference
from ..cases import Case
from ..cases.files import as_mir, printed_module
from ..cases.files.stack_registers import with_stack_registers
from ..llvm import Llvm, Output
from ..llvm.assembly import REMARKS, read_resources
from ..llvm.input_faults import is_before_two_address_pass
from ..llvm.traces import read_traces
from .compiles import VERIFIED, Compiler, Stop, Stops, function_at
from .executor import Executor


class InPipeline(Executor):
    """One compile stops before the pass, and another after it."""

    def __init__(
        self, case: Case, llvm: Llvm, old: Executor | None, is_screening: bool, stops: Stops
    ) -> None:
        super().__init__(case, llvm, old, is_screening)
        self._compiler = Compiler(llvm, is_screening, stops)
        self._stops: dict[tuple[Sequence[str], bool], Stop] = {}
        self._alone: dict[Module, Executor] = {}

    def schedule(self, function: Function, outcome: Scheduled, reads_back: bool) -> Schedule:
        before = self._at(self.case.config.scheduler.stop_before, function)
        assert not isinstance(before, Failed)
        return self._schedule(*before, function, outcome)

    def _at(
        self, flags: Sequence[str], function: Function, is_repeat: bool = False
    ) -> tuple[Module, Function] | Failed:
        if (flags, is_repeat) not in self._stops:
            self._stops[flags, is_repeat] = self._compiler.stop(self.case, flags, is_repeat)
        return function_at(self._stops[flags, is_repeat], function.name)

    def _batch(self, kind: Run, functions: list[Function]) -> dict[Function, Outcome]:
        if kind is Run.TRACED:
            return self._traced([*filter(self._is_traceable, functions)])
        if kind is Run.REPEATED:
            return self._repeated(functions)
        if kind is Run.WITHOUT_DEBUG:
            return {f: found for f in functions if (found := self._without_debug(f))}
        scheduler, outcomes = self.case.config.scheduler, dict[Function, Outcome]()
        for function in functions:
            found = self._at(scheduler.stop_before, function)
            if isinstance(found, Failed):
                found = _undecided(found)
            elif kind is Run.PLAIN:
                found = self._at(scheduler.stop_after, function)
                # The same compile got as far as the pass.
                found = replace(found, pass_name="") if isinstance(found, Failed) else found
            outcomes[function] = found if isinstance(found, Failed) else Scheduled(found[1])
        return outcomes

    def _traced(self, functions: list[Function]) -> dict[Function, Outcome]:
        outcomes, config = dict[Function, Outcome](), self.case.config
        part = self.case.with_functions(functions)
        if len(functions) < len(self.case.module.functions):
            # The compile would trace the large functions too, so MIR of the others is traced.
            mir = as_mir(part.module, config)
            traced = self.llvm.schedule(mir.module, mir.config, trace=True) if functions else []
            return dict(zip(functions, traced, strict=True))
        for done, output in self._compiler.outputs(part, config.scheduler.stop_after, True):
            if isinstance(output, Output):
                module = printed_module(output.text)
                traces = read_traces(output.log, config.rewrites_mfma)
                outcomes |= {
                    f: Scheduled(module.by_name[f.name], traces.get(f.name))
                    for f in done.module.functions
                    if f.name in module.by_name
                }
        return outcomes

    def _repeated(self, functions: list[Function]) -> dict[Function, Outcome]:
        """One more compile through both schedulers serves both, if it gives the same code."""
        traced = ((f, self._made[Run.TRACED].get(f)) for f in functions)
        outcomes = {f: run for f, run in traced if run and self._is_unchanged(f, run)}
        for scheduler in dict.fromkeys([POST_RA, self.case.config.scheduler]):
            for function in (function for function in functions if function not in outcomes):
                first, second = (
                    self._at(scheduler.stop_after, function, is_repeat)
                    for is_repeat in (False, True)
                )
                again = second if isinstance(second, Failed) else Scheduled(second[1])
                if scheduler == self.case.config.scheduler:
                    outcomes[function] = again
                elif not isinstance(first, Failed) and not run_difference(first[1], again):
                    outcomes[function] = self.outcome(function)
        return outcomes

    def _is_unchanged(self, function: Function, run: Outcome) -> bool:
        first = self.outcome(function)
        return isinstance(first, Scheduled) and not run_difference(first.function, run)

    def _without_debug(self, function: Function) -> Outcome | None:
        """On the MIR that the pass got, since earlier passes may mind debug values too."""
        before = self._at(self.case.config.scheduler.stop_before, function)
        if isinstance(before, Failed) or not any(i.is_debug for i in before[1].instructions()):
            return None
        runs = self._executor_alone(before[0])
        runs.prepare(Run.WITHOUT_DEBUG, runs.case.module.functions)
        own = runs.case.module.by_name[function.name]
        stripped = runs.run(own, Run.WITHOUT_DEBUG)
        if stripped and not self._is_unchanged(function, stripped):
            if isinstance(plain := runs.outcome(own), Failed):
                reason = f"the pass cannot run alone on the MIR that it gets: {plain.message}"
                return Failed("not-modelled", reason, "")
            return stripped if run_difference(plain.function, stripped) else None
        return None

    def _executor_alone(self, module: Module) -> Executor:
        if module not in self._alone:
            self._alone[module] = Executor(as_mir(module, self.case.config), self.llvm, None, False)
        return self._alone[module]


class ToAssembly(InPipeline):
    """With the verifier after each pass. The outcome has the resources, and the last schedule."""

    def schedule(self, function: Function, outcome: Scheduled, reads_back: bool) -> Schedule:
        return self._schedule(self.case.module, function, function, outcome)

    def _steps(self, function: Function) -> Iterator[Schedule]:
        for scheduler in SCHEDULERS:
            case, stops = self.case.through(scheduler), self._compiler.stops
            if scheduler == PRE_RA and not case.ir:
                alone = replace(case, config=case.config.for_pass(PRE_RA, in_pipeline=False))
                runs = Executor(alone.with_functions([function]), self.llvm, None, False)
            else:
                runs = InPipeline(case, self.llvm, None, self._is_screening, stops)
            yield from runs._steps(function)

    def _batch(self, kind: Run, functions: list[Function]) -> dict[Function, Outcome]:
        if kind is not Run.PLAIN:
            return {}
        outcomes: dict[Function, Outcome] = {}
        whole: list[tuple[Case, Output]] = []
        for part, output in self._compiler.outputs(self.case, (VERIFIED, REMARKS)):
            if isinstance(output, Failed):
                outcomes |= {f: self._blamed(part, f, output) for f in part.module.functions}
            else:
                whole.append((part, output))
        compiled = [function for function in self.case.module.functions if function not in outcomes]
        stop = self._compiler.stop(
            self.case.with_functions(compiled), self.case.config.scheduler.stop_after
        )
        for part, output in whole:
            group, resources = part.module.functions, read_resources(output)
            largest = max(group, key=lambda function: function.size)
            for function in group:
                if isinstance(found := function_at(stop, function.name), Failed):
                    outcomes[function] = _undecided(found)
                    continue
                seconds = output.seconds if function is largest else 0
                limit = self.llvm.limits.cpu_seconds(*(f.size for f in group)) if seconds else 0
                own = resources.get(function.name.removeprefix("\1"))
                # A caller's figures take in those of its callees, of which one may be gone.
                own = None if part.ir != self.case.ir and _has_call(found[1]) else own
                slower_than = limit if seconds > limit else 0
                outcomes[function] = Scheduled(found[1], None, slower_than, seconds, own)
        return outcomes

    def _blamed(self, part: Case, function: Function, failure: Failed) -> Failed:
        """What neither a scheduler nor a patch causes is the input's fault."""
        case, old = self.case, self.old
        if failure.kind not in DEATHS or failure.pass_name == PRE_RA.name:
            return failure
        if not case.ir and (
            is_before_two_address_pass(function)
            or with_stack_registers(case.module, function, case.config) is not function
        ):
            return replace(failure, kind="invalid-input")
        if failure.pass_name == POST_RA.name:
            return failure
        # What MIR must hold to reach assembly differs between releases.
        if old and (case.ir or old.llvm.release == self.llvm.release):
            if isinstance(old.outcome(function), Scheduled):
                return failure
        if len(part.module.functions) == 1 and self._compiler.is_from_scheduling(part, failure):
            return failure
        message = f"{self.llvm.name} cannot compile it, even with no scheduler: {failure.message}"
        return replace(failure, kind="invalid-input", message=message)


def _undecided(failure: Failed) -> Failed:
    """A death where a compile only stops to print says nothing about the pass."""
    message = f"the compile fails when it is told to stop: {failure.message}"
    return Failed("not-modelled", message, failure.log) if failure.kind in DEATHS else failure


def _has_call(function: Function) -> bool:
    return any("call" in traits_of(instruction.opcode) for instruction in function.instructions())
