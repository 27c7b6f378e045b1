"""Atheris drives the generator, and keeps the inputs that reach new code of the model.

It runs no LLVM and judges nothing: under libFuzzer, a child that aborts would end the process.
"""

import os
import pickle
import random
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....generators import CaseSource
from .explorer import case_of

_INPUT_BYTES = 1024
_A_DAY = 86_400
_FRESH_PERCENT = 10
_RUNS_WITHOUT_NEWS = 5000


def explore(source: CaseSource, folder: Path, duty: float, seed: str) -> None:
    """`duty` is the part of one core's time to use."""
    import atheris

    engine: Any = atheris
    with engine.instrument_imports(include=["gcnfuzz"], enable_loader_override=False):
        from ....model.scheduler import Model

    model, randomness = Model(), random.Random(seed)
    runs = files = 0

    def run(data: bytes) -> None:
        nonlocal runs, files
        started = time.process_time()
        case, config = case_of(source, data)
        # A fault of the model is new coverage, and the campaign's own run of it reports that.
        with suppress(Exception):
            model.schedule(case.module, config)
        time.sleep((time.process_time() - started) * (1 / duty - 1))
        runs += 1
        if runs % _RUNS_WITHOUT_NEWS == 0:
            if files == (files := len(list(folder.iterdir()))):
                os._exit(0)

    def mutate(data: bytes, most: int, _: int) -> bytes:
        """Starting from no bytes, libFuzzer would take long to reach a case of any size."""
        if len(data) < _INPUT_BYTES // 2 or randomness.randrange(100) < _FRESH_PERCENT:
            return randomness.randbytes(min(most, _INPUT_BYTES))
        return engine.Mutate(data, most)

    options = [
        f"-max_len={_INPUT_BYTES}", f"-seed={randomness.randrange(1, 1 << 31)}", "-len_control=0",
        "-reduce_inputs=0", f"-timeout={_A_DAY}", "-verbosity=0", f"-artifact_prefix={folder}-",
    ]  # fmt: skip
    engine.Setup(["atheris", *options, str(folder.absolute())], run, custom_mutator=mutate)
    engine.Fuzz()


if __name__ == "__main__":
    arguments = pickle.load(sys.stdin.buffer)
    log = os.open(f"{arguments[1]}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    explore(*arguments)
