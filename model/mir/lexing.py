"""Splitting that respects MIR's quotes, brackets and comments.

Follows `MILexer.cpp`.
"""

import re

from ..errors import InputError

_QUOTED = r'"[^"]*"|`[^`]*`'
_COMMENT = re.compile(rf"({_QUOTED}|/\*(?!.*?\*/).*)|/\*.*?\*/|;.*")
_PUNCTUATION = re.compile(rf"{_QUOTED}|::|[()\[\]{{}},=\"`]")
_NEEDS_CARE = re.compile(r"[()\[\]{}\"`]")


def strip_comments(line: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", line).strip()


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split at `,`, `=` or `::`. The parts keep their surrounding spaces."""
    if not _NEEDS_CARE.search(text):
        return text.split(separator)
    parts, start, depth = [], 0, 0
    for match in _PUNCTUATION.finditer(text):
        token = match[0]
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        elif token in ('"', "`"):
            raise InputError(f"unclosed {token} in `{text.strip()}`")
        elif token == separator and depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
    if depth:
        raise InputError(f"unbalanced brackets in `{text.strip()}`")
    return [*parts, text[start:]]
