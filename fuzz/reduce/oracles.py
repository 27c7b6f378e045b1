"""What a smaller case must still do."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from queue import SimpleQueue

from ...model import Config, Failed, InputError, Module
from ..cases import Case
from ..findings import Hit, Judge, reproduce
from ..llvm import logs, processes
from .draft import Draft
from .passes.ir import is_stub, renamed


class _Judges:
    """One for each thread, since an LLVM serves one at a time."""

    def __init__(self, judges: Sequence[Judge]) -> None:
        self.width = len(judges)
        self._idle = SimpleQueue[Judge]()
        for judge in judges:
            self._idle.put(judge)

    @contextmanager
    def _judge(self) -> Iterator[Judge]:
        judge = self._idle.get()
        try:
            yield judge
        finally:
            self._idle.put(judge)


def _groups(candidates: Sequence[Draft]) -> Iterator[tuple[list[int], Module, Config]]:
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


def _sharing_key(entry: tuple[int, Draft]) -> Config | int:
    position, case = entry
    return case.config if len(case.module.functions) == 1 and is_stub(case.module) else position


def _with_ir(module: Module) -> Module:
    if module.ir is not None:
        return module
    module = renamed(module, "f")
    return Module("define void @f() { ret void }\n", module.functions)


class SameFailure(_Judges):
    def __init__(
        self, judges: Sequence[Judge], hit: Hit, is_same_bug: Callable[[Hit], bool]
    ) -> None:
        super().__init__([judge.only(hit.finding.property) for judge in judges])
        self.latest = hit
        """The last case that was confirmed."""
        self._is_same_bug = is_same_bug

    def first_interesting(self, candidates: Sequence[Draft]) -> int | None:
        with self._judge() as judge:
            for positions, module, config in _groups(candidates):
                judged = dict(zip(module.functions[-len(positions) :], positions, strict=True))
                for function in judge.failing(Case(module, config), self.latest.finding.is_like):
                    if function in judged:
                        return judged[function]
        return None

    def confirms(self, case: Draft) -> bool:
        finding = self.latest.finding
        with self._judge() as judge:
            judge = replace(judge, is_screening=finding.rule == logs.STUCK)
            hit = reproduce(judge, Case(case.module, case.config), finding)
        self.latest = hit if hit and self._is_same_bug(hit) else self.latest
        return self.latest is hit


class Script(_Judges):
    """As for llvm-reduce: it gets a file's path, and exit status 0 means "still interesting"."""

    def __init__(self, judges: Sequence[Judge], command: str, header: str, verifies: bool) -> None:
        super().__init__(judges)
        path = shutil.which(command) or shutil.which(f"./{command}")
        if not path:
            raise InputError(f"--test {command}: no such executable file")
        self._path = str(Path(path).absolute())
        self._header = header
        self._verifies = verifies
        self._limits = judges[0].llvm.limits

    def first_interesting(self, candidates: Sequence[Draft]) -> int | None:
        """The script never sees an input that LLVM calls invalid."""
        for positions, module, config in _groups(candidates):
            with self._judge() as judge:
                readings = judge.llvm.read_back(module, config) if self._verifies else []
            for offset, position in enumerate(positions):
                own = readings if len(positions) == 1 else readings[offset : offset + 1]
                if not any(isinstance(reading, Failed) for reading in own):
                    if self.confirms(candidates[position]):
                        return position
        return None

    def confirms(self, case: Draft) -> bool:
        with tempfile.TemporaryDirectory(prefix="gcnfuzz-") as folder:
            file = Path(folder, "candidate.mir")
            file.write_text(self._header + case.text, encoding="utf-8")
            seconds = 10 * self._limits.cpu_seconds(case.outline[1])
            try:
                return processes.run([self._path, str(file)], b"", 0, seconds)[0] == 0
            except OSError as error:
                message = f"--test {self._path}: {error.strerror}; has it a #! line?"
                raise InputError(message) from None
