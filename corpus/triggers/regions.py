"""Debug values at the edges of regions, and bundles."""

from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile

from ...properties import effects_of
from .scene import Place, Region, Scene, Trigger


def _debug_values(find: Callable[[Region, Scene], list[Place]]) -> Trigger:
    return lambda scene: scene.without(p for region in scene.regions for p in find(region, scene))


def _leading(region: Region, *_: Scene) -> list[Place]:
    return list(takewhile(lambda place: region[place].is_debug, region))


def _several_leading(region: Region, _: Scene) -> list[Place]:
    return places if len(places := _leading(region)) > 1 else []


def _may_end_block(region: Region, scene: Scene) -> list[Place]:
    """A debug value stays behind the instruction before it, which may be scheduled last."""
    block, last = max(region)
    places, read, pending = list[Place](), defaultdict[str, int](int), list[Place]()
    for place, instruction in reversed(region.items()):
        if instruction.is_debug:
            pending.append(place)
            continue
        effects = effects_of(instruction)
        places += [] if any(read[unit] & mask for unit, mask, _ in effects.writes) else pending
        for unit, mask in effects.reads:
            read[unit] |= mask
        pending = []
    return [] if (block, last + 1) in scene.code else places + pending


def _in_tiny(region: Region, scene: Scene) -> list[Place]:
    """LLVM counts them when it decides whether a region is worth scheduling, also after remats."""
    places = [place for place, instruction in region.items() if instruction.is_debug]
    staying = region.keys() - places - scene.remat_candidates.keys()
    return places if len(staying) <= 1 < len(region) else []


def _bundles(scene: Scene) -> Scene | None:
    return scene.edited({place: i.unbundled() for place, i in scene.code.items() if i.members})


TRIGGERS: dict[str, Trigger] = {
    "debug-value-starts-region": _debug_values(_leading),
    "debug-values-start-region": _debug_values(_several_leading),
    "debug-value-may-end-block": _debug_values(_may_end_block),
    "debug-value-in-tiny-region": _debug_values(_in_tiny),
    "bundle": _bundles,
}
