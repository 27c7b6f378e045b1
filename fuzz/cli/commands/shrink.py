"""`gcnfuzz shrink`."""

from pathlib import Path
from typing import Annotated

import typer

from ...limits import Limits
from ..finish import finish, output_withheld
from ..options import (
    USUAL_LIMITS,
    AgainstFlagsOption,
    AgainstOption,
    CpuOption,
    ExpectSameOption,
    FlagsOption,
    JobsOption,
    JsonOption,
    LlvmOption,
    MemoryOption,
    PolicyOption,
    PropertyOption,
    TimeoutOption,
    setup_of,
)


def shrink(
    path: Annotated[str, typer.Argument(metavar="FILE")],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="OUT", help="The lit test: IR if it ends in .ll."),
    ],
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
    against_flags: AgainstFlagsOption = None,
    expects_same: ExpectSameOption = False,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = USUAL_LIMITS.seconds,
    memory: MemoryOption = USUAL_LIMITS.megabytes,
    as_json: JsonOption = False,
) -> None:
    """Reduce a failing file to a lit test that fails in the same way."""
    from ...cases.files import Overrides
    from ...jobs.shrink import Shrinker
    from ...llvm.processes import cores
    from ...text.terminal.shrink import ShrinkProgress

    overrides = Overrides.parse(cpu, flags)
    limits = Limits(timeout, memory)
    setup = setup_of(llvm, policy, against, expects_same, properties, limits, flags, against_flags)
    with output_withheld(), ShrinkProgress(output) as progress:
        shrinker = Shrinker(setup, overrides, jobs or cores(), wild, progress.show)
        results = shrinker.shrink(path, output, test)
    finish(results.as_json() if as_json else progress.summary(results), 0)
