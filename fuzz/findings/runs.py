"""Puts together what several runs of LLVM say about one function."""

import re
from dataclasses import replace

from ...model import Failed, Function, Instruction, Outcome, Scheduled

_HEAP_ADDRESS = re.compile(r"<0x[0-9a-f]+>")
_OWN_KEYS = ("machineMetadataNodes", "stack")
"""What memory operands refer to."""


def with_trace(outcome: Outcome, traced: Outcome | None) -> Outcome:
    """Tracing can itself crash or run out of time, so it only explains the run without it."""
    if isinstance(outcome, Failed) and isinstance(traced, Failed):
        is_same = outcome.message == traced.message
    elif isinstance(outcome, Scheduled) and isinstance(traced, Scheduled):
        pairs = zip(outcome.function.instructions(), traced.function.instructions(), strict=False)
        is_same = all(_is_same_code(one, other) for one, other in pairs)
    else:
        return outcome
    return replace(outcome, trace=traced.trace) if is_same else outcome


def _is_same_code(one: Instruction, other: Instruction) -> bool:
    """Metadata may print as a heap address, which differs from run to run."""
    return (
        one.text == other.text
        or one.is_debug
        or _HEAP_ADDRESS.sub("", one.text) == _HEAP_ADDRESS.sub("", other.text)
    )


def as_read(function: Function, reading: Outcome) -> Function:
    """LLVM's printing of the function, with the memory operands that match the module's own IR."""
    if isinstance(reading, Failed):
        return function
    originals = iter(function.instructions())

    def with_own_memory(instruction: Instruction) -> Instruction:
        original = next(originals, instruction)
        members = [with_own_memory(member) for member in instruction.members]
        if original.memory != instruction.memory:
            instruction = instruction.replace(memory=original.memory)
        return (instruction.bundled_with(members) if members else instruction).written_as(original)

    printed = reading.function.map_instructions(with_own_memory)
    kept = "".join(f"{key}:{function.section(key)}" for key in _OWN_KEYS if function.section(key))
    # They go first, where lookups find them.
    return replace(printed, header=kept + printed.header)
