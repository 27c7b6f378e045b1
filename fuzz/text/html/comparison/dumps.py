"""Reads the code that LLVM's verifier prints, which is all the output there is of invalid MIR."""

import re
from dataclasses import dataclass

from .....model import Function, read_function
from .....model.mir import strip_comments
from ....llvm.traces import DUMP_END, DUMP_START

_REPORT = "*** Bad machine code"
_LINE = re.compile(r"^(?:(\d+)B)?[ \t]*(.*)", re.MULTILINE)
_BLAMED_SLOT = (r"- instruction: +(\d+)B", r"- at: +(\d+)", r"- ValNo:.*\(def (\d+)")


@dataclass(frozen=True, slots=True)
class Dump:
    function: Function
    reports: str
    blamed: int | None
    """The first report's instruction, by its place in `function.instructions()`."""


def read_dump(log: str) -> Dump | None:
    head, _, tail = log.partition(_REPORT)
    _, has_start, code = head.rpartition(DUMP_START)
    code, has_end, _ = code.partition(DUMP_END)
    if not (has_start and has_end):
        return None
    first_report = tail.partition(_REPORT)[0]
    slot = next((m[1] for pattern in _BLAMED_SLOT if (m := re.search(pattern, first_report))), "")
    body, count, blamed = list[str](), 0, None
    for index, text in _LINE.findall(code):
        text = strip_comments(text) if body or text.startswith("bb.") else ""
        if text and not text.startswith(("bb.", "successors:", "liveins:", "}")):
            # Without live intervals there are no slots, and only the text tells.
            is_named = index == slot if slot else f"- instruction: {text}\n" in first_report
            blamed = count if is_named else blamed
            count += 1
        body += [f"  {text}\n"] if text else []
    function = read_function("name: output\nbody: |\n" + "".join(body))
    return Dump(function, _REPORT + tail, blamed) if function.blocks else None
