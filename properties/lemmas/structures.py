"""Reaches the symbols inside tuples, lists and dataclasses."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from .symbols import Symbol, Unsupported


def parts_of(value: Any) -> Sequence[Any] | None:
    if isinstance(value, tuple | list):
        return value
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return None


def rebuilt(original: Any, parts: Sequence[Any]) -> Any:
    return type(original)(parts) if type(original) in (tuple, list) else type(original)(*parts)


def shape_of(value: Any, symbols: list[Symbol]) -> Hashable:
    """Equal for values that differ only in their symbols, which are appended to `symbols`."""
    if isinstance(value, Symbol):
        symbols.append(value)
        return Symbol, value.is_boolean
    if isinstance(value, Iterator):
        raise Unsupported("an iterator as the argument of a merged function")
    parts = None if _is_constant(value) else parts_of(value)
    if parts is None:
        return type(value), value
    return type(value), *(shape_of(part, symbols) for part in parts)


def with_symbols(value: Any, replace: Callable[[Symbol], Symbol]) -> Any:
    """Visits the symbols in the same order as `shape_of`."""
    if isinstance(value, Symbol):
        return replace(value)
    parts = None if _is_constant(value) else parts_of(value)
    if parts is None:
        return value
    return rebuilt(value, [with_symbols(part, replace) for part in parts])


def _is_constant(value: Any) -> bool:
    """Whatever holds a symbol has no hash. This spares a walk through the tables of a CPU."""
    try:
        hash(value)
    except TypeError:
        return False
    return True
