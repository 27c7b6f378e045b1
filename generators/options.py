"""What steers the generator."""

from dataclasses import dataclass
from enum import StrEnum, auto

from .choices import Choices

CPUS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")


class Feature(StrEnum):
    BRANCHES = auto()
    LOOPS = auto()
    DIVERGENCE = auto()
    SUBREGISTERS = auto()
    REDEFINITIONS = auto()
    SCALARS = auto()
    GLOBAL_MEMORY = auto()
    LDS = auto()
    BUFFERS = auto()
    ATOMICS = auto()
    BARRIERS = auto()
    BARRIER_MASKS = auto()
    INSTRUCTION_GROUPS = auto()
    REMATERIALIZATION = auto()
    MATRICES = auto()
    CROSS_THREAD = auto()
    PHYSICAL_REGISTERS = auto()
    INLINE_ASM = auto()
    BUNDLES = auto()
    DEBUG_VALUES = auto()
    VGPR_PRESSURE = auto()
    SGPR_PRESSURE = auto()


_PERCENT_OF_CASES = dict.fromkeys(Feature, 45) | {
    Feature.ATOMICS: 20,
    Feature.BARRIERS: 25,
    Feature.BARRIER_MASKS: 15,
    Feature.BUFFERS: 20,
    Feature.BUNDLES: 6,
    Feature.CROSS_THREAD: 20,
    Feature.DEBUG_VALUES: 20,
    Feature.INLINE_ASM: 12,
    Feature.INSTRUCTION_GROUPS: 6,
    Feature.PHYSICAL_REGISTERS: 25,
    Feature.SGPR_PRESSURE: 15,
    Feature.VGPR_PRESSURE: 75,
}


@dataclass(frozen=True, slots=True)
class Options:
    features: frozenset[Feature]
    nodes: int = 40
    """DAG nodes in the whole function. A node becomes one instruction or a few."""
    wild: bool = False
    """Allows dead code and reads of undefined lanes, which earlier passes rarely leave."""
    spills: bool = False
    """Aims the pressure past the last addressable VGPR instead of at an occupancy step."""


def draw_options(choices: Choices, favour_spills: bool = False) -> Options:
    """Each case has a random subset of the features, so that no feature crowds out another."""
    features = {feature for feature, share in _PERCENT_OF_CASES.items() if choices.percent(share)}
    spills = choices.percent(60 if favour_spills else 8)
    if spills and favour_spills:
        features |= {Feature.MATRICES, Feature.VGPR_PRESSURE}
    nodes = choices.between(2, choices.pick((12, 40, 40, 60, 90)))
    return Options(frozenset(features), nodes, choices.percent(25), spills)
