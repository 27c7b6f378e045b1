"""How every command ends: its output, its errors and its exit status."""

import json
import sys
from typing import Any, NoReturn

import typer


def finish(output: str | dict[str, Any], status: int, errors: list[str] | None = None) -> NoReturn:
    for error in errors or ():
        print_error(error)
    if output:
        print(printable(output) if isinstance(output, str) else json.dumps(output, indent=1))
    raise typer.Exit(int(status))


def print_error(message: str) -> None:
    print(f"error: {printable(message, keeps='')}", file=sys.stderr)


def printable(text: str, keeps: str = "\n") -> str:
    """Text from a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c in keeps else ascii(c)[1:-1] for c in text)
