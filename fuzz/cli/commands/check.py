"""`gcnfuzz check`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...limits import Limits
from ..finish import finish, output_withheld
from ..options import (
    USUAL_LIMITS,
    AcceptOption,
    AgainstOption,
    CpuOption,
    ExcludeOption,
    ExpectSameOption,
    FlagsOption,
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


def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="MIR or IR files, folders, or -.")
    ],
    exclude: ExcludeOption = None,
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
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
    github: Annotated[
        bool | None,
        typer.Option(
            "--github/--no-github",
            help="Print annotations. The default in GitHub Actions, unless with --json.",
        ),
    ] = None,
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
    from ...store.results import Results
    from ...text.terminal.check import describe

    refuse_accept_with_against(accept, against)
    if junit:
        from ...text.junit import require_replaceable

        require_replaceable(junit)
    files, general = dict[str, Results](), Results()
    try:
        overrides = Overrides.parse(cpu, flags)
        setup = setup_of(llvm, policy, against, expects_same, properties, Limits(timeout, memory))
        with output_withheld(), open_gate(setup, read_known(known or [], accept)) as gate:
            for path in find_inputs(paths, exclude or (), general.notices):
                files[path] = gate.check(path, overrides)
            general.notices += gate.notices()
            found = Results.of(files.values())
            general.undecided += gate.shortfalls(found)
            if accept:
                general.notices += gate.accept(found, accept)
            if found.status and (reduces or (reduces is None and (against or out))):
                general.notices += _reduce(gate, found, out)
    except InputError as error:
        general.errors.append(error)
    # An empty argument is bad input, and has its results under that name too.
    files[""] = Results.of([files.get("", Results()), general])
    if junit:
        _write_junit(junit, files)
    if github or (github is None and not as_json and os.environ.get("GITHUB_ACTIONS") == "true"):
        from ...text.github import annotations

        for line in annotations(files):
            print(line, file=sys.stderr if as_json else sys.stdout)
    results = Results.of(files.values())
    finish(results.as_json() if as_json else describe(results), results.status, results.errors)


def _reduce(gate: "Gate", found: "Results", out: Path | None) -> list[str]:
    from ...storage import new_folder
    from ...text.terminal.status_line import StatusLine

    with StatusLine() as status:
        for signature in dict.fromkeys(f.signature for f in found.findings if f.fails()):
            status.announce(f"found {signature}", "bold")
        return gate.reduce(found, out or new_folder(), status.update)


def _write_junit(file: Path, files: "dict[str, Results]") -> None:
    from ....model import InputError
    from ...storage import write_whole
    from ...text.junit import junit_xml

    try:
        write_whole(file, junit_xml(files))
    except InputError as error:
        files[""].errors.append(error)
