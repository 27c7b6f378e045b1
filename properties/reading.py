"""The input of a schedule, as the LLVM that made it numbers and spells it."""

from dataclasses import replace

from ..model import Config, Function, Instruction, Module, Outcome, Scheduled
from ..model.mir import has_narrowed_vcc, narrow_vcc, renumber
from .schedule import Schedule

_OWN_KEYS = ("machineMetadataNodes", "stack")
"""What memory operands refer to."""


def printed_pair(module: Module, before: Function, after: Function, config: Config) -> Schedule:
    """For two functions that were printed or typed apart, and may be numbered differently."""
    functions = [renumber(before), renumber(after)]
    if any(has_narrowed_vcc(i) for function in functions for i in function.instructions()):
        functions = [narrow_vcc(function) for function in functions]
    return Schedule(module, functions[0], functions[1], config)


def as_read(function: Function, reading: Outcome | None) -> Function:
    """LLVM's printing of the function, with the memory operands that match the module's own IR."""
    if not isinstance(reading, Scheduled):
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
