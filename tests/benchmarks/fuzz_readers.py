"""Fuzzes the MIR reader or the trace reader with Atheris.

Usage: python tests/benchmarks/fuzz_readers.py mir|trace FOLDER [-max_total_time=600 ...]

The run goes on after a fault, and keeps the shortest input for each in FOLDER/faults. Inputs are
too short to show super-linear time, so some are also read with one piece repeated many times.
"""

import sys
import time
import traceback
import zlib
from pathlib import Path
from random import Random

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))

with atheris.instrument_imports(include=["gcnfuzz"]):
    import readers
    from gcnfuzz.fuzz.llvm import open_llvm
    from support import CORPUS

STRETCHED_ONE_IN = 16
STRETCH = 6_000
"""Characters. With the square of this, a regular expression takes tens of milliseconds."""
LEAST_REPEATS = 500
SUSPECT_SECONDS = 0.01
MOST_GROWTH = 9
"""At four times the size, where linear time gives 4 and quadratic time 16."""


class Target:
    def __init__(self, check, faults):
        self.check, self.faults = check, faults

    def __call__(self, data):
        text, random = data.decode(errors="replace"), Random(zlib.crc32(data))
        self.seconds(text)
        if text and random.randrange(STRETCHED_ONE_IN) == 0:
            start = random.randrange(len(text))
            end = start + random.choice((1, 1, 2, 3, 5, 8, random.randint(1, 100)))
            if random.randrange(3) == 0:
                start, end = (text.rfind("\n", 0, at) + 1 for at in (start, end + 40))
            self.stretch(text[:start], text[start:end] or " ", random.choice((text[end:], "")))

    def stretch(self, head, piece, tail):
        count = max(STRETCH // len(piece), LEAST_REPEATS)
        if self.seconds(head + piece * count + tail) > SUSPECT_SECONDS:
            # The least of three, as a pause of the collector or of the machine is no growth.
            small, large = (
                min(self.seconds(head + piece * (count * times + n) + tail) for n in (1, 2, 3))
                for times in (1, 4)
            )
            if large > MOST_GROWTH * max(small, SUSPECT_SECONDS):
                self.keep(f"slow-{piece.encode().hex()[:16]}", head + piece * count + tail)

    def seconds(self, text):
        start = time.process_time()
        try:
            self.check(text)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            self.keep(f"{type(error).__name__}-{place.name}-{place.lineno}", text)
        return time.process_time() - start

    def keep(self, name, text):
        path, data = self.faults / name, text.encode()
        if not path.exists():
            print(f"fault: {path}", flush=True)
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)


def mir_seeds():
    return [readers.UNUSUAL, *(path.read_text() for path in sorted(CORPUS.glob("*.mir")))]


def trace_seeds():
    """A whole trace is longer than an input may be, so these are pieces of one."""
    with open_llvm() as llvm:
        traces = readers.real_traces(llvm)
    return [trace[at : at + 4000] for trace in traces for at in range(0, len(trace), 3000)]


def main(reader, folder, *options):
    check, seeds = {
        "mir": (readers.check_mir, mir_seeds),
        "trace": (readers.check_trace, trace_seeds),
    }[reader]
    inputs, faults = Path(folder, "inputs"), Path(folder, "faults")
    for path in (inputs, faults):
        path.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds()):
        (inputs / f"seed-{index}").write_text(seed)
    defaults = ["-max_len=4096", "-max_total_time=600", f"-artifact_prefix={faults}/"]
    atheris.Setup([__file__, str(inputs), *defaults, *options], Target(check, faults))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
