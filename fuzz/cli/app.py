"""The commands, and the mapping from errors to exit statuses."""

import gc
import signal
import sys
import traceback
from dataclasses import dataclass
from typing import Any, NoReturn

import typer

from .commands import check, gen, prove, report, run, schedule, shrink, verify
from .finish import print_error, print_json

app = typer.Typer(
    help="Finds, proves and shrinks bugs in LLVM's AMDGPU machine scheduler.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@dataclass
class _Output:
    """What an error must know of the options."""

    is_json: bool = False


@app.callback()
def _load_defaults(context: typer.Context) -> None:
    from .defaults import read_defaults

    group: Any = context.command
    defaults = context.default_map = read_defaults(group.commands)
    wish = defaults.get(context.invoked_subcommand or "", {}).get("as_json", "")
    context.ensure_object(_Output).is_json |= str(wish).lower() == "true"


for command in (
    run.run,
    check.check,
    verify.verify,
    shrink.shrink,
    schedule.schedule,
    gen.gen,
    prove.prove,
    report.report,
):
    app.command()(command)


def _fail(message: str, status: int, output: _Output) -> NoReturn:
    print_error(message)
    if output.is_json:
        print_json({"cases": 0, "findings": [], "errors": [message]})
    sys.exit(status)


def main() -> None:
    # Nearly all objects are freed by their counts, and scanning large inputs for cycles is slow.
    gc.set_threshold(200_000, 20, 20)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    output = _Output("--json" in sys.argv)
    try:
        app(obj=output)
    except Exception as error:
        from ...model import InputError
        from ..store.results import Exit

        if isinstance(error, InputError):
            _fail(str(error), Exit.BAD_INPUT, output)
        traceback.print_exc()
        _fail(
            f"this is a fault of gcnfuzz: {type(error).__name__}: {error}", Exit.OWN_ERROR, output
        )
