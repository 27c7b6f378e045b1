"""Real LLVM behind the scheduler interface."""

from .embedded_runner import EmbeddedLlvm
from .llc_runner import Llc
from .logs import UnsupportedConfig
from .runner import Limits, Llvm

__all__ = ["Limits", "Llvm", "UnsupportedConfig", "open_llvm"]


def open_llvm(name: str = "embedded", limits: Limits | None = None) -> Llvm:
    """The embedded LLVM, or an llc by path or by name."""
    limits = limits or Limits()
    return EmbeddedLlvm(limits) if name == "embedded" else Llc(name, limits)
