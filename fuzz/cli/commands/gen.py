"""`gcnfuzz gen`."""

from pathlib import Path
from typing import Annotated

import typer

from ..finish import finish
from ..options import CpuOption, FlagsOption, JsonOption, LlvmOption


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
    from ....model import plural
    from ...cases.files import Overrides
    from ...cases.search import write_cases

    write_cases(out, seed, count, llvm, cpu, Overrides.parse(cpu, flags).flags)
    text = f"Wrote {plural(count, 'case')} to {out}."
    finish({"cases": count, "findings": []} if as_json else text, 0)
