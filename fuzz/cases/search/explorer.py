"""Runs Atheris in processes of its own, and passes on the inputs that reach new model code."""

import hashlib
import importlib.util
import pickle
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ....generators import ByteChoices, Case, CaseSource, case_name
from ....model import Config, InputError
from ...llvm import processes
from .batches import Group, Job

_MOST_INPUTS = 40
_STARTING_SECONDS = 4
"""About what it costs to instrument the model. A small share must have earned that first."""
_SECONDS_BETWEEN_LOOKS = 3


def case_of(source: CaseSource, data: bytes, name: str = "f") -> tuple[Case, Config]:
    choices = ByteChoices(data)
    config = choices.pick(source.configs)
    return source.draw(choices, config, name), config


@dataclass(frozen=True, slots=True)
class Explored:
    source: CaseSource
    inputs: dict[str, bytes]

    def groups(self) -> list[Group]:
        cases: dict[Config, dict[int, Case]] = {}
        for name, data in self.inputs.items():
            number = int(name[:12], 16)
            case, config = case_of(self.source, data, case_name(number))
            cases.setdefault(config, {})[number] = case
        return [Group.of(own, config) for config, own in cases.items()]


class Explorer:
    def __init__(
        self, folder: Path, source: CaseSource | None, share: float, jobs: int, done: Sequence[str]
    ) -> None:
        """`share` is the part of the jobs' time that is Atheris's, and `done` what was checked."""
        self.is_alone = share == 1
        self.failure = ""
        """Where it has only a share, its death does not end the campaign."""
        self._folder = folder
        self._source = source if share and importlib.util.find_spec("atheris") else None
        if self.is_alone and not self._source:
            raise InputError("--engine atheris needs the atheris package, which is for Linux")
        self._cores = share * jobs
        self._seen = set(done)
        self._started = self._looked = time.monotonic()
        self._processes: list[processes.Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            processes.stop(process)

    def is_spent(self, most: int | None) -> bool:
        """Atheris ends when it has long found nothing. If it died instead, `next` will say so."""
        if most is not None and len(self._seen) >= most:
            return True
        has_ended = bool(self._processes) and all(p.poll() == 0 for p in self._processes)
        return has_ended and not self._new()

    def next(self, most: int | None) -> Job | None:
        now = time.monotonic()
        has_earned = self.is_alone or (now - self._started) * self._cores >= _STARTING_SECONDS
        if (
            not self._source
            or not has_earned
            or (self._processes and now - self._looked < _SECONDS_BETWEEN_LOOKS)
        ):
            return None
        self._start(self._source)
        if failed := next((process for process in self._processes if process.poll()), None):
            self.failure = f"Atheris ended with {failed.returncode}: see {self._folder}.log"
            if self.is_alone:
                raise RuntimeError(self.failure)
            self._source = None
            return None
        room = _MOST_INPUTS if most is None else min(_MOST_INPUTS, most - len(self._seen))
        inputs = dict(list(self._new().items())[: max(room, 0)])
        self._looked = now if len(inputs) < _MOST_INPUTS else self._looked
        self._seen.update(inputs)
        return Job(Explored(self._source, inputs), True, explored=tuple(inputs)) if inputs else None

    def _new(self) -> dict[str, bytes]:
        """libFuzzer names a file by its hash, which shows whether it is all there yet."""
        files = sorted(file for file in self._folder.iterdir() if file.name not in self._seen)
        contents = {file.name: file.read_bytes() for file in files}
        return {
            name: data for name, data in contents.items() if hashlib.sha1(data).hexdigest() == name
        }

    def _start(self, source: CaseSource) -> None:
        if self._processes:
            return
        self._folder.mkdir(exist_ok=True)
        count = max(1, int(self._cores))
        for number in range(count):
            process = processes.start([sys.executable, "-P", "-m", f"{__package__}.atheris_target"])
            self._processes.append(process)
            assert process.stdin
            seed = f"{source.seed} {number} {len(self._seen)}"
            pickle.dump((source, self._folder, min(1, self._cores / count), seed), process.stdin)
            process.stdin.flush()
