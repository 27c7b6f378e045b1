"""What a trigger looks at, and the edits that take one out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...model import Config, Function, Instruction, Module, Operand, Outcome
from ...model.mir import parse_instruction
from ...model.target import traits_of
from ...model.trace import Trace
from ...properties import Finding, effects_of, is_boundary

Place = tuple[int, int]
"""A block's index, and an instruction's index in it."""
Region = dict[Place, Instruction]
"""With its debug instructions."""


@dataclass(frozen=True, eq=False)
class Scene:
    module: Module
    function: Function
    """Numbered as LLVM numbers it."""
    config: Config
    finding: Finding
    outcome: Outcome | None

    @property
    def trace(self) -> Trace | None:
        return self.outcome.trace if self.outcome else None

    @property
    def strategy(self) -> str:
        return self.config.strategy(self.module.attributes(self.function))

    @cached_property
    def code(self) -> dict[Place, Instruction]:
        blocks = enumerate(self.function.blocks)
        return {(b, at): i for b, block in blocks for at, i in enumerate(block.instructions)}

    @cached_property
    def regions(self) -> list[Region]:
        regions: list[Region] = [{}]
        for place, instruction in self.code.items():
            is_cut = not instruction.is_debug and is_boundary(effects_of(instruction))
            if is_cut or place[1] == 0:
                regions.append({})
            if not is_cut:
                regions[-1][place] = instruction
        return [region for region in regions if region]

    @cached_property
    def remat_candidates(self) -> dict[Place, Instruction]:
        """Those that are read outside their region."""
        homes = {place: index for index, region in enumerate(self.regions) for place in region}
        readers = defaultdict[str, set[int | None]](set)
        for place, instruction in self.code.items():
            for unit, _ in () if instruction.is_debug else effects_of(instruction).reads:
                readers[unit].add(homes.get(place))
        return {
            place: i
            for place, i in self.code.items()
            if "rematerializable" in traits_of(i.opcode) and i.operands and i.operands[0].is_virtual
            if readers[i.operands[0].unit] - {homes.get(place)}
        }

    def is_blamed(self, register: str) -> bool:
        """Any may be, if the finding names none."""
        return register in (self.finding.evidence.registers or [register])

    def swapped_pairs(self) -> Iterator[tuple[Region, Place, Place]]:
        """Each place where the two that changed places may be, as lines can read the same."""
        evidence = self.finding.evidence
        for region in self.regions if evidence.are_swapped else ():
            ones, others = (
                [
                    place
                    for place, i in region.items()
                    if code in (i.code, *(m.code for m in i.members))
                ]
                for code in evidence.instructions[:2]
            )
            yield from ((region, one, other) for one in ones for other in others if one != other)

    def edited(self, changes: Mapping[Place, Sequence[Instruction]]) -> "Scene | None":
        """None if there is nothing to change."""
        blocks = [
            block.with_instructions(
                [
                    new
                    for at, i in enumerate(block.instructions)
                    for new in changes.get((b, at), [i])
                ]
            )
            for b, block in enumerate(self.function.blocks)
        ]
        return replace(self, function=replace(self.function, blocks=blocks)) if changes else None

    def without(self, places: Iterable[Place]) -> "Scene | None":
        return self.edited(dict.fromkeys(places, ()))

    def made_opaque(self, places: Iterable[Place]) -> "Scene | None":
        """Each keeps its registers and its pressure, and is nothing else to the scheduler."""
        return self.edited({place: [opaque(self.code[place].operands)] for place in places})

    def with_flag(self, flag: str) -> "Scene":
        return replace(self, config=replace(self.config, flags=(*self.config.flags, flag)))


Trigger = Callable[[Scene], Scene | None]
"""None if the scene lacks it. Else the scene without it, or as it is if it cannot be taken out."""


def opaque(operands: Iterable[Operand]) -> Instruction:
    def implicit(operand: Operand) -> str:
        flags = operand.flags & {"undef", "dead"}
        name = (
            f"{operand.plain}:{operand.register_class}" if operand.register_class else operand.plain
        )
        return " ".join(["implicit-def" if operand.is_def else "implicit", *sorted(flags), name])

    return parse_instruction(
        f"KILL {', '.join(implicit(o) for o in operands if o.register)}".strip()
    )


def reader_of(*registers: str) -> Instruction:
    return parse_instruction("KILL " + ", ".join(f"implicit {register}" for register in registers))
