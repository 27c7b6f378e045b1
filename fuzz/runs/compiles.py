"""Full compiles, in which one function that LLVM dies on costs no other its result."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...model import BACK_END, Config, Failed, Function, Module
from ...properties import DEATHS
from ..cases import Case
from ..cases.files import printed_module
from ..llvm import Died, Llvm, Output, logs

Stop = dict[str, Module | Failed]
"""By a function's name: the module that has its code at some point of the pipeline."""
Stops = dict[Hashable, Stop]
"""Cases for several passes of one compile share these."""

VERIFIED = "-verify-machineinstrs"
_NO_WAY_ON = "only IR as text can be compiled without one of its functions"


@dataclass(frozen=True, slots=True)
class Compiler:
    llvm: Llvm
    is_screening: bool
    stops: Stops

    def stop(self, case: Case, flags: Sequence[str], is_repeat: bool = False) -> Stop:
        if (key := self._key(case, flags, is_repeat)) not in self.stops:
            stop: Stop = {}
            for part, output in self.outputs(case, flags):
                made = output if isinstance(output, Failed) else printed_module(output.text)
                stop |= dict.fromkeys(part.module.by_name, made)
            self.stops[key] = stop
        return self.stops[key]

    def remember(self, case: Case) -> None:
        """The module of a case of IR is a stop that has been made, unless that failed."""
        if all(function.blocks for function in case.module.functions):
            key = self._key(case, case.config.scheduler.stop_before, False)
            self.stops[key] = dict.fromkeys(case.module.by_name, case.module)

    def _key(self, case: Case, flags: Sequence[str], is_repeat: bool) -> Hashable:
        config, names = case.config.for_pass(BACK_END), tuple(case.module.by_name)
        return self.llvm, case.program, names, config, tuple(flags), is_repeat

    def outputs(
        self, case: Case, flags: Sequence[str], trace: bool = False
    ) -> Iterator[tuple[Case, Output | Failed]]:
        """Each function once, in the part of the case that was compiled or that fails."""
        queue = [case]
        while queue:
            if not (group := (part := queue.pop()).module.functions):
                continue
            if not isinstance(output := self._output(part, flags, trace), Failed):
                yield part, output
                continue
            name = logs.blamed_function(output.log) or ""
            culprit, rest = part.module.by_name.get(name), part.declaring(name)
            if culprit and not part.ir:
                yield part.with_functions([culprit]), output
                at = group.index(culprit)
                queue += [part.with_functions(group[at + 1 :]), part.with_functions(group[:at])]
            elif rest.ir != part.ir:
                yield part.with_functions([culprit] if culprit else []), output
                queue.append(rest)
            elif culprit:
                yield part.with_functions([culprit]), output
                yield rest, Failed("not-modelled", f"{_NO_WAY_ON}: the compile ends at {name}", "")
            elif len(group) == 1 or self._fails_without_functions(part, flags):
                yield part, output
            else:
                halves = group[len(group) // 2 :], group[: len(group) // 2]
                queue += map(part.with_functions, halves)

    def _fails_without_functions(self, case: Case, flags: Sequence[str]) -> bool:
        empty = case.with_functions([])
        return bool(case.ir) and isinstance(self._output(empty, flags, False), Failed)

    def is_from_scheduling(self, case: Case, failure: Failed) -> bool:
        """Whether the compile has no failure with both schedulers off."""
        if failure.kind not in DEATHS:
            return False
        off = replace(case, config=_without_schedulers(case.config))
        return not isinstance(self._output(off, [VERIFIED], False), Failed)

    def _output(self, case: Case, flags: Sequence[str], trace: bool) -> Output | Failed:
        """Typed MIR can send a later pass round in circles, which is not worth a long wait."""

        def attempt(config: Config, is_short: bool) -> Output | Failed:
            try:
                return self.llvm.compile(case.program, config, flags, trace, is_short)
            except Died as error:
                return error.failure

        first = attempt(case.config, self.is_screening or not case.ir)
        if case.ir or not isinstance(first, Failed) or first.rule != logs.STUCK:
            return first
        off = attempt(_without_schedulers(case.config), True)
        if isinstance(off, Failed) and off.rule == logs.STUCK:
            return replace(off, kind="invalid-input")
        return first if self.is_screening else attempt(case.config, False)


def _without_schedulers(config: Config) -> Config:
    return config.for_pass(BACK_END).switched_off()


def function_at(stop: Stop, name: str) -> tuple[Module, Function] | Failed:
    if isinstance(module := stop[name], Failed):
        return module
    if function := module.by_name.get(name):
        return module, function
    return Failed("not-modelled", "it gets no code in this compile", "")
