"""`gcnfuzz schedule`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ...printable import printable
from ..finish import finish
from ..options import (
    AgainstOption,
    CpuOption,
    FlagsOption,
    JsonOption,
    PolicyOption,
    setup_of,
)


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
    """Write the model's output as MIR. Runs LLVM only to compile IR, or for --against."""
    from ...cases.files import Overrides
    from ...jobs import predict_file
    from ...storage import refuse_to_overwrite, write_whole
    from ...text.terminal.check import describe
    from ...text.terminal.schedule import explain

    model = setup_of("model", policy).llvm
    overrides = Overrides.parse(cpu, flags)
    file = None if output == Path("-") else output
    if file:
        refuse_to_overwrite(path, file)
    prediction = predict_file(path, overrides, model, against)
    results, text = prediction.results, prediction.output and str(prediction.output)
    if file and text:
        write_whole(file, text)
    explanation = explain(prediction.outcomes) if explains else ""
    if as_json:
        extra = {"explanation": explanation, "mir": None if file else text}
        finish(results.as_json() | extra, results.status)
    report = describe(results) if results.status or against else "\n".join(results.notices)
    if text and not file and not explains:
        sys.stdout.write(text)
        print(printable(report), file=sys.stderr, end="\n" if report else "")
        report = ""
    finish("\n".join(filter(None, (explanation, report))), results.status)
