"""Reads a settings file such as `gcnfuzz.toml`, and checks it against the commands' options."""

import os
import re
import tomllib
from typing import Any, NamedTuple

import typer

from ...model import InputError
from ..cases.files import as_text, read_bytes
from ..cases.files.limits import MOST_SETTINGS_BYTES, require_shallow

_ERROR_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")


class Setting(NamedTuple):
    parameter: str
    value: str | list[str]
    line: int | None


def read_settings(path: str, commands: dict[str, Any]) -> dict[str, dict[str, Setting]]:
    """By command and key. A top-level key holds for each command that has the option."""
    try:
        return _settings(as_text(read_bytes(path, MOST_SETTINGS_BYTES)), commands)
    except InputError as error:
        raise error.in_file(path) from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        place = _ERROR_PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else text.rstrip().count("\n") + 1
        raise InputError(_ERROR_PLACE.sub("", str(error)), line) from None


def _settings(text: str, commands: dict[str, Any]) -> dict[str, dict[str, Setting]]:
    require_shallow(text)
    data = _parsed(text)
    settings: dict[str, dict[str, Setting]] = {name: {} for name in commands}
    tables = {key: value for key, value in data.items() if isinstance(value, dict)}
    shared = {key: value for key, value in data.items() if key not in tables}
    if unknown := sorted(tables.keys() - commands.keys()):
        raise InputError(f"there is no command `{unknown[0]}`", _line_of(text, unknown[0]))
    for table, values in [("", shared), *tables.items()]:
        for key, value in values.items():
            line = _line_of(text, table, key)
            options = {
                name: option
                for name in ([table] if table else commands)
                for option in commands[name].params
                if option.opts[0] == f"--{key}" != "--config"
            }
            if not options:
                subject = f"{table} has no" if table else "no command has an"
                raise InputError(f"{subject} option `{key}`", line)
            for name, option in options.items():
                try:
                    given = _as_given(value, option, commands[name])
                except typer.BadParameter as error:
                    raise InputError(f"{key}: {error}", line) from None
                settings[name][key] = Setting(option.name, given, line)
    return settings


def _as_given(value: Any, option: Any, command: Any) -> str | list[str]:
    """As it would be typed in a shell, and with the same checks."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise typer.BadParameter("expected a value or a list of values")
    if any("\0" in str(item) for item in items):
        raise typer.BadParameter("a value cannot hold a NUL character")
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
