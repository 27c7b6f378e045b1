"""Defs of subregister lanes, in the register that a finding is about."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...model import Operand
from ...properties import Liveness
from .scene import Place, Scene, Trigger, reader_of


class Def(NamedTuple):
    place: Place
    operand: Operand
    written: int
    defined_before: int
    live_after: int


def defs_of(scene: Scene) -> Iterator[Def]:
    """Of virtual registers."""
    liveness = Liveness(scene.function)
    for index, block in enumerate(scene.function.blocks):
        code = [(at, i) for at, i in enumerate(block.instructions) if not i.is_debug]
        for (at, instruction), steps in zip(code, liveness.steps(index), strict=True):
            by_unit = {step.touch.unit: step for step in steps}
            for operand in (o for part in instruction.parts for o in part.operands):
                if operand.is_def and operand.is_virtual:
                    _, before, after = by_unit[operand.unit]
                    yield Def((index, at), operand, liveness.lane_mask_of(operand), before, after)


def with_readers(scene: Scene, reads: list[tuple[Place, str]]) -> Scene | None:
    """Each register is read right after its place."""
    changes = {place: [scene.code[place]] for place, _ in reads}
    for place, register in reads:
        changes[place].append(reader_of(register))
    return scene.edited(changes)


def _lane_defs(scene: Scene) -> list[Def]:
    return [d for d in defs_of(scene) if d.operand.subregister and scene.is_blamed(d.operand.unit)]


def _unread_lanes(scene: Scene) -> Scene | None:
    unread = [d for d in _lane_defs(scene) if d.written & ~d.live_after]
    return with_readers(scene, [(d.place, d.operand.plain) for d in unread])


def _def_that_ends_other_lanes(scene: Scene) -> Scene | None:
    """Once the reads of the other lanes are above it, nothing ties it to the earlier value."""
    liveness, loose = Liveness(scene.function), list[tuple[Place, str]]()
    for d in (d for d in _lane_defs(scene) if "undef" not in d.operand.flags):
        region = next((region for region in scene.regions if d.place in region), {})
        later = [i for p, i in region.items() if p > d.place and not i.is_debug]
        reads = (o for i in later for o in i.operands if o.unit == d.operand.unit and not o.is_def)
        if not d.live_after & ~reduce(or_, map(liveness.lane_mask_of, reads), d.written):
            loose.append((d.place, d.operand.register))
    return with_readers(scene, loose)


def _undef_lane_def(scene: Scene) -> Scene | None:
    return scene if any("undef" in d.operand.flags for d in _lane_defs(scene)) else None


def _physical_copy(scene: Scene) -> Scene | None:
    """LLVM moves such a copy a second time, after it has set the flags."""
    registers = {d.operand.unit for d in _lane_defs(scene)}
    return scene.made_opaque(
        place
        for place, instruction in scene.code.items()
        if instruction.opcode == "COPY"
        if any(not operand.is_virtual for operand in instruction.operands[:2])
        if any(operand.unit in registers for operand in instruction.operands[:2])
    )


def _killed_physical(scene: Scene) -> Scene | None:
    def is_meant(operand: Operand) -> bool:
        return (
            "killed" in operand.flags
            and not operand.is_virtual
            and scene.is_blamed(operand.register)
        )

    return scene.edited(
        {
            place: [i.replace(operands=[o.replace(flags=o.flags - {"killed"}) for o in i.operands])]
            for place, i in scene.code.items()
            if any(map(is_meant, i.operands))
        }
    )


TRIGGERS: dict[str, Trigger] = {
    "def-of-unread-lanes": _unread_lanes,
    "lane-def-ends-other-lanes": _def_that_ends_other_lanes,
    "undef-lane-def": _undef_lane_def,
    "killed-physical-register": _killed_physical,
    "physical-copy-of-lanes": _physical_copy,
}
