"""Real LLVM behind the scheduler interface."""

from .dialect import Dialect
from .embedded_runner import EmbeddedLlvm
from .llc_runner import BuildChanged, Llc
from .logs import UnsupportedConfig
from .runner import Died, Limits, Llvm, Output, Program

__all__ = [
    "BuildChanged",
    "Dialect",
    "Died",
    "EmbeddedLlvm",
    "Limits",
    "Llvm",
    "Output",
    "Program",
    "UnsupportedConfig",
    "is_model",
    "open_llvm",
    "open_scheduler",
]


def is_model(name: str) -> bool:
    return name.partition(":")[0] == "model"


def open_llvm(name: str = "embedded", limits: Limits | None = None) -> Llvm:
    """A scheduler to test. It tells valid input from invalid, so the model gets LLVM's help."""
    limits = limits or Limits()
    return open_scheduler(name, limits, EmbeddedLlvm(limits) if is_model(name) else None)


def open_scheduler(name: str, limits: Limits, front_end: Llvm | None = None) -> Llvm:
    """`embedded`, `model`, `model:POLICY`, or an llc by path or by name."""
    if is_model(name):
        # Most commands never need the model, and it takes long to import.
        from .model_runner import ModelRunner

        return ModelRunner(name, limits, front_end)
    return EmbeddedLlvm(limits) if name == "embedded" else Llc(name, limits)
