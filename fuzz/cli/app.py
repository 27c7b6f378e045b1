"""The commands, and the mapping from errors to exit statuses."""

import gc
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from .options import (
    AgainstOption,
    CpuOption,
    FlagsOption,
    JobsOption,
    JsonOption,
    KnownOption,
    LlvmOption,
    MemoryOption,
    PolicyOption,
    PropertyOption,
    TimeoutOption,
    duration,
)

app = typer.Typer(
    help="Finds, proves and shrinks bugs in LLVM's AMDGPU machine scheduler.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _load_defaults(context: typer.Context) -> None:
    from .defaults import read_defaults

    group: Any = context.command
    context.default_map = read_defaults(group.commands)


@app.command()
def run(
    time: Annotated[
        float | None,
        typer.Option(parser=duration, metavar="60s", help="How long to run. The default, 60s."),
    ] = None,
    cases: Annotated[
        int | None, typer.Option(min=1, help="How many cases to check in all.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Random by default.")] = None,
    jobs: JobsOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The campaign's folder; the same one resumes it."),
    ] = None,
    deep: Annotated[
        float,
        typer.Option(min=0, max=1, metavar="SHARE", help="The share of time for costly checks."),
    ] = 0.3,
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    known: KnownOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = 5,
    memory: MemoryOption = 1024,
    as_json: JsonOption = False,
) -> None:
    """Run a campaign on generated functions."""
    from ..campaign import Budget, Settings, run_campaign
    from ..known import known_files
    from ..llvm import Limits
    from .campaign_output import Progress, campaign_json, new_folder, summary

    given = _parsed(flags)
    own, limits = tuple(properties or ()), Limits(timeout, memory)
    settings = Settings(seed, _tested(llvm, policy), cpu, given, deep, own, limits, against)
    budget = Budget(cases, 60 if time is None and cases is None else time, jobs or _cores())
    folder = out or new_folder()
    with Progress(budget) as progress:
        state = run_campaign(settings, folder, budget, known_files(known), progress.show)
    _finish(campaign_json(state, folder) if as_json else summary(state, folder), state.status)


@app.command()
def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="MIR or IR files, folders of MIR, or -.")
    ],
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    known: KnownOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = 5,
    memory: MemoryOption = 1024,
    as_json: JsonOption = False,
) -> None:
    """Schedule the given files and check every property."""
    from ...properties import DEEP, QUICK, SEARCHES
    from ..check import check_file
    from ..inputs import Overrides, find_files
    from ..known import known_files, mark_known
    from ..llvm import Limits, open_llvm
    from ..plugins import added_properties
    from ..results import Results
    from .check_output import describe

    overrides = Overrides(cpu, _parsed(flags))
    tested, limits, results = _tested(llvm, policy), Limits(timeout, memory), Results()
    with (
        open_llvm(tested, limits) as scheduler,
        added_properties(properties or (), tested, against, limits) as own,
    ):
        for path in find_files(paths):
            check_file(scheduler, path, overrides, (*QUICK, *DEEP, *SEARCHES, *own), results)
        mark_known(scheduler, known_files(known or []), own, results)
    _finish(results.as_json() if as_json else describe(results), results.status, results.errors)


