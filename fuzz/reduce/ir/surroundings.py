"""Passes over the whole module: functions, metadata, attributes and what nothing uses."""

import re
from collections import Counter
from collections.abc import Sequence

from ....model.mir import IrFunction
from ..places import without_spans
from .search import Edits
from .syntax import NAME, PARENTHESES, STRING, functions, mentions, read

_LINKAGE = r"define(?:\s+(?:private|internal|available_externally|(?:linkonce|weak)(?:_odr)?)\b)?"
_METADATA = re.compile(
    rf"{STRING}|,? (![a-z][\w.]*) !\d+|^(![a-z][\w.]*) = .*\n"
    r"|^ *(?:#|(?:tail )?call void @llvm\.)(dbg)[_.].*\n",
    re.M,
)
_ATTRIBUTE = re.compile(
    rf'((?<!attributes) #\d+| {STRING}={STRING}| "amdgpu-[^"]*"'
    r"| (?:no(?:undef|alias|capture|nnull|free|sync|unwind|recurse|callback|inline)|n[su]w|nusw"
    r"|nneg|exact|disjoint|samesign|inbounds|fast|contract|afn|arcp|nnan|ninf|nsz|reassoc|tail"
    r"|readonly|writeonly|readnone|writable|hidden|protected|dso_local|(?:local_)?unnamed_addr"
    r"|mustprogress|willreturn|speculatable|convergent|alwaysinline|nocreateundeforpoison)(?=[ ,)])"
    rf"| (?:captures|range|dereferenceable|initializes|nofpclass|memory){PARENTHESES})|{STRING}"
)
_ENTITY = re.compile(
    rf"^(?:declare [^@\n]*(@{NAME})|([@%$]{NAME}) =|source_filename|target datalayout|module asm)"
    r".*\n",
    re.M,
)


def drop_functions(ir: str) -> Edits[str]:
    """One that is still called becomes a declaration."""

    def edit(chosen: Sequence[IrFunction]) -> str:
        text, uses = ir, Counter(mentions(ir))
        for function in reversed(chosen):
            declaration = ""
            if uses[f"@{function.spelling}"] > 1:
                head = re.sub(_LINKAGE, "declare", read(ir, function).head, count=1)
                declaration = f"{head}({function.parameters})\n"
            text = text[: function.start] + declaration + text[function.end :]
        return text

    return list(functions(ir).values()), edit


def drop_metadata(ir: str) -> Edits[str]:
    return _by_kind(ir, _METADATA)


def drop_attributes(ir: str) -> Edits[str]:
    kinds, edit = _by_kind(ir, _ATTRIBUTE)

    def edit_validly(chosen: Sequence[str]) -> str | None:
        """LLVM rejects an empty group, so its references go too."""
        empty = re.findall(r"(?m)^attributes( #\d+) = \{ *\}", edit(chosen) or "")
        return edit([*chosen, *empty])

    return kinds, edit_validly


def _by_kind(ir: str, pattern: re.Pattern[str]) -> Edits[str]:
    """A kind goes everywhere at once. A match with no group only steps over a string."""

    def kind(match: re.Match[str]) -> str:
        return match[match.lastindex].lstrip("!") if match.lastindex else ""

    kinds = sorted({kind(match) for match in pattern.finditer(ir)} - {""})
    return kinds, lambda chosen: pattern.sub(lambda m: "" if kind(m) in chosen else m[0], ir)


def drop_unused(ir: str) -> Edits[str]:
    uses = Counter(mentions(ir))
    spans = [match.span() for match in _ENTITY.finditer(ir) if uses[match[1] or match[2]] < 2]
    return spans, lambda chosen: without_spans(ir, chosen)
