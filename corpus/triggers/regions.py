"""Debug values at the edges of regions, and bundles."""

from collections.abc import Callable
from itertools import takewhile

from .scene import Place, Region, Scene, Trigger


def _debug_values(find: Callable[[Region], list[Place]]) -> Trigger:
    return lambda scene: scene.without(place for region in scene.regions for place in find(region))


def _leading(region: Region) -> list[Place]:
    return list(takewhile(lambda place: region[place].is_debug, region))


def _several_leading(region: Region) -> list[Place]:
    return places if len(places := _leading(region)) > 1 else []


def _trailing(region: Region) -> list[Place]:
    return _leading(dict(reversed(region.items())))


def _in_tiny(region: Region) -> list[Place]:
    """LLVM counts them when it decides whether a region is worth scheduling."""
    places = [place for place, instruction in region.items() if instruction.is_debug]
    return places if len(region) - len(places) <= 1 < len(region) else []


def _bundles(scene: Scene) -> Scene | None:
    return scene.edited({place: i.unbundled() for place, i in scene.code.items() if i.members})


TRIGGERS: dict[str, Trigger] = {
    "debug-value-starts-region": _debug_values(_leading),
    "debug-values-start-region": _debug_values(_several_leading),
    "debug-value-ends-region": _debug_values(_trailing),
    "debug-value-in-tiny-region": _debug_values(_in_tiny),
    "bundle": _bundles,
}
