"""Instruction groups and `IGLP_OPT`."""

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


def _iglp_opts(region: Region) -> list[Place]:
    return [place for place, i in region.items() if i.opcode == "IGLP_OPT"]


def _iglp_opt_1(scene: Scene) -> Scene | None:
    return scene.without(
        p for p in _iglp_opts(scene.code) if scene.code[p].operands[0].immediate == 1
    )


def _iglp_opt_beside_groups(scene: Scene) -> Scene | None:
    return scene.without(p for region in filter(_groups, scene.regions) for p in _iglp_opts(region))


TRIGGERS: dict[str, Trigger] = {
    "groups-of-several-sync-ids": _several_sync_ids,
    "iglp-opt-1": _iglp_opt_1,
    "iglp-opt-beside-groups": _iglp_opt_beside_groups,
}
