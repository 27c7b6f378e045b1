"""Judges a given pair of functions or files by meaning alone."""

from ...model import Config, Function, InputError, Module, Pass
from ...properties import MEANING, Verdict, check_schedule, printed_pair
from ..cases.files import Source
from ..store.results import Results


def verify_files(before_path: str, after_path: str, cpu: str | None = None) -> Results:
    results, config = Results(), Config(cpu or "gfx942")
    if not config.target({}):
        raise InputError(f"--cpu {cpu}: no such CPU in our tables")
    (before, scheduler), (after, _) = (_read_mir(p, results) for p in (before_path, after_path))
    config = config.for_pass(scheduler, in_pipeline=False)
    outputs = {function.name: function for function in after.functions}
    names = [function.name for function in before.functions]
    if len(names) == len(outputs) == 1:
        outputs = {names[0]: after.functions[0]}
    for name in sorted(outputs.keys() ^ set(names)):
        lacking = before_path if name in outputs else after_path
        results.errors.append(
            InputError(f"no function {name}, which the other file has", path=lacking)
        )
    for function in (function for function in before.functions if function.name in outputs):
        try:
            verdicts = verify(before, function, outputs[function.name], config)
        except InputError as error:
            results.errors.append(error)
            continue
        results.cases += 1
        results.add(after_path, function, verdicts, config)
    # No scheduler ran, so the configuration is not the pair's own.
    for finding in results.findings:
        finding.config = ""
    return results


def verify(module: Module, before: Function, after: Function, config: Config) -> list[Verdict]:
    """What speaks against `after` meaning the same as `before`, a function of the module."""
    return check_schedule(printed_pair(module, before, after, config), MEANING)


def _read_mir(path: str, results: Results) -> tuple[Module, Pass]:
    try:
        source = Source.read(path)
        module = source.mir()
        for function in module.functions:
            _ = function.classes, function.successors
    except InputError as error:
        raise error.in_file(path) from None
    results.notices += source.notices_with_path()
    return module, source.first_scheduler
