"""Constructs of code after register allocation."""

import re
from functools import partial

from ...model import Instruction
from ...properties import effects_of
from .scene import Region, Scene, Trigger

_SRC2 = 3
_FLOAT_ATOMIC = re.compile(r"ATOMIC_(?:F[A-Z]|\w*_B?F\d)")


def _immediate_src2(scene: Scene) -> Scene | None:
    """Only gfx908 has the hazard between an MFMA's accumulator and a later write of an AGPR."""
    cpu = scene.config.target(scene.module.attributes(scene.function))
    writes = any(i.opcode.startswith("V_ACCVGPR_WRITE") for i in scene.function.instructions())
    return scene.made_opaque(
        place
        for place, i in (scene.code.items() if writes and cpu and cpu.name == "gfx908" else ())
        if any(p.opcode.startswith("V_MFMA") and not p.operands[_SRC2].register for p in i.parts)
    )


def _head_reads_more(scene: Scene) -> Scene | None:
    def reads_more(bundle: Instruction) -> bool:
        read = dict[str, int]()
        for unit, lane_mask in (r for member in bundle.members for r in effects_of(member).reads):
            read[unit] = read.get(unit, 0) | lane_mask
        return any(lane_mask & ~read.get(unit, 0) for unit, lane_mask in effects_of(bundle).reads)

    bundles = {place: i for place, i in scene.code.items() if i.opcode == "BUNDLE"}
    return scene.edited({place: i.members for place, i in bundles.items() if reads_more(i)})


def _member_of_crossing_bundle(opcodes: tuple[str, ...], scene: Scene) -> Scene | None:
    """A member that no mask holds back frees the whole bundle. The cure puts it behind."""
    changes = {}
    for region, place, _ in scene.swapped_pairs():
        members = region[place].members
        if loose := [member for member in members if member.opcode in opcodes]:
            rest = [member for member in members if member.opcode not in opcodes]
            changes[place] = [region[place].bundled_with(rest), *loose]
    return scene.edited(changes)


def _denorm_mode_after_atomic(scene: Scene) -> Scene | None:
    def has_atomic(region: Region) -> bool:
        return any(_FLOAT_ATOMIC.search(p.opcode) for i in region.values() for p in i.parts)

    code = scene.code.items() if has_atomic(scene.code) else ()
    return scene.without(place for place, i in code if i.opcode == "S_DENORM_MODE")


TRIGGERS: dict[str, Trigger] = {
    "agpr-write-after-immediate-src2": _immediate_src2,
    "denorm-mode-after-atomic": _denorm_mode_after_atomic,
    "bundle-head-reads-more": _head_reads_more,
    "barrier-in-bundle": partial(
        _member_of_crossing_bundle, ("SCHED_BARRIER", "SCHED_GROUP_BARRIER")
    ),
    "implicit-def-in-bundle": partial(_member_of_crossing_bundle, ("IMPLICIT_DEF", "KILL")),
}
