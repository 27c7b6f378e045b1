"""One small campaign, which can be held at a case, and what it finds when nothing goes wrong."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from gcnfuzz.fuzz.store.folder import read_state
from support import COMMAND, gcnfuzz

PROPERTY = """
import os, pathlib, time
from gcnfuzz.properties import Finding

def picky(schedule):
    name, hold = schedule.before.name, pathlib.Path("hold")
    if name == "case_200" and hold.exists():
        pathlib.Path("holding").write_text(f"{os.getpid()} {os.getppid()}")
        os.replace("holding", "held")
        while hold.exists():
            time.sleep(0.05)
    if name in ("case_3", "case_120", "case_280"):
        yield Finding("note", "late" if name == "case_280" else "early", name)
    yield Finding("invariant", "always", name)
"""


class Campaign:
    """The scheduler is off and the findings go by name, so the generator decides none of them."""

    def __init__(self, directory):
        self.directory = directory
        self.folder = directory / "out"
        self.marker = f"CAMPAIGN={directory}"
        (directory / "mine.py").write_text(PROPERTY)

    def arguments(self, *more):
        budget = [] if "--time" in more else ["--cases", "300"]
        return ["run", "--seed", "5", *budget, "--deep", "0", "--cpu", "gfx942", "--flags=-enable-misched=false",
                "--property", "mine.py:picky", "--out", "out", *map(str, more)]  # fmt: skip

    def run(self, *more):
        return gcnfuzz(*self.arguments(*more), cwd=self.directory)

    @contextmanager
    def started(self, command, **options):
        """In a group of its own, and marked in the environment that its children inherit."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        options.setdefault("cwd", self.directory)
        environment = {**os.environ, "CAMPAIGN": str(self.directory)}
        with subprocess.Popen(command, env=environment, start_new_session=True, **options) as child:
            try:
                yield child
            finally:
                child.kill()

    @contextmanager
    def held(self, *more):
        """With the first two batches saved, and a worker in the middle of the third."""
        hold, held = self.directory / "hold", self.directory / "held"
        hold.touch()
        with self.started([COMMAND, *self.arguments(*more)]) as process:
            self.wait_until(
                lambda: process.poll() is not None or (held.exists() and self.state.cases == 200)
            )
            assert process.poll() is None, process.communicate()[0]
            self.holder, self.holders_parent = map(int, held.read_text().split())
            yield process
        self.release()

    def release(self):
        (self.directory / "hold").unlink(missing_ok=True)

    @property
    def state(self):
        return read_state(self.folder)

    def essence(self, folder=None):
        """All that the folder holds, but for times."""
        folder = folder or self.folder
        files = {str(file.relative_to(folder)): file.read_text() for file in folder.glob("*/*")}
        return replace(read_state(folder), seconds=0, shrinking_seconds=0, timeline=[]), files

    def processes(self):
        found = set()
        for file in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if self.marker.encode() in file.read_bytes().split(b"\0"):
                    found.add(int(file.parent.name))
        return found

    @staticmethod
    def wait_until(condition):
        for _ in range(1200):
            if condition():
                return
            time.sleep(0.1)
        pytest.fail("gave up waiting")


@pytest.fixture
def campaign(tmp_path):
    return Campaign(tmp_path)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    campaign = Campaign(tmp_path_factory.mktemp("undisturbed"))
    assert campaign.run("--jobs", 2).returncode == 1
    own = [f.hits for f in campaign.state.findings if f.property == "picky"]
    assert (campaign.state.cases, own) == (300, [300, 2, 1])
    return campaign
