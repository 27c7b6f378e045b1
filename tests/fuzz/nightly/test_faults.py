"""After each fault, the same command gives what an undisturbed run gives."""

import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gcnfuzz.fuzz.llvm import logs, processes
from gcnfuzz.fuzz.workers import local_pool
from gcnfuzz.model import Config, InputError
from support import COMMAND


def assert_resumes(campaign, undisturbed):
    assert campaign.run("--jobs", 1).returncode == 1
    assert campaign.essence() == undisturbed.essence()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGTERM", "kill -9"],
)
def test_a_signal_loses_nothing_and_leaves_no_process(campaign, undisturbed, send, number):
    with campaign.held("--jobs", 2) as process:
        assert len(campaign.processes()) >= 4
        if number == signal.SIGTERM:
            process.terminate()  # timeout(1) sends it to the command, and then to the group.
        send(process.pid, number)
        output = process.communicate()[0]
        campaign.wait_until(lambda: not campaign.processes())
    if number != signal.SIGKILL:
        assert process.returncode == 1
        assert "Stopped early" in output
        assert "Traceback" not in output
    assert (campaign.state.cases, campaign.state.is_complete) == (200, False)
    assert_resumes(campaign, undisturbed)


def test_a_second_campaign_is_refused_and_a_killed_worker_loses_nothing(campaign, undisturbed):
    with campaign.held("--jobs", 2) as process:
        second = campaign.run()
        assert (second.returncode, "another campaign is running" in second.stderr) == (2, True)
        os.kill(campaign.holder, signal.SIGKILL)
        output = process.communicate()[0]
        campaign.wait_until(lambda: not campaign.processes())
    assert (process.returncode, "workers are out of reach" in output) == (1, True)
    assert_resumes(campaign, undisturbed)


def test_a_worker_that_is_ended_while_it_starts_does_not_miss_the_signal():
    script = """if True:
        import os, signal, time
        from gcnfuzz.fuzz.workers import local_pool

        signal.signal(signal.SIGTERM, lambda *_: os.write(1, b"missed"))
        os.register_at_fork(after_in_child=lambda: time.sleep(0.5))
        with local_pool(2):
            pass
    """
    assert subprocess.check_output([sys.executable, "-c", script]) == b""


def test_a_worker_that_does_not_hear_the_signal_is_ended_all_the_same():
    with local_pool(1) as pool:
        worker = pool.result(pool.submit(os.getpid))
        pool.result(pool.submit(signal.pthread_sigmask, signal.SIG_BLOCK, {signal.SIGTERM}))
        endless = [pool.submit(signal.pause) for _ in range(3)]
    assert all(isinstance(future.exception(), pool.losses) for future in endless)
    assert not Path(f"/proc/{worker}").exists()


def test_a_pool_ends_whatever_its_workers_are_doing():
    for delay in range(60):
        with local_pool(2) as pool:
            futures = [pool.submit(bytes, 1_000_000) for _ in range(delay % 3)]
            time.sleep(delay / 10_000)
        assert all(future.done() for future in futures)
        assert multiprocessing.active_children() == []


def test_a_result_that_cannot_be_sent_is_a_fault_and_the_worker_goes_on():
    with local_pool(1) as pool:
        assert "cannot pickle" in pool.result(pool.submit(memoryview, b"")).reason
        assert pool.result(pool.submit(abs, -1)) == 1


def test_what_a_worker_prints_stays_out_of_standard_output(capfd):
    with local_pool(1) as pool:
        pool.result(pool.submit(print, "from a property"))
        pool.result(pool.submit(os.write, 1, b"from its child"))
    assert capfd.readouterr() == ("", "from a property\nfrom its child")


def test_a_full_disk_counts_no_half_batch(campaign, undisturbed):
    assert campaign.run("--cases", 200).returncode == 1
    late = next(f for f in undisturbed.state.findings if "late" in f.signature)
    for path in ("campaign.json", Path(late.path).with_suffix(".log")):
        (campaign.folder / f"{path}.partial").symlink_to("/dev/full")
        run = campaign.run("--json")
        assert "No space left on device" in run.json["errors"][0]
        assert run.returncode in (1, 2)
        assert (campaign.state.cases, campaign.state.next_case) == (200, 200)
    assert_resumes(campaign, undisturbed)


def test_a_limit_on_file_size_is_no_finding(campaign, undisturbed, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave half a .pyc.
    with campaign.started(
        [COMMAND, *campaign.arguments("--json", "--jobs", 1)],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    ) as process:
        output = json.loads(process.communicate()[0])
    assert (process.returncode, "LLVM cannot write" in output["errors"][0]) == (2, True)
    assert (campaign.state.findings, campaign.state.oddities) == ([], [])
    assert_resumes(campaign, undisturbed)


@pytest.mark.parametrize(
    ("status", "log"),
    [
        (-signal.SIGXFSZ, ""),
        (1, "LLVM ERROR: IO failure on output stream: No space left on device\n"),
        (1, "OSError: [Errno 27] File too large\n"),
        (1, "tee: llc.log: Input/output error\n"),
    ],
)
def test_a_failed_write_is_no_crash(status, log):
    with pytest.raises(InputError, match="LLVM cannot write its output"):
        logs.read_failure(status, log, Config())


def test_a_wrappers_status_for_a_signal_is_that_signal():
    status, _, _ = processes.run(["sh", "-c", f"exit {128 + signal.SIGXFSZ}"], b"", 0, 5)
    assert status == -signal.SIGXFSZ


def test_a_crash_that_quotes_a_failed_write_is_a_crash():
    log = "  S_NOP 0 ; open: No space left on device\n"
    assert logs.read_failure(-signal.SIGSEGV, log, Config()).kind == "crash"


def test_a_timed_run_that_is_stopped_keeps_a_finding_that_it_was_shrinking(campaign):
    (campaign.directory / "mine.py").write_text(
        "import pathlib, threading, time\n"
        "from gcnfuzz.properties import Finding\n"
        "def picky(schedule):\n"
        "    if threading.current_thread() is not threading.main_thread():\n"
        "        pathlib.Path('shrinking').touch()\n"
        "        time.sleep(600)\n"
        "    if schedule.before.name == 'case_3':\n"
        "        yield Finding('invariant', 'once', 'once')\n"
    )
    with campaign.started([COMMAND, *campaign.arguments("--time", "1h", "--jobs", 1)]) as process:
        campaign.wait_until((campaign.directory / "shrinking").exists)
        process.terminate()
        process.communicate()
    (finding,) = campaign.state.findings
    assert (process.returncode, finding.function) == (1, "case_3")
    assert "name: case_3" in (campaign.folder / finding.path).read_text()
