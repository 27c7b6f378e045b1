"""Checks users' files: `check` schedules them, and `verify` judges a given pair."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..model import Config, Function, InputError, Module, Scheduled
from ..model.mir import has_narrowed_vcc, narrow_vcc, renumber
from ..properties import (
    MEANING,
    Finding,
    LeftOut,
    Schedule,
    Undecided,
    Verdict,
    check_schedule,
)
from .inputs import Overrides, Source
from .inputs.places import line_at, line_of
from .inputs.repairs import for_other_version
from .judging import Inherited, Judge, Judgement, Reproducer, Standing, Triage
from .llvm import Llvm, UnsupportedConfig
from .results import Checked, Open, Results

_VERIFY_SCHEDULER = "-verify-misched"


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
                own.findings[-1].line = _line(source, found.module.functions[-1], found.finding)
            if source.ir is not None and len(reproducers) == start:
                _check_full_compile(judge, source, config, overrides, own)
    except InputError as error:
        own.errors.append(str(error.in_file(source.path)))
    for finding in own.findings:
        finding.line = finding.line or _function_line(source, finding.function)
    own.undecided = [replace(u, line=_function_line(source, u.function)) for u in own.undecided]
    own.notices += [f"{source.path}: {notice}" for notice in dict.fromkeys(source.notices)]
    results.extend(own)
    return reproducers


def _line(source: Source, function: Function, finding: Finding) -> int | None:
    """Of the first instruction that the message quotes."""
    quoted = [i.quoted for i in function.instructions() if i.quoted in finding.message]
    if source.ir is not None or not quoted:
        return None
    return line_of(source.text, function, min(quoted, key=finding.message.index).strip("`"))


def _function_line(source: Source, name: str) -> int | None:
    if source.ir is None:
        return line_of(source.text, Function(name, "", []))
    definition = re.search(rf'^[ \t]*define .*@"?{re.escape(name)}"?\(', source.text, re.MULTILINE)
    return line_at(source.text, definition.start()) if definition else None


def _check_module(
    judge: Judge, source: Source, module: Module, config: Config, overrides: Overrides,
    results: Results,
) -> Iterator[Reproducer]:  # fmt: skip
    # That flag changes schedules, so one from a RUN line gets a second run, which can only crash.
    plain = config.without(_VERIFY_SCHEDULER) if overrides.flags is None else config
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


def _check_full_compile(
    judge: Judge, source: Source, config: Config, overrides: Overrides, results: Results
) -> None:
    """More alias analysis frees the scheduler to do more, and so to get more wrong."""

    def verdicts_of(llvm: Llvm) -> dict[Function, list[Verdict]]:
        before, after = source.full_compile(llvm, config.without(_VERIFY_SCHEDULER), overrides)
        outputs = {function.name: function for function in after.functions}
        functions = (function for function in before.functions if function.name in outputs)
        return {f: verify(before, f, outputs[f.name], config) for f in functions}

    new, old = verdicts_of(judge.llvm), dict[str, list[Verdict]]()
    if judge.baseline and any(new.values()):
        with suppress(InputError):
            old = {f.name: verdicts for f, verdicts in verdicts_of(judge.baseline.llvm).items()}
    for function, verdicts in new.items():
        own = map(_in_full_compile, verdicts)
        if judge.baseline:
            own = (_beside(v, old.get(function.name), judge.baseline.llvm.name) for v in own)
        results.add(source.path, function, list(own), config)


def _beside(verdict: Verdict, old: list[Verdict] | None, build: str) -> Verdict:
    """`old` is None if that build cannot compile the function."""
    if not isinstance(verdict, Finding):
        return verdict
    earlier = [other for other in old or () if other.property == verdict.property]
    if any(isinstance(other, Finding) and other.kind == verdict.kind for other in earlier):
        return Inherited(f"{verdict.kind} on {build} too", verdict.property)
    if verdict.kind != "note" and (old is None or any(isinstance(v, Undecided) for v in earlier)):
        return Undecided(f"{verdict.cause}, which {build} cannot be checked for", verdict.property)
    return verdict


def _in_full_compile(verdict: Verdict) -> Verdict:
    where = " (in a full compile)"
    if isinstance(verdict, Finding):
        return replace(verdict, cause=verdict.cause + where, message=verdict.message + where)
    return verdict


def verify_files(before_path: str, after_path: str, cpu: str | None = None) -> Results:
    results, config = Results(), Config(cpu or "gfx942")
    if not config.target({}):
        raise InputError(f"--cpu {cpu}: no such CPU in our tables")
    before, after = (_read_mir(path, results) for path in (before_path, after_path))
    outputs = {function.name: function for function in after.functions}
    names = [function.name for function in before.functions]
    if len(names) == len(outputs) == 1:
        outputs = {names[0]: after.functions[0]}
    for name in sorted(outputs.keys() ^ set(names)):
        lacking = before_path if name in outputs else after_path
        results.errors.append(f"{lacking}: no function {name}, which the other file has")
    for function in (function for function in before.functions if function.name in outputs):
        try:
            verdicts = verify(before, function, outputs[function.name], config)
        except InputError as error:
            results.errors.append(str(error))
            continue
        results.cases += 1
        results.add(after_path, function, verdicts, config)
    # No scheduler ran, so the configuration is not the pair's own.
    results.findings = [replace(finding, config="") for finding in results.findings]
    return results


def verify(module: Module, before: Function, after: Function, config: Config) -> list[Verdict]:
    """What speaks against `after` meaning the same as `before`, a function of the module."""
    functions = [renumber(before), renumber(after)]
    if any(has_narrowed_vcc(i) for function in functions for i in function.instructions()):
        functions = [narrow_vcc(function) for function in functions]
    return check_schedule(Schedule(module, functions[0], functions[1], config), MEANING)


def _read_mir(path: str, results: Results) -> Module:
    try:
        source = Source.read(path)
        module = source.mir()
        for function in module.functions:
            _ = function.classes, function.successors
    except InputError as error:
        raise error.in_file(path) from None
    results.notices += [f"{path}: {notice}" for notice in source.notices]
    return module
