"""Defaults from `gcnfuzz.toml` in the working directory."""

import tomllib
from pathlib import Path
from typing import Any

from ...model.errors import InputError

FILE = Path("gcnfuzz.toml")


def read_defaults(commands: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A top-level key holds for each command that has the option; a table holds for one."""
    if not FILE.exists():
        return {}
    try:
        data = tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(str(error), path=str(FILE)) from None
    options = {
        name: {
            p.opts[0].removeprefix("--"): p for p in command.params if p.opts[0].startswith("--")
        }
        for name, command in commands.items()
    }
    shared = {key: value for key, value in data.items() if not isinstance(value, dict)}
    unknown = [key for key in shared if all(key not in known for known in options.values())]
    for name in data.keys() - shared.keys():
        unknown += [f"{name}.{key}" for key in data[name] if key not in options.get(name, ())]
    if unknown:
        raise InputError(f"no command has an option `{unknown[0]}`", path=str(FILE))
    return {
        name: {
            known[key].name: _as_given(value, known[key].multiple)
            for key, value in (shared | data.get(name, {})).items()
            if key in known
        }
        for name, known in options.items()
    }


def _as_given(value: Any, is_repeatable: bool) -> Any:
    """As it would be typed on the command line, so that it gets the same checks."""
    words = [str(word) for word in value] if isinstance(value, list) else [str(value)]
    return words if is_repeatable else " ".join(words)
