"""How every command ends: its output, its errors and its exit status."""

import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any, NoReturn

import typer

from ..printable import printable


def output_withheld() -> AbstractContextManager[object]:
    """For as long as a user's property runs. It may print, and standard output is for results."""
    return redirect_stdout(sys.stderr)


def finish(output: str | dict[str, Any], status: int, errors: Iterable[object] = ()) -> NoReturn:
    for error in errors:
        print_error(str(error))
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
