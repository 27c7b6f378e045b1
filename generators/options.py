"""What one case may hold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from .choices import Choices

CPUS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")


class Feature(StrEnum):
    BRANCHES = auto()
    LOOPS = auto()
    DIVERGENCE = auto()
    TINY_REGIONS = auto()
    SUBREGISTERS = auto()
    UNREAD_LANES = auto()
    """Subregister lanes that are written and never read."""
    REDEFINITIONS = auto()
    SCALARS = auto()
    ANY_OPCODE = auto()
    GLOBAL_MEMORY = auto()
    IR_POINTERS = auto()
    LDS = auto()
    BUFFERS = auto()
    IMAGES = auto()
    EXPORTS = auto()
    STACK = auto()
    ATOMICS = auto()
    BARRIERS = auto()
    BARRIER_MASKS = auto()
    INSTRUCTION_GROUPS = auto()
    PIPELINES = auto()
    """Groups of more than one sync ID."""
    IGLP_OPT = auto()
    REMATERIALIZATION = auto()
    MATRICES = auto()
    CROSS_THREAD = auto()
    """Cross-lane instructions, such as `V_READLANE_B32`."""
    PHYSICAL_REGISTERS = auto()
    INLINE_ASM = auto()
    CALLS = auto()
    BUNDLES = auto()
    DEBUG_VALUES = auto()
    VGPR_PRESSURE = auto()
    SGPR_PRESSURE = auto()
    REGISTER_LIMITS = auto()
    DEAD_CODE = auto()
    """This and the next act only where `Options.wild` allows dead code and undef reads."""
    UNDEFINED_READS = auto()


_PERCENT_OF_CASES = dict.fromkeys(Feature, 45) | {
    Feature.ATOMICS: 20,
    Feature.BARRIERS: 25,
    Feature.BARRIER_MASKS: 15,
    Feature.BUFFERS: 20,
    Feature.BUNDLES: 6,
    Feature.CALLS: 5,
    Feature.CROSS_THREAD: 25,
    Feature.DEAD_CODE: 15,
    Feature.DEBUG_VALUES: 20,
    Feature.EXPORTS: 6,
    Feature.IGLP_OPT: 4,
    Feature.IMAGES: 8,
    Feature.INLINE_ASM: 12,
    Feature.INSTRUCTION_GROUPS: 6,
    Feature.IR_POINTERS: 25,
    Feature.PHYSICAL_REGISTERS: 25,
    Feature.PIPELINES: 15,
    Feature.REGISTER_LIMITS: 8,
    Feature.REMATERIALIZATION: 60,
    Feature.SGPR_PRESSURE: 15,
    Feature.STACK: 8,
    Feature.TINY_REGIONS: 25,
    Feature.UNDEFINED_READS: 12,
    Feature.UNREAD_LANES: 30,
    Feature.VGPR_PRESSURE: 75,
}
WITH_SPILLS = (Feature.MATRICES, Feature.VGPR_PRESSURE)
"""What a spilling case always has where the MFMA rewrite may run."""
_WILD = frozenset({Feature.DEAD_CODE, Feature.UNDEFINED_READS})


@dataclass(frozen=True, slots=True)
class Options:
    features: frozenset[Feature]
    nodes: int = 40
    """DAG nodes in the whole function. A node becomes one instruction or a few."""
    wild: bool = False
    """Allows dead code and undef reads, which earlier passes rarely leave."""
    spills: bool = False
    """Aims the pressure past the last addressable VGPR instead of at an occupancy step."""
    refused: frozenset[str] = frozenset()
    """Opcodes that the LLVM under test does not read as we write them."""

    @classmethod
    def of(cls, features: Iterable[Feature], nodes: int, spills: bool) -> "Options":
        """Allows dead code and undef reads if a feature needs them."""
        features = frozenset(features)
        return cls(features, nodes, not _WILD.isdisjoint(features), spills)


def draw_options(choices: Choices, favour_spills: bool = False) -> Options:
    """Each case has a random subset of the features, so that no feature crowds out another."""
    features = {feature for feature, share in _PERCENT_OF_CASES.items() if choices.percent(share)}
    spills = choices.percent(70 if favour_spills else 8)
    if spills and favour_spills:
        features.update(WITH_SPILLS)
    nodes = choices.between(2, choices.pick((10, 24, 24, 36, 60)))
    return Options.of(features, nodes, spills)


def share_of_cases(features: Iterable[Feature]) -> float:
    """That have all of these."""
    return math.prod(sorted(_PERCENT_OF_CASES[feature] / 100 for feature in features))
