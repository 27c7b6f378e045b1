"""What a smaller case must still do."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Protocol

from ...model import Config, Failed, Function, InputError, Module
from ...properties import Finding, Verdict
from ..findings import Judge, Reproducer, Triage, failure_verdicts, symptom
from ..llvm import Llvm, processes
from .case import Case
from .passes.ir import is_stub, renamed


class Goal(Protocol):
    def first_hit(self, llvm: Llvm, candidates: Sequence[Case]) -> int | None:
        """The first candidate that seems to fail in the same way."""
        ...

    def confirms(self, llvm: Llvm, case: Case) -> bool:
        """A second look, with the case on its own."""
        ...


def _groups(candidates: Sequence[Case]) -> Iterator[tuple[list[int], Module, Config]]:
    """Candidates that can share a module, with their positions. They are its last functions."""
    for key, group in groupby(enumerate(candidates), _sharing_key):
        positions, cases = zip(*group, strict=True)
        if len(cases) == 1 or not isinstance(key, Config):
            yield list(positions), cases[0].module, cases[0].config
            continue
        modules = [renamed(_with_ir(case.module), f"candidate{n}") for n, case in enumerate(cases)]
        lines = dict.fromkeys(
            line for m in modules for line in (m.ir or "").splitlines(keepends=True)
        )
        yield list(positions), Module("".join(lines), [m.functions[0] for m in modules]), key


def _sharing_key(entry: tuple[int, Case]) -> Config | int:
    position, case = entry
    return case.config if len(case.module.functions) == 1 and is_stub(case.module) else position


def _with_ir(module: Module) -> Module:
    if module.ir is not None:
        return module
    module = renamed(module, "f")
    return Module("define void @f() { ret void }\n", module.functions)


class SameFinding:
    def __init__(self, original: Reproducer, judge: Judge) -> None:
        self.latest = original
        """The last case that was confirmed."""
        self._judge = judge.only(original.finding.property)

    def first_hit(self, llvm: Llvm, candidates: Sequence[Case]) -> int | None:
        for positions, module, config in _groups(candidates):
            judged = dict(zip(module.functions[-len(positions) :], positions, strict=True))
            for function in self._hits(llvm, module, config):
                if function in judged:
                    return judged[function]
        return None

    def _hits(self, llvm: Llvm, module: Module, config: Config) -> Iterator[Function]:
        judge = replace(self._judge, llvm=llvm)
        if not judge.properties and not judge.baseline:
            return llvm.failing_with(module, config, lambda f: self._shows(failure_verdicts(f)))
        judge = judge if judge.needs_reruns else replace(judge, most_traced=-1)
        judgements = judge.fully(module, config)
        return (judgement.function for judgement in judgements if self._shows(judgement.verdicts))

    def _shows(self, verdicts: Sequence[Verdict]) -> bool:
        wanted = symptom(self.latest.finding)
        return any(isinstance(v, Finding) and symptom(v) == wanted for v in verdicts)

    def confirms(self, llvm: Llvm, case: Case) -> bool:
        found = self.reproduce(llvm, case)
        self.latest = found or self.latest
        return found is not None

    def reproduce(self, llvm: Llvm, case: Case) -> Reproducer | None:
        return Triage(replace(self._judge, llvm=llvm)).same_bug(
            case.module, case.config, self.latest
        )


class Script:
    """As for llvm-reduce: it gets a file's path, and exit status 0 means "still interesting"."""

    def __init__(self, command: str, header: str, checks_validity: bool) -> None:
        path = shutil.which(command) or shutil.which(f"./{command}")
        if not path:
            raise InputError(f"--test {command}: no such executable file")
        self._path = str(Path(path).absolute())
        self._header = header
        self._checks_validity = checks_validity

    def first_hit(self, llvm: Llvm, candidates: Sequence[Case]) -> int | None:
        """The script never sees an input that LLVM calls invalid."""
        for positions, module, config in _groups(candidates):
            readings = llvm.read_back(module, config) if self._checks_validity else []
            for offset, position in enumerate(positions):
                own = readings if len(positions) == 1 else readings[offset : offset + 1]
                if not any(isinstance(reading, Failed) for reading in own):
                    if self.confirms(llvm, candidates[position]):
                        return position
        return None

    def confirms(self, llvm: Llvm, case: Case) -> bool:
        with tempfile.TemporaryDirectory(prefix="gcnfuzz-") as folder:
            file = Path(folder, "candidate.mir")
            file.write_text(self._header + case.text, encoding="utf-8")
            seconds = 10 * llvm.limits.cpu_seconds(case.outline[1])
            try:
                return processes.run([self._path, str(file)], b"", 0, seconds)[0] == 0
            except OSError as error:
                raise InputError(
                    f"--test {self._path}: {error.strerror}; has it a #! line?"
                ) from None
