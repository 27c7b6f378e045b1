"""A standard stream that cannot be written never passes for a result."""

import os
import subprocess

import pytest
from checking import GOOD, RUN

from support import COMMAND, CORPUS

BUG_FILE = CORPUS / "dead-lane-def-sunk.mir"


def with_broken(descriptor, how, arguments, folder):
    reader, writer = os.pipe()
    os.close(reader)
    redirection = {"pipe": f"&{writer}", "full": "/dev/full", "closed": "&-"}[how]
    command = ["bash", "-c", f'exec "$@" {descriptor}>{redirection}', "-", COMMAND, *arguments]
    with os.fdopen(writer, "w"):
        return subprocess.run(
            command, cwd=folder, input=RUN + GOOD, capture_output=True, text=True, pass_fds=[writer]
        )


@pytest.mark.parametrize("how", ["pipe", "full", "closed"])
@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["check", BUG_FILE, "--github"], ["schedule", "-"]],
    ids=lambda a: a[0],
)
def test_lost_output_is_status_2(tmp_path, how, arguments):
    run = with_broken(1, how, arguments, tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert run.stderr.startswith("error: standard output cannot be written: ")


@pytest.mark.parametrize("how", ["pipe", "full", "closed"])
def test_lost_errors_change_no_status_and_stop_no_campaign(tmp_path, monkeypatch, how):
    assert with_broken(2, how, ["--no-such-option"], tmp_path).returncode == 2
    # As on a terminal, so that the campaign shows its progress at once.
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    (tmp_path / "mine.py").write_text("def talks(schedule):\n    print('hello')\n    return []\n")
    options = ["--cases", "5", "--seed", "1", "--jobs", "1", "--property", "mine.py:talks"]
    run = with_broken(2, how, ["run", *options], tmp_path)
    assert (run.returncode, "5 cases" in run.stdout, "hello" in run.stdout) == (0, True, False)
