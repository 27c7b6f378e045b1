"""`gcnfuzz check`."""

from pathlib import Path
from typing import Annotated

import typer

from ..finish import finish
from ..options import (
    AcceptOption,
    AgainstOption,
    CpuOption,
    ExpectSameOption,
    FlagsOption,
    JsonOption,
    KnownOption,
    LlvmOption,
    MemoryOption,
    PolicyOption,
    PropertyOption,
    TimeoutOption,
    overrides_of,
    setup_of,
)


def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="MIR or IR files, folders of MIR, or -.")
    ],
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
    properties: PropertyOption = None,
    timeout: TimeoutOption = 5,
    memory: MemoryOption = 1024,
    as_json: JsonOption = False,
) -> None:
    """Schedule the given files and check every property."""
    from ...gate import open_gate
    from ...inputs import find_files
    from ...known import read_known
    from ...results import Results
    from ...storage import new_folder
    from ..check_output import describe

    overrides, results = overrides_of(cpu, flags), Results()
    setup = setup_of(llvm, policy, against, expects_same, properties, timeout, memory)
    with open_gate(setup, read_known(known or [], accept)) as gate:
        for path in find_files(paths):
            gate.check(path, overrides, results)
        gate.add_notices(results)
        if accept:
            gate.accept(results, accept)
        if reduces or (reduces is None and (against or out)):
            gate.reduce(results, out or new_folder())
    finish(results.as_json() if as_json else describe(results), results.status, results.errors)
