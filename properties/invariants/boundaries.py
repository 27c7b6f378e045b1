"""Region boundaries and the masks of scheduling barriers."""

from collections.abc import Iterator

from ...model import PRE_RA
from ..dependences import all_stay
from ..effects import Effects, class_of
from ..regions import boundaries_of, is_boundary, regions_of
from ..schedule import BlockChange, Schedule
from ..verdicts import Evidence, Finding, Verdict
from .mask_classes import mask_classes

_GENERIC_SCHEDULERS = ("converge", "ilpmax", "ilpmin", "shuffle", "si")


def region_boundaries(schedule: Schedule) -> Iterator[Verdict]:
    """Each block keeps its boundaries, such as `SCHED_BARRIER 0`, calls and writes of $exec, in
    their order, and only a rematerializable instruction ends up on the other side of one."""
    if len(schedule.before.blocks) != len(schedule.after.blocks):
        yield Finding("invariant", "blocks changed", "the number of blocks changed")
    for change in schedule.changes:
        if _stays_in_regions(change):
            continue
        old, new = regions_of(change.before), regions_of(change.after)
        opcodes = [
            [code[region.stop].instruction.opcode for region in regions[:-1]]
            for code, regions in ((change.before, old), (change.after, new))
        ]
        if opcodes[0] != opcodes[1]:
            message = f"the boundaries {opcodes[0]} in bb.{change.index} became {opcodes[1]}"
            yield Finding("invariant", "boundaries changed", message)
            return
        if len(old) == 1:
            continue
        places = _places(change)
        for region, target in zip(old, new, strict=True):
            for index in region:
                effects, place = change.before[index], places[index]
                if (
                    place is not None
                    and place not in target
                    and "rematerializable" not in effects.traits
                ):
                    crossed = change.before[
                        region.stop if place >= target.stop else region.start - 1
                    ]
                    yield _crossing("boundary crossed", effects, crossed)
                    return


def _crossing(rule: str, moved: Effects, crossed: Effects) -> Finding:
    pair = moved.instruction, crossed.instruction
    evidence = Evidence.of(*pair, detail=class_of(moved), are_swapped=True)
    members = pair[0].members
    what = f"the bundle of {members[0].quoted}" if members else pair[0].quoted
    message = f"{what} crossed {pair[1].quoted}"
    return Finding("invariant", rule, message, evidence=evidence)


def _stays_in_regions(change: BlockChange) -> bool:
    return change.positions is not None and all_stay(boundaries_of(change.before), change.positions)


def barrier_masks(schedule: Schedule) -> Iterator[Verdict]:
    """Under an AMDGPU strategy, an instruction that belongs to one of the mask's classes crosses a
    `SCHED_BARRIER` only if the mask names one of its classes."""
    if schedule.strategy in _GENERIC_SCHEDULERS and schedule.config.scheduler == PRE_RA:
        return
    for change in schedule.changes:
        code = change.before
        if all(map(is_boundary, [e for e in code if e.instruction.opcode == "SCHED_BARRIER"])):
            continue
        places = _places(change)
        for region, target in zip(regions_of(code), regions_of(change.after), strict=False):
            stayed = [
                (index, at)
                for index in region
                if (at := places[index]) is not None and at in target
            ]
            for barrier, barrier_place in stayed:
                if code[barrier].instruction.opcode != "SCHED_BARRIER":
                    continue
                mask = code[barrier].operands[0].immediate
                for index, place in stayed:
                    has_crossed = (index < barrier) != (place < barrier_place)
                    classes = has_crossed and mask_classes(code[index])
                    if classes and mask is not None and not classes & mask:
                        yield _crossing("barrier mask ignored", code[index], code[barrier])
                        return


def _places(change: BlockChange) -> list[int | None]:
    """Where each instruction went; None where rematerialization or the rewrite leaves a doubt."""
    if change.positions is not None:
        return list(change.positions)
    groups: dict[object, tuple[list[int], list[int]]] = {}
    for side, code in enumerate((change.before, change.after)):
        for index, effects in enumerate(code):
            groups.setdefault(effects.key, ([], []))[side].append(index)
    places = {
        index: place
        for old, new in groups.values()
        if len(old) == len(new)
        for index, place in zip(old, new, strict=True)
    }
    return [places.get(index) for index in range(len(change.before))]
