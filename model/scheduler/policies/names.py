"""The policies that a user can choose."""

from collections.abc import Callable
from functools import partial

from ...errors import InputError
from .cached_bits import CachedBits
from .excess_pressure import ExcessPressure
from .free_proximity import FreeProximity, Mode
from .reference import Policy
from .scored_remat import ScoredRemat
from .weighted_rewrite import WeightedRewrite

_CHOICES: dict[str, tuple[Callable[[], Policy], str]] = {
    "118722": (
        ExcessPressure,
        "a draft of rematerialization that pursues fewer spills and one more wave together",
    ),
    "118722-separate": (
        partial(ExcessPressure, combines_objectives=False),
        "that draft with one objective at a time, as its review suggests",
    ),
    "142361": (
        CachedBits,
        "the cached minimum-occupancy bits that the patch removes, in place of recomputing them",
    ),
    "177206": (
        ScoredRemat,
        "scored rematerialization as first merged: in instruction order, weighted by register size",
    ),
    "225334": (
        partial(FreeProximity, Mode.AUTO),
        "coexec prefers what is close to freeing a register; the patch's default mode, auto",
    ),
    "225334-off": (partial(FreeProximity, Mode.OFF), "free proximity, switched off"),
    "225334-auto": (
        partial(FreeProximity, Mode.AUTO),
        "free proximity within 32 VGPRs of the excess limit",
    ),
    "225334-always": (partial(FreeProximity, Mode.ALWAYS), "free proximity at any pressure"),
    "225372": (
        WeightedRewrite,
        "the MFMA rewrite weighs spills ten times, and earns a credit for AGPRs in use",
    ),
}

POLICIES = {name: description for name, (_, description) in _CHOICES.items()}


def find_policy(name: str) -> Callable[[], Policy]:
    if name not in _CHOICES:
        raise InputError(f"there is no policy `{name}`; the choices are {', '.join(_CHOICES)}")
    return _CHOICES[name][0]
