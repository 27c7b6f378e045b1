"""Finds the line of a user's file that an error is about."""

import re

from ....model import Function


def yaml_key(name: str) -> str:
    """A pattern for each spelling that the reader takes, from the start of the line."""
    return rf"""[ \t]*+['"]?{name}['"]?[ \t]*+:"""


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def last_line(text: str) -> int:
    return line_at(text, len(text.rstrip()))


def line_of(text: str, function: Function, quoted: str = "") -> int | None:
    """The first line of the function that holds the quotation, or else the first in the file."""
    name = rf"^{yaml_key('name')}[ \t'\"]*{re.escape(function.name)}['\"]?[ \t]*(?:#.*)?$"
    named = re.search(name, text, re.MULTILINE)
    if not quoted:
        return line_at(text, named.start() if named else 0)
    # A CHECK comment repeats the code.
    code = re.compile(rf"^(?![ \t]*[;#]).*?{re.escape(quoted)}", re.MULTILINE)
    found = code.search(text, named.start() if named else 0) or code.search(text)
    return line_at(text, found.start()) if found else None
