"""The properties that a user adds: their own, and agreement with a second scheduler."""

import runpy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import cast

from ..model import InputError
from ..properties import DEEP, QUICK, SEARCHES, Property
from .agreement import AGREEMENT, Agreement
from .llvm import Limits


@contextmanager
def added_properties(
    names: Sequence[str], tested: str, against: str | None, limits: Limits
) -> Iterator[tuple[Property, ...]]:
    own = load_properties(names)
    if against is None:
        yield own
        return
    agreement = Agreement(tested, against, limits)
    with agreement.other:
        yield (*own, agreement)


def load_properties(names: Sequence[str]) -> tuple[Property, ...]:
    """Each name is `file.py:function` or `package.module:function`."""
    properties = tuple(map(_load, names))
    taken = [AGREEMENT, *(check.__name__ for check in (*QUICK, *DEEP, *SEARCHES, *properties))]
    if twice := next((name for name in taken if taken.count(name) > 1), None):
        raise InputError(f"--property: two properties are called {twice}")
    return properties


def _load(name: str) -> Property:
    place, _, function = name.rpartition(":")
    if not place:
        raise InputError(f"--property {name}: write FILE.py:FUNCTION or MODULE:FUNCTION")
    try:
        found = runpy.run_path(place).get(function) if place.endswith(".py") else resolve_name(name)
    except Exception as error:
        raise InputError(f"--property {name}: {type(error).__name__}: {error}") from None
    if not callable(found) or not hasattr(found, "__name__"):
        raise InputError(f"--property {name}: {place} has no function {function}")
    return cast(Property, found)
