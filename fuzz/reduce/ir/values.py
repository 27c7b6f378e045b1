"""Passes that remove a function's instructions and parameters, and add no poison."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from .search import Edits
from .syntax import NAME, PARENTHESES, STRING, Definition, is_phi, mentions, result

_NESTED = r"[<\[{](?:[^<>\[\]{}]|%s)*[>\]}]"
_AGGREGATE = _NESTED % (_NESTED % (_NESTED % (_NESTED % "(?!)")))
TYPE = rf"(?:\b(?:i\d+|half|b?float|double|ptr(?: addrspace\(\d+\))?)(?!\w)|{_AGGREGATE}|%{NAME})"
_USE = re.compile(rf"^%{NAME}\s*=|{STRING}|%{NAME}")
"""The first two forms only step over a result and a string."""


def cut_effects(function: Definition) -> Edits[Definition]:
    """Stores and the like, each with all that was computed only for it."""
    lines, used = function.lines, _uses(function.lines)
    roots = [at for at in _removable(function) if not used[result(lines[at])]]
    return roots, lambda chosen: _without(function, chosen, cascades=True)


def cut_values(function: Definition) -> Edits[Definition]:
    return _removable(function), lambda chosen: _without(function, chosen, cascades=True)


def cut_singly(function: Definition) -> Edits[Definition]:
    """For a failure that needs an instruction, but not its user."""
    return _removable(function), lambda chosen: _without(function, chosen, cascades=False)


def bypass_values(function: Definition) -> Edits[Definition]:
    """Users get an operand of the same type instead, which shortens a chain without cutting it."""
    lines, operands = function.lines, dict[int, str]()
    own = {*map(result, lines), *mentions(" ".join(function.parameters))}
    users = {name: line for line in lines for name in _operands(line)}
    for at in _removable(function):
        line, name = lines[at], result(lines[at])
        if name in users and not is_phi(line):
            wanted = _type(name, users[name])
            fitting = [o for o in _operands(line) if o in own and _type(o, line) == wanted]
            operands |= {at: fitting[-1]} if fitting else {}

    def edit(chosen: Sequence[int]) -> Definition | None:
        values = {result(lines[at]): operands[at] for at in chosen}
        return _without(substituted(function, values), chosen, cascades=True)

    return list(operands), edit


def drop_parameters(function: Definition) -> Edits[Definition]:
    used, old = _uses(function.lines), function.parameters
    unused = [p for p in old if not function.is_called and not any(used[n] for n in mentions(p))]
    return unused, lambda chosen: replace(function, parameters=[p for p in old if p not in chosen])


def substituted(function: Definition, values: dict[str, str]) -> Definition:
    def change(match: re.Match[str]) -> str:
        name = match[0]
        for _ in values:  # Bounded, since unreachable code may use its own result.
            if name not in values:
                break
            name = values[name]
        return name

    blocks = {label: [_USE.sub(change, x) for x in old] for label, old in function.blocks.items()}
    return replace(function, blocks=blocks)


def _without(function: Definition, chosen: Collection[int], cascades: bool) -> Definition | None:
    """A value that is still used becomes a parameter, or a constant if that would break calls."""
    lines, gone = function.lines, set(chosen)
    places = {result(lines[at]): at for at in _removable(function)}
    used = _uses([line for at, line in enumerate(lines) if at not in gone])
    names = [name for at in gone for name in _operands(lines[at])] if cascades else []
    while names:
        if (name := names.pop()) in places and not used[name] and places[name] not in gone:
            gone.add(places[name])
            names += _operands(lines[places[name]])
            used.subtract(_operands(lines[places[name]]))
    users = {name: x for at, x in enumerate(lines) if at not in gone for name in _operands(x)}
    types = {n: _type(n, users[n]) for n, at in places.items() if at in gone and n in users}
    positions = iter(range(len(lines)))
    blocks = {
        k: [x for x in old if next(positions) not in gone] for k, old in function.blocks.items()
    }
    if not function.is_called:
        added = [f"{kind} {name}" for name, kind in types.items()]
        parameters = sorted([*function.parameters, *added], key=lambda text: text == "...")
        return replace(function, parameters=parameters, blocks=blocks)
    if any("ptr" in kind for kind in types.values()):
        return None  # No constant is safe to load from.
    constants = {n: "1" if kind.startswith("i") else "zeroinitializer" for n, kind in types.items()}
    return substituted(replace(function, blocks=blocks), constants)


def _removable(function: Definition) -> list[int]:
    """Positions in `lines` of all but the terminators."""
    is_inner = [at < len(old) for old in function.blocks.values() for at in range(1, len(old) + 1)]
    return [at for at, inner in enumerate(is_inner) if inner]


def _operands(line: str) -> list[str]:
    return mentions(line.removeprefix(result(line)))


def _uses(lines: Sequence[str]) -> Counter[str]:
    return Counter(name for line in lines for name in _operands(line))


def _type(name: str, user: str) -> str:
    """A use spells the type out, before the value or else once for all its operands."""
    user = user.removeprefix(result(user))
    if f"{name}(" in user:
        return "ptr"
    typed = rf"({TYPE})(?: \w++(?:{PARENTHESES})?)* {re.escape(name)}(?![\w$.-])"
    match = re.search(typed, user) or re.search(f"({TYPE})", user)
    return match[1] if match else ""
