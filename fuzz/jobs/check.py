"""Schedules a user's file under each of its configurations, and checks every function."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...model import Config, InputError, Module, Scheduled
from ...properties import LeftOut
from ..cases.files import Overrides, Source
from ..cases.files.flags import VERIFY_SCHEDULER
from ..cases.files.other_versions import for_other_version
from ..findings import Inherited, Judge, Judgement, Reproducer, Standing, Triage
from ..llvm import UnsupportedConfig
from ..store.results import Checked, Open, Results
from .full_compile import check_full_compile
from .lines import finding_line, function_line


def check_file(judge: Judge, path: str, overrides: Overrides, results: Results) -> list[Reproducer]:
    """Adds to the results, bad input included, so that other files are still checked."""
    try:
        source = Source.read(path)
    except InputError as error:
        results.errors.append(str(error))
        return []
    return check_source(judge, source, overrides, results)


def check_source(
    judge: Judge, source: Source, overrides: Overrides, results: Results
) -> list[Reproducer]:
    """What is returned replays from MIR, which a finding of a full compile does not."""
    reproducers: list[Reproducer] = []
    own = Results()
    try:
        for module, config in source.configurations(judge.llvm, overrides, own.errors):
            if judge.baseline:
                with suppress(UnsupportedConfig):
                    module = for_other_version(judge.baseline.llvm, module, config, source.notices)
            start = len(reproducers)
            for found in _check_module(judge, source, module, config, overrides, own):
                reproducers.append(found)
                own.report(found, source.path)
                own.findings[-1].line = finding_line(
                    source, found.module.functions[-1], found.finding
                )
            if source.ir is not None and len(reproducers) == start:
                check_full_compile(judge, source, config, overrides, own)
    except InputError as error:
        own.errors.append(str(error.in_file(source.path)))
    for finding in own.findings:
        finding.line = finding.line or function_line(source, finding.function)
    own.undecided = [replace(u, line=function_line(source, u.function)) for u in own.undecided]
    own.notices += source.notices_with_path()
    results.extend(own)
    return reproducers


def _check_module(
    judge: Judge, source: Source, module: Module, config: Config, overrides: Overrides,
    results: Results,
) -> Iterator[Reproducer]:  # fmt: skip
    # That flag changes schedules, so one from a RUN line gets a second run, which can only crash.
    plain = config.without(VERIFY_SCHEDULER) if overrides.flags is None else config
    judgements = judge.fully(module, plain)
    second = judge.only().fully(module, config) if plain != config else judgements
    triage = Triage(judge)
    for judgement, verified in zip(judgements, second, strict=True):
        function = judgement.function
        if judgement.rejection:
            error = str(source.rejection(function, judgement.rejection))
            results.errors += [error] if error not in results.errors else []
            continue
        findings = [(finding, plain) for finding in judgement.findings]
        verdicts = list(judgement.verdicts)
        if verified is not judgement and isinstance(judgement.outcome, Scheduled):
            findings += [(finding, config) for finding in verified.findings]
            verdicts += verified.verdicts
        caveat = next((v.reason for v in verdicts if isinstance(v, Inherited)), "")
        if not config.schedules(module.attributes(function)):
            caveat = "the scheduler skips it, for optnone or -enable-misched=false"
            verdicts.append(LeftOut(caveat, "every property"))
        standing = _standing(judge, module, plain, judgement)
        results.cases += 1
        results.checked.append(Checked(source.path, function.name, str(config), caveat, standing))
        results.add_open(source.path, function, verdicts)
        for finding, used in findings:
            reproducer = triage.confirm(module, function, used, finding)
            if reproducer:
                yield reproducer
            else:
                reason = f"seen once, but not in a second run: {finding.message}"
                results.undecided.append(Open(source.path, function.name, finding.property, reason))


def _standing(judge: Judge, module: Module, config: Config, judgement: Judgement) -> str:
    if not judge.baseline:
        return ""
    if any(finding.kind not in ("note", "divergence") for finding in judgement.findings):
        return Standing.BROKEN
    return judge.baseline.standing(module, judgement.function.name, config, judgement.outcome)
