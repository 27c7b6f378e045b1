"""Gives the runs of a case by kind. Each is made once, and with others where it can be."""

from dataclasses import replace

from ...model import BACK_END, Config
from ..cases import Case
from ..llvm import Llvm
from .compiles import Compiler, Stops, function_at
from .executor import Executor
from .pipeline import InPipeline, ToAssembly

__all__ = ["Compiler", "Executor", "Stops", "executor_for", "function_at"]


def executor_for(
    case: Case, llvm: Llvm, old: tuple[Llvm, Config] | None, is_screening: bool, stops: Stops
) -> Executor:
    def on(build: Llvm, own: Case, other: Executor | None) -> Executor:
        if not case.config.in_pipeline:
            return Executor(own, build, other, is_screening)
        kind = ToAssembly if case.config.scheduler == BACK_END else InPipeline
        return kind(own, build, other, is_screening, stops)

    return on(llvm, case, old and on(old[0], replace(case, config=old[1]), None))
