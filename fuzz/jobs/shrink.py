"""Shrinks a user's file, by its own failure or by a script."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...model import Config, Failed, InputError, Module, read_module
from ...properties import KINDS
from ..cases.files import Overrides, Source
from ..findings import Judge, Reproducer
from ..llvm import Llvm, open_llvm
from ..reduce.case import Case
from ..reduce.goals import SameFinding, Script
from ..reduce.lit import lit_test
from ..reduce.preparing import ready_for_edits
from ..reduce.shrinker import Shrinker
from ..storage import refuse_to_overwrite, write_whole
from ..store.results import Reported, Results
from . import check_file

_TRIES_FOR_FLAKINESS = 3


def shrink_file(
    shrinker: Shrinker,
    path: str,
    output: Path,
    overrides: Overrides,
    on_progress: Callable[[Module], None],
) -> Results:
    """The output always holds the best result so far."""
    refuse_to_overwrite(path, output)
    results = Results()
    with shrinker.setup.open() as judge:
        found = _failure_of(judge, path, overrides, results)

        def save(smaller: Reproducer) -> None:
            write_whole(output, lit_test(smaller))
            results.findings = [Reported.of(smaller, str(output))]
            on_progress(smaller.module)

        save(found)
        save(shrinker.shrink(judge, found, save))
    return results


def _failure_of(judge: Judge, path: str, overrides: Overrides, results: Results) -> Reproducer:
    llvm, found = judge.llvm, check_file(judge, path, overrides, results)
    if not found:
        if results.errors:
            raise InputError(results.errors[0])
        if results.findings:
            raise InputError("fails only in a full compile, and not from its MIR", path=path)
        reasons = [item.reason for item in results.undecided]
        why = f"; undecided: {reasons[0]}" if reasons else ""
        raise InputError(
            f"does not fail on {llvm.name}, so there is nothing to shrink{why}", path=path
        )
    worst = min(found, key=lambda one: KINDS.index(one.finding.kind))
    # Finding and confirming it were two tries already.
    if not SameFinding(worst, judge).confirms(llvm, Case(worst.module, worst.config)):
        raise InputError(f"fails only sometimes, so it cannot be shrunk: {worst.remark}", path=path)
    results.errors, results.undecided, results.left_out = [], [], {}
    return worst


def shrink_file_by_script(
    shrinker: Shrinker,
    path: str,
    output: Path,
    overrides: Overrides,
    script: str,
    on_progress: Callable[[Module], None],
) -> Results:
    refuse_to_overwrite(path, output)
    results = Results(cases=1)
    source = Source.read(path)
    if source.ir is not None:
        raise InputError("this is LLVM IR, and --test needs MIR", path=path)
    module = read_module(source.text)
    header = "".join(re.findall(r"(?m)^# *(?:RUN|REQUIRES):.*\n", source.text))
    with open_llvm(shrinker.setup.llvm, shrinker.setup.limits) as llvm:
        config = _config_that_reads(llvm, source, module, overrides)
        if not config:
            results.notices.append(
                f"{path}: {llvm.name} cannot read this file, so the script may get invalid MIR;"
                " name its LLVM with --llvm and its CPU with --cpu"
            )
        goal, case = Script(script, header, config is not None), Case(module, config or Config())
        answers = {goal.confirms(llvm, case) for _ in range(_TRIES_FOR_FLAKINESS)}
        if answers != {True}:
            how = "only sometimes" if True in answers else "never"
            raise InputError(
                f"{script} {how} exits with 0 for this file, so it cannot be shrunk", path=path
            )
        start = ready_for_edits(case)
        if not goal.confirms(llvm, start):
            start = ready_for_edits(case, keeps_flags=True)

    def save(smaller: Case) -> None:
        write_whole(output, header + smaller.text)
        on_progress(smaller.module)

    save(case)
    shrinker.reduce(start, goal, save)
    return results


def _config_that_reads(
    llvm: Llvm, source: Source, module: Module, overrides: Overrides
) -> Config | None:
    try:
        config = replace(next(source.configurations(llvm, overrides))[1], flags=())
        return (
            None if any(isinstance(o, Failed) for o in llvm.read_back(module, config)) else config
        )
    except InputError:
        return None
