"""Finds the line of a user's file that a finding is about."""

import re

from ...model import Function
from ...properties import Finding
from ..cases.files import Source
from ..cases.files.places import line_at, line_of


def finding_line(source: Source, function: Function, finding: Finding) -> int | None:
    """Of the first instruction that the message quotes."""
    quoted = [i.quoted for i in function.instructions() if i.quoted in finding.message]
    if source.ir is not None or not quoted:
        return None
    return line_of(source.text, function, min(quoted, key=finding.message.index).strip("`"))


def function_line(source: Source, name: str) -> int | None:
    if source.ir is None:
        return line_of(source.text, Function(name, "", []))
    definition = re.search(rf'^[ \t]*define .*@"?{re.escape(name)}"?\(', source.text, re.MULTILINE)
    return line_at(source.text, definition.start()) if definition else None
