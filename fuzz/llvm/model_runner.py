"""The model in the place of an LLVM, so that all that runs on one runs on it too."""

from dataclasses import replace

from ...model import PRE_RA, Config, Failed, Function, Module, Outcome, Scheduled
from ...model.mir import widen_vcc
from ...model.scheduler import Model, NotModelled
from ...model.target import Cpu
from . import logs
from .embedded_runner import EmbeddedLlvm
from .runner import Death, Limits, Llvm, Program

_SPLIT = "Multiple connected components in live interval"
"""A new `undef` flag can split an interval that is computed afresh, in LLVM's own output too."""


class ModelRunner(Llvm):
    has_trace = True
    has_back_end = False
    release = EmbeddedLlvm.release

    def __init__(self, name: str, limits: Limits, front_end: Llvm | None = None) -> None:
        """The model has no verifier. A front end checks its input and output, and compiles IR."""
        super().__init__(limits)
        _, has_policy, policy = name.partition(":")
        self._model = Model(policy=policy) if has_policy else Model()
        self._front_end = front_end
        self.name = name
        self.version = f"the model with policy {policy}" if has_policy else "the model"
        self.group_size = front_end.group_size if front_end else 1

    def close(self) -> None:
        if self._front_end:
            self._front_end.close()

    def read_back(self, module: Module, config: Config) -> list[Outcome]:
        return (self._front_end or super()).read_back(module, config)

    def measured(self, cpu: Cpu, config: Config) -> Cpu | None:
        return cpu

    def _compile(
        self, program: Program, config: Config, trace: bool, memory_bytes: int, seconds: int
    ) -> tuple[int, bytes, bytes]:
        assert self._front_end
        return self._front_end._compile(program, config, trace, memory_bytes, seconds)

    def _blame(
        self, module: Module, function: Function, config: Config, outcome: Outcome
    ) -> Outcome:
        return outcome

    def _execute(
        self, module: Module, config: Config, trace: bool, limits: Limits
    ) -> list[Outcome] | Death:
        rejected = self._rejections(module, config)
        outcomes = [
            rejected.get(f.name) or self._predict(module, f, config, trace)
            for f in module.functions
        ]
        outputs = [
            o.function.map_instructions(widen_vcc) for o in outcomes if isinstance(o, Scheduled)
        ]
        invalid = self._rejections(module.with_functions(outputs), config)
        return [
            logs.invalid_output(replace(why, trace=outcome.trace))
            if (why := invalid.get(function.name)) and logs.verifier_messages(why.log) != {_SPLIT}
            else outcome
            for function, outcome in zip(module.functions, outcomes, strict=True)
        ]

    def _rejections(self, module: Module, config: Config) -> dict[str, Failed]:
        readings = self._front_end.read_back(module, config) if self._front_end else []
        return {
            function.name: reading
            for function, reading in zip(module.functions, readings, strict=False)
            if isinstance(reading, Failed)
        }

    def _predict(self, module: Module, function: Function, config: Config, trace: bool) -> Outcome:
        if config.scheduler != PRE_RA:
            return Failed("not-modelled", "not modelled: the post-RA scheduler", "")
        try:
            return self._model.predict(module, function, config, trace)
        except NotModelled as what:
            return Failed("not-modelled", f"not modelled: {what}", "")
