"""The result of `check`, as Markdown for a pull request."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...model import InputError, plural
from ..printable import printable
from ..storage import is_there
from ..store.results import Exit, Results
from .figures import ESTIMATES, affected, code_span, in_markdown, totals
from .remarks import folded_notices, label_of
from .terminal.check import closing_lines

_HEAD = "### gcnfuzz: "
_VERDICTS = {
    Exit.OK: "passed",
    Exit.FINDING: "failed",
    Exit.BAD_INPUT: "some input could not be checked",
    Exit.UNDECIDED: "undecided",
}
_MOST_UNFOLDED = 20


def require_replaceable(file: Path) -> None:
    """`--markdown *.mir` must not cost a test, nor `--markdown README.md` a manual."""
    is_ours = not is_there(file)
    with suppress(OSError):
        is_ours |= file.is_file() and file.read_bytes()[: len(_HEAD)] in (b"", _HEAD.encode())
    if not is_ours:
        raise InputError("not a report of gcnfuzz: choose another --markdown", path=str(file))


def markdown(files: Mapping[str, Results], sides: list[str]) -> str:
    results = Results.of(files.values())
    parts = [[_HEAD + _VERDICTS[results.status]], [" against ".join(map(_quoted, sides)) + "."]]
    parts += [[line] for line in closing_lines(results)]
    if table := totals(results.checked):
        parts.append(in_markdown(table))
    if rows := affected(results.checked, code_span):
        head, rest = rows[: _MOST_UNFOLDED + 1], rows[_MOST_UNFOLDED + 1 :]
        parts.append(in_markdown(head))
        parts += _folded(
            plural(len(rest), "more function"), in_markdown([rows[0], *rest]) if rest else []
        )
    parts += [[ESTIMATES.replace("~", "`~`")]] if table else []
    findings = {
        fails: [
            f"- **{label_of(f)}** ({f.scheduler}) in {_quoted(f.function)} of {_quoted(f.path)}: "
            + _quoted(f.message)
            for f in results.findings
            if f.fails() == fails
        ]
        for fails in (True, False)
    }
    grave = [
        *findings[True],
        *(f"- **bad input**: {_quoted(str(error))}" for error in results.errors),
        *(
            f"- **undecided** in {_quoted(item.function)} of {_quoted(item.path)}: "
            + _quoted(f"{item.property}: {item.reason}")
            for item in results.undecided
        ),
    ]
    parts += [grave[:_MOST_UNFOLDED]]
    parts += _folded(f"{len(grave[_MOST_UNFOLDED:]):,} more", grave[_MOST_UNFOLDED:])
    parts += _folded("Known findings and notes", findings[False])
    gaps = [f"left out for {plural(n, 'function')}: {what}" for what, n in results.left_out.items()]
    parts += _folded("Notices", [f"- {_quoted(line)}" for line in (*folded_notices(files), *gaps)])
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _quoted(text: str) -> str:
    return code_span(printable(text, keeps=""))


def _folded(title: str, lines: list[str]) -> list[list[str]]:
    return [[f"<details><summary>{title}</summary>"], lines, ["</details>"]] if lines else []