@app.command()
def verify(
    before: Annotated[str, typer.Argument(metavar="BEFORE")],
    after: Annotated[str, typer.Argument(metavar="AFTER")],
    cpu: CpuOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a given pair of MIR files by meaning alone. Runs no LLVM.

    Make AFTER with `llc -run-pass=machine-scheduler`: -stop-after runs further passes.
    """
    from ..check import verify_files
    from .check_output import describe

    results = verify_files(before, after, cpu)
    _finish(results.as_json() if as_json else describe(results), results.status, results.errors)


@app.command()
def shrink(
    path: Annotated[str, typer.Argument(metavar="FILE")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="OUT", help="The lit test.")],
    test: Annotated[
        str | None,
        typer.Option(
            metavar="SCRIPT", help="Keep a file when this exits with 0, as llvm-reduce does."
        ),
    ] = None,
    wild: Annotated[
        bool, typer.Option("--wild", help="Allow dead code, which may give a smaller test.")
    ] = False,
    jobs: JobsOption = None,
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = 5,
    memory: MemoryOption = 1024,
    as_json: JsonOption = False,
) -> None:
    """Reduce a failing file to a lit test that fails in the same way."""
    from ...properties import DEEP, QUICK
    from ..inputs import Overrides
    from ..llvm import Limits
    from ..plugins import added_properties
    from ..shrink import Shrinker, shrink_file, shrink_file_by_script
    from .shrink_output import ShrinkProgress

    overrides = Overrides(cpu, _parsed(flags))
    tested, limits = _tested(llvm, policy), Limits(timeout, memory)
    shrinker = Shrinker(tested, limits, jobs or _cores(), wild)
    with (
        added_properties(properties or (), tested, against, limits) as own,
        ShrinkProgress(output) as progress,
    ):
        if test:
            results = shrink_file_by_script(shrinker, path, output, overrides, test, progress.show)
        else:
            checks = (*QUICK, *DEEP, *own)
            results = shrink_file(shrinker, path, output, overrides, checks, progress.show)
    _finish(results.as_json() if as_json else progress.summary(results), 0)


@app.command()
def schedule(
    path: Annotated[str, typer.Argument(metavar="FILE")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="OUT", help="Standard output by default."),
    ] = None,
    explains: Annotated[
        bool, typer.Option("--explain", help="Show each stage's decisions and their reasons.")
    ] = False,
    policy: PolicyOption = None,
    against: AgainstOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the model's output as MIR. Runs no LLVM, unless --against names one."""
    from ..inputs import Overrides
    from ..llvm import Limits
    from ..plugins import added_properties
    from ..prediction import predict_file
    from ..storage import refuse_to_overwrite, write_whole
    from .check_output import describe
    from .schedule_output import explain

    model = _tested("model", policy)
    overrides = Overrides(cpu, _parsed(flags))
    file = None if output == Path("-") else output
    if file:
        refuse_to_overwrite(path, file)
    with added_properties((), model, against, Limits()) as checks:
        prediction = predict_file(path, overrides, model, checks)
    results, text = prediction.results, prediction.output and str(prediction.output)
    if file and text:
        write_whole(file, text)
    explanation = explain(prediction.outcomes) if explains else ""
    if as_json:
        extra = {"explanation": explanation, "mir": None if file else text}
        _finish(results.as_json() | extra, results.status)
    report = describe(results) if results.status or against else "\n".join(results.notices)
    if text and not file and not explains:
        sys.stdout.write(text)
        print(_printable(report), file=sys.stderr, end="\n" * bool(report))
        report = ""
    _finish("\n".join(filter(None, (explanation, report))), results.status)


@app.command()
def gen(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the cases.")],
    seed: Annotated[int, typer.Option(help="The same seed gives a campaign's cases.")] = 0,
    count: Annotated[int, typer.Option(min=1, help="How many cases.")] = 100,
    llvm: LlvmOption = "embedded",
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write generated cases, one .mir file each, with a RUN line."""
    from ..export import write_cases

    write_cases(out, seed, count, llvm, cpu, _parsed(flags))
    _finish({"cases": count, "findings": []} if as_json else f"Wrote {count} cases to {out}.", 0)


@app.command()
def prove(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME...]", help="All lemmas by default.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Have Z3 prove or refute the lemmas about the model's stages."""
    from ...properties.lemmas import prove_lemmas
    from . import prove_output

    results = prove_lemmas(names or ())
    show = prove_output.as_json if as_json else prove_output.describe
    _finish(show(results), prove_output.status(results))


def _parsed(flags: str | None) -> tuple[str, ...] | None:
    from ..inputs import parse_flags

    return None if flags is None else parse_flags(flags)


def _tested(llvm: str, policy: str | None) -> str:
    if policy is not None and llvm not in ("embedded", "model"):
        raise typer.BadParameter(
            "a policy runs on the model: leave out --llvm", param_hint="--policy"
        )
    return llvm if policy is None else f"model:{policy}"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _finish(output: str | dict[str, Any], status: int, errors: list[str] | None = None) -> NoReturn:
    for error in errors or ():
        print(f"error: {_printable(error)}", file=sys.stderr)
    if output:
        print(_printable(output) if isinstance(output, str) else json.dumps(output, indent=1))
    raise typer.Exit(int(status))


def _printable(text: str) -> str:
    """Text from a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {_printable(message)}", file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps({"cases": 0, "findings": [], "errors": [message]}, indent=1))
    sys.exit(status)


def main() -> None:
    # Nearly all objects are freed by their counts, and scanning large inputs for cycles is slow.
    gc.set_threshold(200_000, 20, 20)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        app()
    except Exception as error:
        from ...model import InputError
        from ..results import Exit

        if isinstance(error, InputError):
            _fail(str(error), Exit.BAD_INPUT)
        traceback.print_exc()
        _fail(f"this is a fault of gcnfuzz: {type(error).__name__}: {error}", Exit.OWN_ERROR)
