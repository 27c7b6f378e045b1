"""Code that was copied out of a web page, a mail or a log. Every line keeps its number."""

import re
import textwrap

from ....model import InputError
from .places import line_at, yaml_key

HAS_BODY = re.compile(rf"^{yaml_key('body')}[ \t]*+[^\s;]", re.MULTILINE)
"""Not a label of IR that is called `body`."""
_QUOTE_MARK = re.compile(r"^[ \t]*+> ?", re.MULTILINE)
_UNQUOTED = re.compile(r"^[ \t]*+[^>\s]", re.MULTILINE)
_QUOTED_CODE = re.compile(r"\n[ \t]*+>[> \t]*+(?:body *:|define )")
_FENCE = re.compile(r"^[ \t]*+(?:`{3,}|~{3,})[\w +-]*$", re.MULTILINE)
_PROSE = re.compile(r"^[ \t]*+(?![#;])\S", re.MULTILINE)
_DIFF = re.compile(r"\n@@ -\d")
_MACHINE_DUMP = re.compile(r"\n(?:# (?:End m|M)achine code for |\d+B\s| +successors: .*; %bb)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_IR_DUMP = re.compile(r"^(?:; )?\*\*\* IR Dump ", re.MULTILINE)
_ABOUT_IR = re.compile(r"undefined (?:IR|global|metadata)|not defined in the function|alloca ")
_MOST_QUOTE_LEVELS = 10


def unwrapped(text: str) -> str:
    """Without colours, quoting, a Markdown fence and common indentation."""
    text = _COLOUR.sub("", text)
    for _ in range(_MOST_QUOTE_LEVELS):
        if not _UNQUOTED.search(text):
            text = _QUOTE_MARK.sub("", text)
    if quoted := _QUOTED_CODE.search(text):
        line = line_at(text, (_UNQUOTED.search(text) or quoted).end())
        raise InputError("the code is quoted with `>`, and this line is not: delete it", line)
    if hunk := _DIFF.search(text):
        message = "this is a diff: apply it, and give the file that it changes"
        raise InputError(message, line_at(text, hunk.end()))
    if "```" in text or "~~~" in text:
        text = _without_fences(text)
    if (dump := _MACHINE_DUMP.search(f"\n{text}")) and not HAS_BODY.search(text):
        raise InputError(
            "this is a dump, as from -print-before or -print-after, and LLVM cannot read one back:"
            " write MIR with `llc -stop-before=machine-scheduler`",
            line_at(text, dump.start()),
        )
    # The banner is a comment in opt's dumps, but not in llc's.
    text = _IR_DUMP.sub("; *** IR Dump ", text) if "IR Dump" in text else text
    return textwrap.dedent(text) if text.lstrip("\n").startswith((" ", "\t")) else text


def _without_fences(text: str) -> str:
    """Words around the code are refused, since they may say how to run it."""
    fences = list(_FENCE.finditer(text))
    edges = [0, *(edge for fence in fences for edge in fence.span()), len(text)]
    if fences and len(fences) % 2 == 0:
        for start, end in zip(edges[::4], edges[1::4], strict=True):
            if prose := _PROSE.search(text, start, end):
                message = "this line is outside the Markdown fence: keep only the code"
                raise InputError(message, line_at(text, prose.start()))
    return _FENCE.sub("", text)


def with_ir_dump_named(error: InputError, text: str) -> InputError:
    """For IR that LLVM refuses. A dump of a whole module is valid, so none is refused at sight."""
    if not _IR_DUMP.search(text):
        return error
    cause = "-print-before and -print-after give a whole module only with -print-module-scope"
    return InputError(f"{error.message}; {cause}, and only one fits in a file", error.line)


def with_lost_ir_named(message: str) -> str:
    """For what LLVM says of MIR that has no IR section."""
    cause = "the file has no IR section (`--- |`): give all that LLVM printed"
    return f"{message}, as {cause}" if _ABOUT_IR.search(message) else message
