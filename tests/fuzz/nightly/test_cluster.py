"""Against a real `dask scheduler` and `dask worker` processes, all on loopback."""

import json
import os
import shutil
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from gcnfuzz.fuzz.campaign import Budget, run_campaign
from gcnfuzz.fuzz.campaign import cluster as clusters
from gcnfuzz.fuzz.campaign.tools import Rules, Tools
from gcnfuzz.fuzz.causes import Known
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.settings import Settings
from gcnfuzz.model import InputError
from support import COMMAND

DASK = str(Path(sys.executable).with_name("dask"))


def test_a_cluster_finds_what_a_local_run_finds(campaign, undisturbed, tmp_path):
    """One test, since starting Dask costs more than all that it runs here."""
    with ExitStack() as stack:

        def dask(*arguments):
            loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]  # fmt: skip
            command = [DASK, *arguments, *loopback, "--scheduler-file", contact]
            output = stack.enter_context(log.open("a"))
            return stack.enter_context(campaign.started(command, stdout=output, cwd=elsewhere))

        (elsewhere := tmp_path / "elsewhere").mkdir()
        contact, log = elsewhere / "scheduler.json", elsewhere / "dask.log"
        scheduler = dask("scheduler", "--port", "0")
        options = ["--no-nanny", "--nthreads", "2", "--local-directory", elsewhere]
        workers = {worker.pid for worker in (dask("worker", *options), dask("worker", *options))}
        # A campaign waits only so long for workers, which a busy machine starts slowly.
        campaign.wait_until(lambda: log.read_text().count("Registered to:") >= len(workers))
        cluster = ["--cluster", json.loads(contact.read_text())["address"]]

        with campaign.held(*cluster) as process:
            workers.remove(campaign.holders_parent)
            os.kill(campaign.holders_parent, signal.SIGKILL)
            campaign.wait_until(lambda: campaign.holder not in campaign.processes())
            campaign.release()
            output = process.communicate()[0]
        assert process.returncode == 1, output
        assert campaign.essence() == undisturbed.essence()
        campaign.wait_until(lambda: campaign.processes() == {scheduler.pid, *workers})

        # The next campaign gets its own property, and ends on time though all workers are gone.
        shutil.rmtree(campaign.folder)
        (tmp_path / "held").unlink()
        source = (tmp_path / "mine.py").read_text()
        (tmp_path / "mine.py").write_text(source.replace("case_200", "case_0"))
        (tmp_path / "hold").touch()
        with campaign.started([COMMAND, *campaign.arguments(*cluster, "--time", "1s")]) as process:
            campaign.wait_until((tmp_path / "held").exists)
            os.kill(workers.pop(), signal.SIGKILL)
            output = process.communicate()[0]
        assert (process.returncode, "no workers left" in output) == (2, True), output
        campaign.wait_until(lambda: campaign.processes() == {scheduler.pid})


def test_a_worker_with_another_build_is_refused():
    with pytest.raises(InputError, match=r"on the worker .*: embedded is LLVM .*, and not LLVM 3"):
        Tools(Rules(Setup(), ("LLVM 3",), Known()))


def test_an_address_with_no_scheduler_starts_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECTING_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        budget = Budget(1, cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            run_campaign(Settings(), tmp_path / "out", budget)
    assert list(tmp_path.iterdir()) == []


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="extra `cluster`"):
        run_campaign(Settings(), tmp_path / "out", Budget(1, cluster="tcp://127.0.0.1:0"))
