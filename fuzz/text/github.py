"""Annotations for GitHub Actions, as workflow commands."""

import os
from collections.abc import Iterator, Mapping

from ..cases.files.files import STANDARD_INPUT
from ..printable import printable
from ..store.results import Results
from .remarks import remarks_on

_LEVELS = {"failed": "error", "error": "error", "undecided": "warning", "known": "notice"}
"""GitHub shows only ten of each, so notes get none."""
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(files: Mapping[str, Results]) -> Iterator[str]:
    """What concerns no one file comes under the empty path."""
    for path, results in files.items():
        file = _in_repository(path) if path not in ("", STANDARD_INPUT) else None
        for remark in (r for r in remarks_on(path, results) if r.ending in _LEVELS):
            title = " in ".join(filter(None, (remark.title, remark.function)))
            message = "\n".join([remark.message, *remark.context])
            line = remark.line if file else None
            yield _command(_LEVELS[remark.ending], message, file=file, line=line, title=title)
        for notice in () if path else results.notices:
            yield _command("notice", notice, title="gcnfuzz")


def _in_repository(path: str) -> str:
    """A step may run in any folder."""
    workspace = os.environ.get("GITHUB_WORKSPACE") or "."
    return os.path.relpath(os.path.realpath(path), os.path.realpath(workspace))


def _command(level: str, message: str, **properties: str | int | None) -> str:
    fields = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
        if value
    )
    return f"::{level} {fields}::{printable(message).translate(_IN_MESSAGE)}"
