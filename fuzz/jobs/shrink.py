"""Shrinks a user's file, by its own failure or by a script."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ...model import Config, Failed, InputError, Module, read_module
from ...properties import KINDS
from ..cases.files import IR_SUFFIXES, Overrides, Source
from ..causes import Diagnosis, Known, with_record
from ..findings import Hit, Setup, reproduce
from ..llvm import Llvm, logs
from ..reduce import Budget, Script, as_text, lit_test, reduce_hit, reduce_with_script
from ..reduce.draft import Draft
from ..reduce.ir import instruction_count
from ..storage import refuse_to_overwrite, write_whole
from ..store.results import Reported, Results
from .check import TIMED
from .gate import Gate, open_gate

_TRIES_FOR_FLAKINESS = 3


@dataclass(frozen=True, slots=True)
class Shrinker:
    """The output always holds the best result so far."""

    setup: Setup
    overrides: Overrides
    jobs: int
    allows_wild: bool
    """Lets a case that has no dead code gain some."""
    on_progress: Callable[[int], None]
    """It gets the number of instructions."""

    def shrink(self, path: str, output: Path, script: str | None = None) -> Results:
        refuse_to_overwrite(path, output)
        if output.suffix.lower() == ".bc":
            raise InputError("a reduced test is text: end its name in .ll", path=str(output))
        with open_gate(self.setup, Known(), searches=False) as gate:
            if script:
                return self._by_script(gate, path, output, script)
            results = gate.check(path, self.overrides)

            def save(hit: Hit) -> None:
                diagnosis = Diagnosis.of(hit, gate.judge.llvm.release)
                write_whole(output, with_record(lit_test(hit), diagnosis.cause))
                results.findings = [Reported.of(diagnosis, str(output))]
                ir = hit.case.ir
                self.on_progress(instruction_count(ir.decode()) if ir else hit.case.size)

            save(worst := _in_form_of(output, gate, _failure_of(gate, results, path), path))
            with gate.judges(self.jobs) as judges:
                save(reduce_hit(judges, worst, Budget(), save, self.allows_wild))
        return Results(
            results.cases, results.findings, notices=results.notices, checked=results.checked
        )

    def _by_script(self, gate: Gate, path: str, output: Path, command: str) -> Results:
        results, source, llvm = Results(cases=1), Source.read(path), gate.judge.llvm
        if source.ir is not None:
            raise InputError(
                "this is LLVM IR, and --test needs MIR; llvm-reduce takes IR", path=path
            )
        module = read_module(source.text)
        header = "".join(re.findall(r"(?m)^# *(?:RUN|REQUIRES|(?:RE)?DEFINE):.*\n", source.text))
        if not (config := _config_that_reads(llvm, source, module, self.overrides)):
            results.notices.append(
                f"{path}: {llvm.name} cannot read this file, so the script may get invalid MIR;"
                " name its LLVM with --llvm and its CPU with --cpu"
            )

        def save(smaller: Draft) -> None:
            write_whole(output, header + smaller.text)
            self.on_progress(smaller.size)

        with gate.judges(self.jobs) as judges:
            script, case = (
                Script(judges, command, header, bool(config)),
                Draft(module, config or Config()),
            )
            answers = {script.confirms(case) for _ in range(_TRIES_FOR_FLAKINESS)}
            if answers != {True}:
                how = "only sometimes" if True in answers else "never"
                message = f"{command} {how} exits with 0 for this file, so it cannot be shrunk"
                raise InputError(message, path=path)
            save(case)
            reduce_with_script(script, case, save, self.allows_wild)
        return results


def _failure_of(gate: Gate, results: Results, path: str) -> Hit:
    if not (hits := [found.hit for _, found in gate.new if found.hit.finding.rule not in TIMED]):
        if results.errors:
            raise results.errors[0]
        if any(finding.fails() for finding in results.findings):
            raise InputError("is only slower to compile, which cannot guide shrinking", path=path)
        why = "".join(f"; undecided: {item.reason}" for item in results.undecided[:1])
        message = f"does not fail on {gate.judge.llvm.name}, so there is nothing to shrink{why}"
        raise InputError(message, path=path)
    worst = min(hits, key=lambda hit: KINDS.index(hit.finding.kind))
    # Finding and confirming it were two tries already.
    if not reproduce(
        replace(gate.judge, is_screening=worst.finding.rule == logs.STUCK),
        worst.case,
        worst.finding,
    ):
        message = f"fails only sometimes, so it cannot be shrunk: {worst.finding.message}"
        raise InputError(message, path=path)
    return worst


def _in_form_of(output: Path, gate: Gate, hit: Hit, path: str) -> Hit:
    """The output's name says whether IR or MIR is wanted."""
    if output.suffix.lower() not in IR_SUFFIXES:
        if hit.case.ir and output.suffix.lower() == ".mir":
            message = "fails only in a full compile, and not from its MIR: end -o in .ll"
            raise InputError(message, path=path)
        return as_text(gate.judge.llvm, hit)
    whole = hit.origin or hit
    if not whole.case.ir:
        raise InputError("this is MIR, which cannot be reduced to IR: end -o in .mir", path=path)
    return as_text(gate.judge.llvm, whole)


def _config_that_reads(
    llvm: Llvm, source: Source, module: Module, overrides: Overrides
) -> Config | None:
    try:
        config = replace(next(source.cases([llvm], overrides)).config, flags=())
        readings = llvm.read_back(module, config)
    except InputError:
        return None
    return None if any(isinstance(reading, Failed) for reading in readings) else config
