"""What a property is given: a function before and after scheduling, and how it was scheduled."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import compress, count
from operator import is_not

from ..model import Config, Function, Instruction, Module, Outcome, Resources
from ..model.target import Cpu
from ..model.trace import Trace
from .dependences import find_positions
from .effects import Effects, code_of
from .memory import Aliasing
from .pressure import RegionPressure, region_pressures


class Run(Enum):
    """The kinds of run that a function can get."""

    PLAIN = auto()
    TRACED = auto()
    REPEATED = auto()
    WITHOUT_DEBUG = auto()
    """With its debug instructions removed, if it has any."""
    READ_BACK = auto()
    """With the scheduler off, which shows how LLVM numbers and spells the input."""
    OLD = auto()
    """This and the next two are on the scheduler that `--against` names."""
    OLD_TRACED = auto()
    OLD_READ_BACK = auto()


@dataclass(slots=True)
class BlockChange:
    """A block that differs. If it is only reordered, its unchanged start and end are left out."""

    index: int
    before: list[Effects]
    after: list[Effects]
    positions: list[int] | None
    """Where each instruction went, if the block holds the same instructions as before."""

    @property
    def moves_nothing(self) -> bool:
        """LLVM may only have respelled it, or set its flags."""
        return [e.instruction.opcode for e in self.before] == [
            e.instruction.opcode for e in self.after
        ]


@dataclass(eq=False)
class Schedule:
    module: Module
    """The input's module, whose IR says what the memory operands mean."""
    before: Function
    """With LLVM's numbering and spelling, so that unchanged instructions read the same."""
    after: Function
    config: Config = field(default_factory=Config)
    trace: Trace | None = None
    measured_cpu: Cpu | None = None
    """With the occupancy steps of the scheduler under test."""
    run: Callable[[Run], Outcome | None] = lambda _: None
    """Another run of the same function, or None if there is none of that kind."""
    resources: Resources | None = None
    """This and the seconds are of a compile to assembly."""
    seconds: float = 0
    steps: Callable[[bool], Iterable["Schedule"]] = lambda _: ()
    """The schedules that led to the output, or, given True, to that of the older build."""
    has_other_default: Callable[[], bool] = lambda: False
    """Whether the build's default strategy is not max-occupancy."""

    @cached_property
    def attributes(self) -> dict[str, str]:
        return self.module.attributes(self.before)

    @cached_property
    def cpu(self) -> Cpu | None:
        return self.config.target(self.attributes)

    @cached_property
    def strategy(self) -> str:
        return self.config.strategy(self.attributes)

    @cached_property
    def pressure(self) -> list[RegionPressure]:
        """Of each region of the output."""
        return region_pressures(self.after)

    @cached_property
    def aliasing(self) -> Aliasing:
        return Aliasing(self.module, self.before)

    @cached_property
    def keeps_control_flow(self) -> bool:
        before, after = self.before.successors, self.after.successors
        return before == after or [*map(set, before)] == [*map(set, after)]

    @cached_property
    def changes(self) -> list[BlockChange]:
        """The blocks whose text differs."""
        blocks = zip(self.before.blocks, self.after.blocks, strict=False)
        return [
            _change(index, old.instructions, new.instructions)
            for index, (old, new) in enumerate(blocks)
            if old.instructions != new.instructions
        ]


def _change(index: int, old: list[Instruction], new: list[Instruction]) -> BlockChange:
    if len(old) == len(new):
        differing = [*compress(count(), map(is_not, old, new))]
        stretch = slice(differing[0], differing[-1] + 1)
        before, after = code_of(old[stretch]), code_of(new[stretch])
        if (positions := find_positions(before, after)) is not None:
            return BlockChange(index, before, after, positions)
    before, after = code_of(old), code_of(new)
    return BlockChange(index, before, after, find_positions(before, after))
