"""Turns JSON back into the dataclasses that it came from, and refuses anything else."""

from dataclasses import is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

_LARGEST = 1e18


def decoded(kind: Any, value: Any, name: str) -> Any:
    """No field takes its default, since a count that restarts at zero would count cases twice.

    Tuples stay lists.
    """
    origin, parts = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        fields = get_type_hints(kind)
        if odd := fields.keys() ^ value.keys():
            raise ValueError(f"`{name}` {'has' if min(odd) in value else 'lacks'} `{min(odd)}`")
        return kind(**{key: decoded(fields[key], item, key) for key, item in value.items()})
    if origin is dict and isinstance(value, dict):
        return {key: decoded(parts[1], item, name) for key, item in value.items()}
    if origin in (list, tuple) and isinstance(value, list):
        kinds = parts[:1] * len(value) if origin is list or ... in parts else parts
        return [decoded(part, item, name) for part, item in zip(kinds, value, strict=True)]
    plain = parts if origin is UnionType else (int, float) if kind is float else (kind,)
    # Every number is a count or a time.
    is_in_range = not isinstance(value, int | float) or 0 <= value < _LARGEST
    if kind is Any or (type(value) in plain and is_in_range):
        return value
    raise ValueError(f"`{name}` holds a value of the wrong type")
