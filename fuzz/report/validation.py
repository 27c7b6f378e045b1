"""Checks that a campaign's state holds the types that it declares, so that it can be summed."""

from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from ...model import InputError
from ..campaign import State

_LARGEST = 1e18
_SETTINGS = {
    "llvm": str,
    "against": str | None,
    "expects_same": bool,
    "properties": list[str],
    "limits": dict[str, float],
    "seed": Any,
    "shard": tuple[int, int],
    "builds": list[str],
}
_UNUSED = ("feedback",)

_hints = cache(get_type_hints)


def validate(state: State) -> None:
    for name, hint in _hints(State).items():
        if name not in _UNUSED and not _conforms(getattr(state, name), hint):
            raise InputError(f"damaged: bad `{name}`")
    for name, hint in _SETTINGS.items():
        if name not in state.settings or not _conforms(state.settings[name], hint):
            raise InputError(f"damaged: bad `{name}` in its settings")
    try:
        state.setup.options()
    except (KeyError, TypeError) as error:
        raise InputError(f"damaged: bad settings: {error}") from None


def _conforms(value: Any, hint: Any) -> bool:
    """As JSON has it: a tuple is a list. Every number is a count or a time."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return any(_conforms(value, part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(_conforms(item, parts[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_conforms(v, parts[1]) for v in value.values())
    if origin is tuple:
        is_as_long = isinstance(value, list) and len(value) == len(parts)
        return is_as_long and all(map(_conforms, value, parts))
    if hint in (int, float):
        return isinstance(value, int | hint) and 0 <= value < _LARGEST
    if is_dataclass(hint):
        return all(_conforms(getattr(value, name), part) for name, part in _hints(hint).items())
    return hint is Any or isinstance(value, hint)
