"""Instructions that compute nothing, but steer or limit the scheduler."""

from ..building.builder import Builder
from ..options import Feature

_CLASSES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_BOUNDARIES = (
    "SCHED_BARRIER 0",
    "SCHED_BARRIER 0",
    "S_SETPRIO 1",
    "S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode",
)
MARKERS = frozenset({
    Feature.DEBUG_VALUES, Feature.BARRIERS, Feature.BARRIER_MASKS, Feature.INSTRUCTION_GROUPS,
    Feature.IGLP_OPT,
})  # fmt: skip


def boundary(b: Builder) -> None:
    """Ends a region without ending the block."""
    b.emit(b.choices.pick(_BOUNDARIES))


def maybe_debug_value(b: Builder, percent: int) -> None:
    if b.visible and b.sometimes(Feature.DEBUG_VALUES, percent):
        b.emit(f"DBG_VALUE {b.choices.pick(b.visible[-4:]).name}, $noreg")


def maybe_mark(b: Builder) -> None:
    maybe_debug_value(b, 15)
    if b.sometimes(Feature.BARRIERS, 6):
        _workgroup_barrier(b)
    if b.sometimes(Feature.BARRIER_MASKS, 8):
        one_class = b.choices.percent(50)
        b.emit(f"SCHED_BARRIER {b.choices.pick(_CLASSES) if one_class else b.choices.below(2048)}")
    elif b.sometimes(Feature.INSTRUCTION_GROUPS, 12):
        size, pipeline = b.choices.between(1, 4), int(b.sometimes(Feature.PIPELINES, 50))
        b.emit(f"SCHED_GROUP_BARRIER {b.choices.pick(_CLASSES)}, {size}, {pipeline}")
    elif b.sometimes(Feature.IGLP_OPT, 6):
        b.emit(f"IGLP_OPT {b.choices.below(4)}")


def _workgroup_barrier(b: Builder) -> None:
    is_fenced = b.choices.percent(60)
    if is_fenced:
        b.emit("ATOMIC_FENCE 5, 2")
    if "gfx12-insts" in b.cpu.features:
        b.emit("S_BARRIER_SIGNAL_IMM -1")
        b.emit("S_BARRIER_WAIT -1")
    else:
        b.emit("S_BARRIER")
    if is_fenced:
        b.emit("ATOMIC_FENCE 4, 2")
