"""Defaults from `gcnfuzz.toml` in the working directory."""

import os
import re
import tomllib
from typing import Any

import typer

from ...model.errors import InputError

FILE = "gcnfuzz.toml"
_ERROR_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")


def read_defaults(commands: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A top-level key holds for each command that has the option; a table holds for one."""
    if not os.path.lexists(FILE):
        return {}
    try:
        return _defaults(_read_text(), commands)
    except InputError as error:
        raise error.in_file(FILE) from None


def _read_text() -> str:
    # These take long to import, and most users have no such file.
    from ..cases.files.files import as_text, read_bytes
    from ..cases.files.limits import MOST_SETTINGS_BYTES, require_shallow

    text = as_text(read_bytes(FILE, MOST_SETTINGS_BYTES))
    require_shallow(text)
    return text


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        place = _ERROR_PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else text.rstrip().count("\n") + 1
        raise InputError(_ERROR_PLACE.sub("", str(error)), line) from None


def _defaults(text: str, commands: dict[str, Any]) -> dict[str, dict[str, Any]]:
    data = _parsed(text)
    options = {
        name: {
            p.opts[0].removeprefix("--"): p for p in command.params if p.opts[0].startswith("--")
        }
        for name, command in commands.items()
    }
    defaults: dict[str, dict[str, Any]] = {name: {} for name in options}
    tables = {key: value for key, value in data.items() if isinstance(value, dict)}
    shared = {key: value for key, value in data.items() if key not in tables}
    if unknown := sorted(tables.keys() - options.keys()):
        raise InputError(f"there is no command `{unknown[0]}`", _line_of(text, unknown[0]))
    for table, settings in [("", shared), *tables.items()]:
        for key, value in settings.items():
            takers = [name for name in options if table in ("", name) and key in options[name]]
            if not takers:
                subject = f"{table} has no" if table else "no command has an"
                raise InputError(f"{subject} option `{key}`", _line_of(text, table, key))
            for name in takers:
                option = options[name][key]
                try:
                    defaults[name][option.name] = _as_given(value, option, commands[name])
                except typer.BadParameter as error:
                    raise InputError(f"{key}: {error}", _line_of(text, table, key)) from None
    return defaults


def _as_given(value: Any, option: Any, command: Any) -> str | list[str]:
    """As it would be typed in a shell, and with the same checks."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise typer.BadParameter("expected a value or a list of values")
    words = [os.path.expanduser(str(item)) for item in items]  # noqa: PTH111 - not all are paths
    given = words if option.multiple else " ".join(words)
    option.process_value(typer.Context(command), given)
    return given


def _line_of(text: str, *keys: str) -> int | None:
    """Where the last key follows the others. `tomllib` keeps no positions."""
    position = 0
    for key in filter(None, keys):
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}['\"]?[ \t]*(?=[=.\]])", re.M)
        if not (found := pattern.search(text, text.rfind("\n", 0, position) + 1)):
            return None
        position = found.end()
    return text.count("\n", 0, position) + 1
