"""`gcnfuzz run`."""

from pathlib import Path
from typing import Annotated, Literal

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
    duration,
    refuse_accept_with_against,
    setup_of,
    shard,
)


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
    engine: Annotated[
        Literal["mixed", "blind", "atheris"],
        typer.Option(help="Feedback with some Atheris, no feedback, or Atheris alone."),
    ] = "mixed",
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Mutate these kernels instead of generating cases."),
    ] = None,
    exclude: ExcludeOption = None,
    part: Annotated[
        str, typer.Option("--shard", metavar="I/N", help="Do the Ith of N parts of the work.")
    ] = "1/1",
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    llvm: LlvmOption = "embedded",
    against: AgainstOption = None,
    against_flags: AgainstFlagsOption = None,
    expects_same: ExpectSameOption = False,
    policy: PolicyOption = None,
    cpu: CpuOption = None,
    flags: FlagsOption = None,
    known: KnownOption = None,
    accept: AcceptOption = None,
    properties: PropertyOption = None,
    timeout: TimeoutOption = USUAL_LIMITS.seconds,
    memory: MemoryOption = USUAL_LIMITS.megabytes,
    as_json: JsonOption = False,
) -> None:
    """Run a campaign on generated functions."""
    from ...campaign import Budget, CutShort, run_campaign
    from ...cases.files import Overrides, find_inputs
    from ...causes import BUILT_IN, read_known
    from ...storage import new_folder
    from ...store.folder import accept_findings
    from ...store.results import Exit
    from ...store.settings import Engine, Settings
    from ...text.terminal.campaign import Progress, campaign_json, summary

    refuse_accept_with_against(accept, against, against_flags)
    # Or the campaign's own flags would be compared too.
    flags = "" if flags is None and against_flags is not None else flags
    limits = Limits(timeout, memory)
    setup = setup_of(llvm, policy, against, expects_same, properties, limits, flags, against_flags)
    given, notices = Overrides.parse(cpu, flags).flags, list[str]()
    kernels = tuple(find_inputs(corpus, exclude or (), notices)) if corpus else ()
    settings = Settings(setup, seed, cpu, given, deep, Engine(engine), kernels, shard(part))
    budget = Budget(cases, 60 if time is None and cases is None else time, jobs, cluster)
    entries, folder = read_known(known or [BUILT_IN], accept), out or new_folder()
    errors: list[str] = []
    try:
        with output_withheld(), Progress(budget.cases, folder) as progress:
            state = run_campaign(settings, folder, budget, entries, progress.show)
    except CutShort as error:
        if not error.state.cases:
            raise
        state, errors = error.state, [str(error)]
    if accept and not errors:
        state = accept_findings(folder, accept)
    state.notices += notices
    if not state.is_complete:
        state.notices.append(f"Stopped early. The same options with --out {folder} resume it.")
    output = (
        campaign_json(state, folder) | {"errors": errors} if as_json else summary(state, folder)
    )
    finish(
        output, Exit.BAD_INPUT if errors and state.status != Exit.FINDING else state.status, errors
    )
