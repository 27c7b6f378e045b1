"""`gcnfuzz check`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...limits import Limits
from ..finish import finish, output_withheld
from ..options import (
    USUAL_LIMITS,
    AcceptOption,
    AgainstFlagsOption,
    AgainstOption,
    CpuOption,
    ExcludeOption,
    ExpectSameOption,
    FlagsOption,
    JobsOption,
    JsonOption,
    KnownOption,
    LlvmOption,
    MemoryOption,
    PolicyOption,
    PropertyOption,
    TimeoutOption,
    refuse_accept_with_against,
    setup_of,
)

if TYPE_CHECKING:
    from ...jobs import Gate
    from ...store.results import Results

_FEWEST_FOR_PROGRESS = 5
"""Files. The status line takes as long to load as one small file to check."""


def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="MIR or IR files, folders, or -.")
    ],
    exclude: ExcludeOption = None,
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
    against_flags: AgainstFlagsOption = None,
    expects_same: ExpectSameOption = False,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    known: KnownOption = None,
    accept: AcceptOption = None,
    reduces: Annotated[
        bool | None,
        typer.Option(
            "--reduce/--no-reduce",
            help="Write a reduced case of each new finding. The default with --against or --out.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For reduced cases.")] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the result for a pull request.")
    ] = None,
    github: Annotated[
        bool | None,
        typer.Option(
            "--github/--no-github",
            help="Print annotations. The default in GitHub Actions, unless with --json.",
        ),
    ] = None,
    jobs: JobsOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = USUAL_LIMITS.seconds,
    memory: MemoryOption = USUAL_LIMITS.megabytes,
    as_json: JsonOption = False,
) -> None:
    """Schedule the given files and check every property."""
    from ....model import InputError
    from ...cases.files import Overrides, find_inputs
    from ...causes import read_known
    from ...jobs.gate import open_gate
    from ...jobs.sharing import check_files
    from ...llvm.processes import cores
    from ...store.results import Results
    from ...text.remarks import folded_notices
    from ...text.terminal.check import describe

    refuse_accept_with_against(accept, against, against_flags)
    if junit:
        from ...text.junit import require_replaceable

        require_replaceable(junit)
    if markdown:
        from ...text.markdown import require_replaceable

        require_replaceable(markdown)
    files, general = dict[str, Results](), Results()
    try:
        overrides = Overrides.parse(cpu, flags)
        limits = Limits(timeout, memory)
        setup = setup_of(
            llvm, policy, against, expects_same, properties, limits, flags, against_flags
        )
        with output_withheld(), open_gate(setup, read_known(known or [], accept)) as gate:
            inputs = find_inputs(paths, exclude or (), general.notices)
            with _progress(len(inputs)) as show:
                for path, results in check_files(gate, inputs, overrides, jobs or cores()):
                    files[path] = results
                    show(len(files))
            general.notices += gate.notices()
            found = Results.of(files.values())
            general.undecided += gate.shortfalls(found)
            if accept:
                general.notices += gate.accept(found, accept)
            if found.status and (reduces or (reduces is None and (setup.against or out))):
                general.notices += _reduce(gate, found, out)
    except InputError as error:
        general.errors.append(error)
    # An empty argument is bad input, and has its results under that name too.
    files[""] = Results.of([files.get("", Results()), general])
    if junit:
        from ...text.junit import junit_xml

        _write(junit, junit_xml(files), files[""])
    if markdown:
        from ...text.markdown import markdown as as_markdown

        sides = [f"{llvm} {flags or ''}".strip()]
        if against or against_flags is not None:
            old = flags if against_flags is None else against_flags
            sides.append(f"{against or llvm} {old or ''}".strip())
        _write(markdown, as_markdown(files, sides), files[""])
    if github or (github is None and not as_json and os.environ.get("GITHUB_ACTIONS") == "true"):
        from ...text.github import annotations

        for line in annotations(files):
            print(line, file=sys.stderr if as_json else sys.stdout)
    results = Results.of(files.values())
    output = results.as_json() if as_json else describe(results, folded_notices(files))
    finish(output, results.status, results.errors)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    if total < _FEWEST_FOR_PROGRESS:
        yield lambda _: None
        return
    from ...text.terminal.status_line import StatusLine

    with StatusLine() as status:
        yield lambda done: status.update(f"{done:,} of {total:,} files checked")


def _reduce(gate: "Gate", found: "Results", out: Path | None) -> list[str]:
    from ...storage import new_folder
    from ...text.terminal.status_line import StatusLine

    with StatusLine() as status:
        for signature in dict.fromkeys(f.signature for f in found.findings if f.fails()):
            status.announce(f"found {signature}", "bold")
        return gate.reduce(found, out or new_folder(), status.update)


def _write(file: Path, text: str, general: "Results") -> None:
    from ....model import InputError
    from ...storage import write_whole

    try:
        write_whole(file, text)
    except InputError as error:
        general.errors.append(error)
