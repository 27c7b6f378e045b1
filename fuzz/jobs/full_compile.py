"""Checks the schedule that IR gets in a whole run of llc, which its MIR alone may not get."""

from contextlib import suppress
from dataclasses import replace

from ...model import Config, Function, InputError
from ...properties import Finding, Undecided, Verdict
from ..cases.files import Overrides, Source
from ..cases.files.flags import VERIFY_SCHEDULER
from ..findings import Inherited, Judge
from ..llvm import Llvm
from ..store.results import Results
from .pairs import verify


def check_full_compile(
    judge: Judge, source: Source, config: Config, overrides: Overrides, results: Results
) -> None:
    """More alias analysis frees the scheduler to do more, and so to get more wrong."""

    def verdicts_of(llvm: Llvm) -> dict[Function, list[Verdict]]:
        before, after = source.full_compile(llvm, config.without(VERIFY_SCHEDULER), overrides)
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
