"""`gcnfuzz gen`."""

from pathlib import Path
from typing import Annotated

import typer

from ..finish import finish
from ..options import CpuOption, FlagsOption, JsonOption, LlvmOption, overrides_of


def gen(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the cases.")],
    seed: Annotated[int, typer.Option(help="The same seed gives a blind campaign's cases.")] = 0,
    count: Annotated[int, typer.Option(min=1, help="How many cases.")] = 100,
    llvm: LlvmOption = "embedded",
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write generated cases, one .mir file each, with a RUN line."""
    from ...search import write_cases

    write_cases(out, seed, count, llvm, cpu, overrides_of(cpu, flags).flags)
    finish({"cases": count, "findings": []} if as_json else f"Wrote {count} cases to {out}.", 0)
