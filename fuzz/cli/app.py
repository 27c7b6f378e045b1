"""The commands, and the mapping from errors to exit statuses."""

import gc
import io
import signal
import sys
import traceback
from contextlib import redirect_stdout

import typer

from .commands import check, gen, prove, report, run, schedule, shrink, verify
from .defaults import with_config_option
from .finish import print_error, print_json
from .streams import guard_streams, write_output

app = typer.Typer(
    help="Finds, proves and shrinks bugs in LLVM's AMDGPU machine scheduler.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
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
    app.command()(with_config_option(command))


def main() -> None:
    # Nearly all objects are freed by their counts, and scanning large inputs for cycles is slow.
    gc.set_threshold(200_000, 20, 20)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    guard_streams()
    # Held back, so that a write can fail in one place only.
    with redirect_stdout(io.StringIO()) as output:
        status = _run_command()
    try:
        write_output(output.getvalue())
    except OSError as error:
        from ..store.results import Exit

        print_error(f"standard output cannot be written: {error.strerror}")
        status = status if status == Exit.OWN_ERROR else Exit.BAD_INPUT
    sys.exit(status)


def _run_command() -> int | str | None:
    defaults: dict[str, object] = {}
    try:
        return app(obj=defaults)
    except SystemExit as ending:
        # Click turns a broken pipe or an end of file into status 1, which here means a finding.
        error = ending.__context__
        if not isinstance(error, OSError | typer.Abort):
            return ending.code
    except Exception as raised:
        error = raised
    from ...model import InputError
    from ..store.results import Exit

    message, status = str(error), Exit.BAD_INPUT
    if not isinstance(error, InputError):
        traceback.print_exception(error)
        message = f"this is a fault of gcnfuzz: {type(error).__name__}: {error}"
        status = Exit.OWN_ERROR
    print_error(message)
    if "--json" in sys.argv or str(defaults.get("as_json")).lower() == "true":
        print_json({"cases": 0, "findings": [], "errors": [message]})
    return status
