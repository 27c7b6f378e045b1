"""`gcnfuzz verify`."""

from typing import Annotated

import typer

from ..finish import finish
from ..options import CpuOption, JsonOption


def verify(
    before: Annotated[str, typer.Argument(metavar="BEFORE")],
    after: Annotated[str, typer.Argument(metavar="AFTER")],
    cpu: CpuOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a given pair of MIR files by meaning alone. Runs no LLVM.

    Make AFTER with `llc -run-pass=machine-scheduler` or `-run-pass=postmisched`.
    """
    from ...jobs import verify_files
    from ...text.terminal.check import describe

    results = verify_files(before, after, cpu)
    finish(results.as_json() if as_json else describe(results), results.status, results.errors)
