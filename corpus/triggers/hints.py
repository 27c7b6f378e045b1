"""Instruction groups and `IGLP_OPT`."""

from collections.abc import Callable

from ...model import Instruction
from ...model.mir import parse_operand
from .scene import Place, Region, Scene, Trigger


def _groups(region: Region) -> list[Place]:
    return [place for place, i in region.items() if i.opcode == "SCHED_GROUP_BARRIER"]


def _several_sync_ids(scene: Scene) -> Scene | None:
    def in_first_pipeline(group: Instruction) -> Instruction:
        return group.replace(operands=(*group.operands[:2], parse_operand("0")))

    return scene.edited(
        {
            place: [in_first_pipeline(region[place])]
            for region in scene.regions
            if len({region[place].operands[2].text for place in _groups(region)}) > 1
            for place in _groups(region)
        }
    )


def _iglp_opt_1(is_meant: Callable[[Region], object]) -> Trigger:
    return lambda scene: scene.without(
        place
        for region in filter(is_meant, scene.regions)
        for place, instruction in region.items()
        if instruction.opcode == "IGLP_OPT" and instruction.operands[0].immediate == 1
    )


TRIGGERS: dict[str, Trigger] = {
    "groups-of-several-sync-ids": _several_sync_ids,
    "iglp-opt-1": _iglp_opt_1(lambda _: True),
    "iglp-opt-1-beside-groups": _iglp_opt_1(_groups),
}
