"""Shares out the files of `check` among processes."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

from ...model import InputError
from ..cases.files import Overrides, Source
from ..cases.files.files import STANDARD_INPUT
from ..causes import Diagnosis, Known
from ..findings import Setup
from ..store.results import Results
from ..workers import Fault, Pool, local_pool
from .gate import Gate, open_gate

_FEW_FILES_A_JOB = 4
_open_gates = ExitStack()
"""They live as long as the worker."""


def check_files(
    gate: Gate, paths: Sequence[str], overrides: Overrides, jobs: int
) -> Iterator[tuple[str, Results]]:
    """In the given order, and with the same results for any number of jobs."""
    is_few = jobs > 1 and len(paths) < _FEW_FILES_A_JOB * jobs
    counts = [_configurations(path, overrides) if is_few else 1 for path in paths]
    if jobs == 1 or sum(counts) == 1 or STANDARD_INPUT in paths:
        yield from ((path, gate.check(path, overrides)) for path in paths)
        return
    with local_pool(min(jobs, sum(counts))) as pool:
        pending = deque(
            (
                path,
                [
                    pool.submit(_check, gate.setup, gate.known, path, overrides, part)
                    for part in _parts(count, jobs)
                ],
            )
            for path, count in zip(paths, counts, strict=True)
        )
        while pending:
            path, futures = pending.popleft()
            whole = Results.of(gate.kept(*_result(pool, path, future)) for future in futures)
            whole.errors = [*{str(error): error for error in whole.errors}.values()]
            whole.notices = [*dict.fromkeys(whole.notices)]
            yield path, whole


def _configurations(path: str, overrides: Overrides) -> int:
    with suppress(InputError):
        if path != STANDARD_INPUT and os.path.isfile(path):  # noqa: PTH113 - a pipe reads only once
            return len(Source.read(path).configs(overrides))
    return 1


def _parts(count: int, jobs: int) -> list[slice]:
    size = math.ceil(count / (2 * jobs))
    return [
        slice(start, start + size if start + size < count else None)
        for start in range(0, count, size)
    ]


def _result(pool: Pool, path: str, future: Future[bytes]) -> Any:
    try:
        result = pool.result(future)
    except BrokenExecutor:
        raise InputError("the process that checked it died; is memory short?", path=path) from None
    if isinstance(result, Fault):
        raise RuntimeError(f"on {path}:\n{result.traceback}")
    return result


@cache
def _gate(setup: Setup, known: Known) -> Gate:
    return _open_gates.enter_context(open_gate(setup, known))


def _check(
    setup: Setup, known: Known, path: str, overrides: Overrides, part: slice
) -> tuple[Results, list[Diagnosis]]:
    return _gate(setup, known).diagnosed(path, overrides, part)
