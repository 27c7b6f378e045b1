"""The limits on size and nesting. They are checked on the bare text, so a refusal is quick."""

import graphlib
import re

from ....model import InputError
from .places import line_at, yaml_key

MOST_BYTES = 256 << 20
MOST_SETTINGS_BYTES = 64 << 10
MOST_LINES = 2_000_000
MOST_INSTRUCTIONS = 200_000
MOST_BLOCKS = 50_000
MOST_INSTRUCTION_CHARACTERS = 1_000_000
MOST_RUN_CHARACTERS = 250_000
MOST_DEPTH = 100

_MANY_BRACKETS = re.compile(rf"^(?:[^(\[{{\n]*+[(\[{{]){{{MOST_DEPTH + 1}}}.*", re.MULTILINE)
_BRACKET = re.compile(r'"[^"]*"|;.*|^[ \t]*#.*|([(\[{])|([)\]}])')
_TYPE_NAME = r'%(?:"[^"\n]*"|[\w$.-]++)'
_TYPE_DEFINITION = re.compile(rf"^[ \t]*({_TYPE_NAME}) = type (.*)", re.MULTILINE)
_MEMBER_TYPE = re.compile(rf"{_TYPE_NAME}(?!\*| addrspace)")
_BODY = re.compile(rf"^{yaml_key('body')}.*((?:\n(?!---|\.\.\.).*)*+)", re.MULTILINE)
_INSTRUCTION = re.compile(r"\n[ \t]*+(?!bb\.|successors:|liveins:)[^\s;#}]")
_LABEL = re.compile(r"\n[ \t]*+bb\.")
_LONG_LINE = re.compile(rf"\n(.{{{MOST_INSTRUCTION_CHARACTERS + 1}}})")


def require_within_limits(text: str) -> None:
    """For MIR and for IR."""
    if text.count("\n") > MOST_LINES:
        raise over_limit("lines in a file", MOST_LINES, MOST_LINES + 1)
    require_shallow(text)
    _require_shallow_types(text)
    for body in _BODY.finditer(text):
        _require_small_function(text, body)


def require_shallow(text: str) -> None:
    for line in _MANY_BRACKETS.finditer(text):
        if _depth(line[0]) > MOST_DEPTH:
            raise over_limit("nested brackets", MOST_DEPTH, line_at(text, line.start()))


def over_limit(what: str, limit: int, line: int) -> InputError:
    return InputError(f"over the limit of {limit:,} {what}", line)


def _depth(line: str) -> int:
    depth = deepest = 0
    for token in _BRACKET.finditer(line):
        depth += bool(token[1]) - bool(token[2])
        deepest = max(deepest, depth)
        if deepest > MOST_DEPTH:
            break
    return deepest


def _require_shallow_types(text: str) -> None:
    """Named types nest without brackets that one line would show."""
    definitions = {found[1]: found for found in _TYPE_DEFINITION.finditer(text)}
    members = {
        name: [member for member in _MEMBER_TYPE.findall(found[2]) if member in definitions]
        for name, found in definitions.items()
    }
    try:
        order = list(graphlib.TopologicalSorter(members).static_order())
    except graphlib.CycleError as cycle:
        name = cycle.args[1][0]
        line = line_at(text, definitions[name].start())
        raise InputError(f"the type {name} contains itself", line) from None
    depths: dict[str, int] = {}
    for name in order:
        inner = max((depths[member] for member in members[name]), default=0)
        depths[name] = inner + max(_depth(definitions[name][2]), 1)
        if depths[name] > MOST_DEPTH:
            raise over_limit("nested types", MOST_DEPTH, line_at(text, definitions[name].start()))


def _require_small_function(text: str, body: re.Match[str]) -> None:
    start, end = body.span(1)
    lines = text.count("\n", start, end)
    for pattern, limit, what in (
        (_INSTRUCTION, MOST_INSTRUCTIONS, "instructions in a function"),
        (_LABEL, MOST_BLOCKS, "blocks in a function"),
    ):
        if lines > limit and len(pattern.findall(text, start, end)) > limit:
            raise over_limit(what, limit, line_at(text, start))
    if end - start > MOST_INSTRUCTION_CHARACTERS and (long := _LONG_LINE.search(text, start, end)):
        line = line_at(text, long.start(1))
        raise over_limit("characters in an instruction", MOST_INSTRUCTION_CHARACTERS, line)
