"""Passes that drop a function's YAML keys."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..draft import Draft, Edits, function_edits
from ..places import without_spans

_TOP_LEVEL = re.compile(r"^\w.*\n(?:[ -].*\n|\n)*", re.MULTILINE)
_NESTED = re.compile(r"^  \w.*\n(?:  [ -].*\n)*", re.MULTILINE)
_NEEDED_KEYS = ("name:", "tracksRegLiveness:")


def _header_edits(
    case: Draft, spans: list[tuple[int, int]], tidy: Callable[[str], str] = str
) -> Edits:
    function = case.function
    return function_edits(
        case,
        spans,
        lambda chosen: replace(function, header=tidy(without_spans(function.header, chosen))),
    )


def drop_keys(case: Draft) -> Edits:
    """Those that most often matter are tried last, and so on their own."""
    text = "".join(instruction.text for instruction in case.function.instructions())
    needed = (
        _NEEDED_KEYS
        + (("stack:",) if "%stack." in text else ())
        + (("fixedStack:",) if "%fixed-stack." in text else ())
    )
    keys = [m for m in _TOP_LEVEL.finditer(case.function.header) if not m[0].startswith(needed)]
    keys.sort(key=lambda match: not match[0].startswith(("machineFunctionInfo", "registers")))
    return _header_edits(case, [match.span() for match in keys])


def drop_nested_keys(case: Draft) -> Edits:
    header = case.function.header
    in_braces = re.finditer(
        r"(?<=[{,]) (?!id:|class:|reg:)\w+: [^,{}\n]+,?(?=[^\n]*\}$)", header, re.M
    )
    spans = [match.span() for match in _NESTED.finditer(header)]
    spans += [m.span() for m in in_braces if header[header.rfind("\n", 0, m.start()) + 1].isalpha()]
    return _header_edits(
        case,
        spans,
        lambda text: re.sub(
            r"(?m)^\w+: *(?:\{ *\})?\n(?![ -])", "", text.replace(", }", " }").replace(",}", " }")
        ),
    )
