"""The known-findings file: YAML that a user keeps in their repository, and may edit."""

import json
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...model import InputError
from ..inputs import as_text, read_bytes
from ..storage import write_whole

FORMAT = 1
SUFFIXES = (".yaml", ".yml")

_HEAD = f"""\
# Findings that gcnfuzz lists but does not fail on, for as long as each one's MIR still fails.
format: {FORMAT}
findings:
"""


def read_entries(path: str) -> list[tuple[str, str]]:
    """The name and the MIR of each."""
    return _parsed(_text(path), path)


def accept(path: str, reproducers: Mapping[str, str]) -> None:
    """Appends the MIR of each signature, so that the user's comments and order stay."""
    text = _text(path).rstrip("\n") + "\n" if Path(path).exists() else _HEAD
    count = len(_parsed(text, path))
    for signature, mir in reproducers.items():
        quoted = json.dumps(signature)
        text += f"- name: {quoted}\n  mir: |\n{textwrap.indent(mir.strip(), '    ')}\n"
    try:
        is_sound = len(_parsed(text, path)) == count + len(reproducers)
    except InputError:
        is_sound = False
    if not is_sound:
        raise InputError("to add to it, `findings` must come last, and not be indented", path=path)
    write_whole(Path(path), text)


def _text(path: str) -> str:
    try:
        return as_text(read_bytes(path))
    except InputError as error:
        raise error.in_file(path) from None


def _parsed(text: str, path: str) -> list[tuple[str, str]]:
    import yaml  # Slow to load, and most runs have no such file.

    try:
        data: Any = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(f"not YAML: {problem}", mark and mark.line + 1, path) from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, str) or not version.isdecimal():
        raise InputError("not a known-findings file: it has no `format`", path=path)
    if int(version) > FORMAT:
        raise InputError("written by a newer gcnfuzz", path=path)
    rows = data.get("findings") or []
    for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
        if not isinstance(row, dict) or not all(
            isinstance(row.get(k), str) for k in ("name", "mir")
        ):
            raise InputError(f"finding {number} needs a `name` and its `mir`", path=path)
    if not isinstance(rows, list):
        raise InputError("`findings` must be a list", path=path)
    return [(row["name"], row["mir"]) for row in rows]
