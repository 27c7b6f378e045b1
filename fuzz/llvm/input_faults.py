"""Faults in the input that LLVM's verifier lets through, and that only the scheduler trips over."""

import re

from ...model import Failed, Function
from ...model.target import physical_lane_mask
from ...properties import undefined_reads
from . import logs

_COMPLAINTS = {
    "incomplete machine model": "it has a pseudo instruction that is expanded before scheduling",
    "hasTracksLiveness": "the scheduler needs `tracksRegLiveness: true` here",
}


def complaint_in(log: str) -> str | None:
    """A patch can make LLVM say these of valid input too."""
    return next((meaning for words, meaning in _COMPLAINTS.items() if words in log), None)


def input_fault(function: Function, crash: Failed) -> str | None:
    # A release build may get a signal where an assertion build says what is wrong.
    if "not jointly dominated" not in crash.log and not logs.is_signal(crash.rule):
        return None
    # The stack pointer and its like are reserved, and need no def.
    reserved = [
        physical_lane_mask(name)
        for name in re.findall(r"\$\w+", function.section("machineFunctionInfo"))
    ]
    for unit, lanes in undefined_reads(function):
        for other, taken in reserved:
            lanes &= ~taken if other == unit else -1
        if unit[0] == "$" and lanes:
            name = f"{unit}{(lanes.bit_length() - 1) // 2}" if unit.endswith("gpr") else unit
            return f"it reads {name}, which is neither live-in nor written"
    return None
