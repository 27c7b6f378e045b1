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

_CHOICES: dict[str, Callable[[], Policy]] = {
    "118722": ExcessPressure,
    "118722-separate": partial(ExcessPressure, combines_objectives=False),
    "142361": CachedBits,
    "177206": ScoredRemat,
    "225334": partial(FreeProximity, Mode.AUTO),
    "225334-off": partial(FreeProximity, Mode.OFF),
    "225334-auto": partial(FreeProximity, Mode.AUTO),
    "225334-always": partial(FreeProximity, Mode.ALWAYS),
    "225372": WeightedRewrite,
}
POLICIES = tuple(_CHOICES)


def find_policy(name: str) -> Callable[[], Policy]:
    if name not in _CHOICES:
        raise InputError(f"there is no policy `{name}`; the choices are {', '.join(_CHOICES)}")
    return _CHOICES[name]
