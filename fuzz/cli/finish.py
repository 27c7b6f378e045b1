"""How every command ends: its output, its errors and its exit status."""

import json
import sys
from typing import Any, NoReturn

import typer

from ..printable import printable


def finish(output: str | dict[str, Any], status: int, errors: list[str] | None = None) -> NoReturn:
    for error in errors or ():
        print_error(error)
    if isinstance(output, dict):
        print_json(output)
    elif output:
        print(printable(output))
    raise typer.Exit(int(status))


def print_json(data: dict[str, Any]) -> None:
    """GitHub's runner would take `##[` for a command, even inside a string."""
    print(json.dumps(data, indent=1).replace("##[", r"##\u005b"))


def print_error(message: str) -> None:
    print(f"error: {printable(message, keeps='')}", file=sys.stderr)
