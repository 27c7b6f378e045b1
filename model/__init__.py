"""The common ground: MIR, the AMDGPU target and the scheduler interface."""

from .errors import InputError
from .interface import (
    BACK_END,
    DEFAULT_TRIPLE,
    POST_RA,
    PRE_RA,
    SCHEDULERS,
    Config,
    Failed,
    Outcome,
    Pass,
    Resources,
    Scheduled,
    Scheduler,
    flag_name,
)
from .mir import Block, Function, Instruction, Module, Operand, read_function, read_module
from .wording import noun_for, plural, register_counts

__all__ = [
    "BACK_END",
    "DEFAULT_TRIPLE",
    "POST_RA",
    "PRE_RA",
    "SCHEDULERS",
    "Block",
    "Config",
    "Failed",
    "Function",
    "InputError",
    "Instruction",
    "Module",
    "Operand",
    "Outcome",
    "Pass",
    "Resources",
    "Scheduled",
    "Scheduler",
    "flag_name",
    "noun_for",
    "plural",
    "read_function",
    "read_module",
    "register_counts",
]
