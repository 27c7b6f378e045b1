"""Finds the line of a user's file that a finding is about."""

import re

from ...model import Function
from ..cases.files import Source
from ..cases.files.places import line_at, line_of
from ..findings import Hit


def finding_line(source: Source, hit: Hit) -> int | None:
    """Of the first instruction of the evidence that the input has, or else of the function."""
    function = hit.case.function
    own = {instruction.code for instruction in function.instructions()} if source.ir is None else ()
    code = next((code for code in hit.finding.evidence.instructions if code in own), "")
    return (code and line_of(source.text, function, code)) or function_line(source, function.name)


def function_line(source: Source, name: str) -> int | None:
    if source.ir is None:
        return line_of(source.text, Function(name, "", []))
    definition = re.search(rf'^[ \t]*define .*@"?{re.escape(name)}"?\(', source.text, re.MULTILINE)
    return line_at(source.text, definition.start()) if definition else None
