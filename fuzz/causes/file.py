"""The known-findings file: YAML that a user keeps in their repository, and may edit."""

import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...model import InputError
from ...properties import KINDS
from ..cases.files import as_text, read_bytes
from ..storage import is_there, write_whole
from .cause import Cause

FORMAT = 1
SUFFIXES = (".yaml", ".yml")

_HEAD = f"""\
# Findings that gcnfuzz lists but does not fail on, for as long as each one's MIR still fails.
format: {FORMAT}
findings:
"""
_EMPTY_LIST = re.compile(r"(?<=^findings:)[ \t]*\[ *\]", re.MULTILINE)
_FIRST_ITEM = re.compile(r"^findings:.*\n(?:[ \t]*(?:#.*|\r)?\n)*( *)-", re.MULTILINE)


class Row(NamedTuple):
    name: str
    kind: str
    """Empty for any."""
    excuses: Cause | None
    mir: str


def read_entries(path: str) -> list[Row]:
    try:
        return _parsed(as_text(read_bytes(path)))
    except InputError as error:
        raise error.in_file(path) from None


def accept(path: str, findings: Iterable[tuple[str, Cause, str]]) -> None:
    """Appends each name, cause and MIR, so that the user's comments, order and line ends stay."""
    exists = is_there(Path(path))
    rows = read_entries(path) if exists else []
    given = (
        Row(name, "", msgspec.structs.replace(cause, name=""), _trimmed(mir))
        for name, cause, mir in findings
    )
    new = [row for row in given if row not in rows]
    if exists and not new:
        return
    try:
        text = _EMPTY_LIST.sub("", read_bytes(path).decode()) if exists else _HEAD
    except UnicodeDecodeError:
        raise InputError("to add to it, save it as UTF-8", path=path) from None
    item = _FIRST_ITEM.search(text)
    added = textwrap.indent("".join(map(_written, new)), item[1] if item else "")
    added = added if text.endswith("\n") else f"\n{added}"
    text += added.replace("\n", "\r\n") if "\r\n" in text else added
    is_sound = False
    with suppress(InputError):
        is_sound = _parsed(as_text(text.encode()))[len(rows) :] == new
    if not is_sound:
        raise InputError("to add to it, `findings` must come last, as a list with `-`", path=path)
    write_whole(Path(path).resolve(), text)


def _trimmed(mir: str) -> str:
    """YAML can show text as it is only if no line ends in a space."""
    return "".join(f"{line.rstrip()}\n" for line in mir.strip().split("\n"))


def _written(row: Row) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_str(self, data: str) -> yaml.ScalarNode:
            style = "|" if "\n" in data else None
            return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    Dumper.add_representer(str, Dumper.represent_str)
    item = {"name": row.name, "excuses": msgspec.to_builtins(row.excuses), "mir": row.mir}
    return yaml.dump([item], None, Dumper, default_flow_style=None, width=1 << 30, sort_keys=False)


def _parsed(text: str) -> list[Row]:
    import yaml  # Slow to load, and most runs have no such file.

    try:
        data: Any = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(f"not YAML: {problem}", mark and mark.line + 1) from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, str) or not re.fullmatch(r"[1-9]\d{0,8}", version):
        raise InputError(f"not a known-findings file: it lacks `format: {FORMAT}`")
    if int(version) > FORMAT:
        raise InputError("written by a newer gcnfuzz")
    if not isinstance(rows := data.get("findings"), list) and rows != "":
        raise InputError("`findings` must be a list")
    return [_row(fields, number) for number, fields in enumerate(rows, 1)]


def _row(fields: Any, number: int) -> Row:
    name, kind, excuses, mir = (
        fields.get(key, "") if isinstance(fields, dict) else "" for key in Row._fields
    )
    if not all(value and isinstance(value, str) for value in (name, mir)):
        raise InputError(f"finding {number} needs a `name` and its `mir`")
    if kind not in ("", *KINDS):
        raise InputError(f"finding {number}: `kind` must be one of {', '.join(KINDS)}")
    try:
        # Text under that key is the user's own remark.
        cause = None if isinstance(excuses, str) else msgspec.convert(excuses, Cause, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"finding {number}: `excuses`: {error}") from None
    return Row(name, kind, cause, mir)
