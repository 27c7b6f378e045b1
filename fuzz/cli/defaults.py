"""Defaults from a settings file: the one that `--config` names, or else `gcnfuzz.toml`."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from ..printable import printable

FILE = "gcnfuzz.toml"
# The file may have come with someone else's checkout. Any other key could run code, write
# elsewhere, or excuse or hide a failure.
_HARMLESS = (
    "cases", "count", "cpu", "expect-same", "explain", "github", "jobs", "json", "reduce", "seed",
    "time", "wild",
)  # fmt: skip


def with_config_option(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def configured(config: str | None, **options: Any) -> None:
        command(**options)

    meaning = f"Take defaults from this file instead of ./{FILE}, and trust all of its keys."
    option = typer.Option(metavar="FILE", help=meaning, callback=_load_defaults, is_eager=True)
    config = inspect.Parameter(
        "config", inspect.Parameter.KEYWORD_ONLY, default=None,
        annotation=Annotated[str | None, option],
    )  # fmt: skip
    parameters = [*inspect.signature(command).parameters.values(), config]
    vars(configured)["__signature__"] = inspect.Signature(parameters)
    return configured


def _load_defaults(context: typer.Context, named: str | None) -> None:
    if named is None and not os.path.lexists(FILE):
        return
    # These take long to import, and most users have no such file.
    from ...model import InputError
    from .settings_file import read_settings

    path, group = FILE if named is None else named, context.find_root().command
    settings = read_settings(path, vars(group)["commands"])[context.info_name or ""]
    for key, setting in settings.items():
        if named is None and key not in _HARMLESS:
            raise InputError(
                f"`{key}` counts only from a file that you name: if you trust this one, add"
                f" `--config {FILE}`; to ignore it, add `--config {os.devnull}`",
                setting.line,
                path,
            )
    # Whichever limit comes first ends a campaign, so the file's would cut the given one short.
    if any(re.fullmatch(r"--(time|cases)(=.*)?", word) for word in sys.argv):
        settings = {key: s for key, s in settings.items() if key not in ("time", "cases")}
    print(printable(f"Read {path}: {', '.join(settings) or 'no key applies'}."), file=sys.stderr)
    context.default_map = {setting.parameter: setting.value for setting in settings.values()}
    context.ensure_object(dict).update(context.default_map)
