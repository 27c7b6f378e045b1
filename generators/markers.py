"""Instructions that compute nothing, but steer or limit the scheduler."""

from .builder import Builder
from .options import Feature

_CLASSES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_BOUNDARIES = (
    "SCHED_BARRIER 0",
    "SCHED_BARRIER 0",
    "S_SETPRIO 1",
    "S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode",
)
MARKERS = frozenset(
    {Feature.DEBUG_VALUES, Feature.BARRIERS, Feature.BARRIER_MASKS, Feature.INSTRUCTION_GROUPS}
)


def boundary(b: Builder) -> None:
    """Ends a region without ending the block."""
    b.emit(b.choices.pick(_BOUNDARIES))


def debug_value(b: Builder) -> None:
    if b.visible:
        b.emit(f"DBG_VALUE {b.choices.pick(b.visible[-4:]).name}, $noreg")


def maybe_mark(b: Builder) -> None:
    if b.sometimes(Feature.DEBUG_VALUES, 20):
        debug_value(b)
    if b.sometimes(Feature.BARRIERS, 6):
        _workgroup_barrier(b)
    if b.sometimes(Feature.BARRIER_MASKS, 8):
        one_class = b.choices.percent(50)
        b.emit(f"SCHED_BARRIER {b.choices.pick(_CLASSES) if one_class else b.choices.below(2048)}")
    elif b.sometimes(Feature.INSTRUCTION_GROUPS, 10):
        if b.choices.percent(15):
            b.emit(f"IGLP_OPT {b.choices.below(4)}")
        else:
            size, pipeline = b.choices.between(1, 4), b.choices.below(2)
            b.emit(f"SCHED_GROUP_BARRIER {b.choices.pick(_CLASSES)}, {size}, {pipeline}")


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
