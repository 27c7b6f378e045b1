"""Runs a campaign's tasks on a Dask cluster."""

import secrets
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from ...model import InputError
from ..workers import Pool
from . import relaying

_CONNECTING_SECONDS = 15
_SECONDS_BETWEEN_COUNTS = 2
_MOST_DESERTED_SECONDS = 300
"""Time for a cluster to replace all of its workers."""


class _Cluster(Pool):
    """Dask gives the tasks of a worker that dies to another."""

    def __init__(self, client: Any, jobs: int | None, employer: relaying.Employer) -> None:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        relay = partial(relaying.relay, employer)
        super().__init__(client.get_executor(pure=False), relay, jobs or 1)
        self.losses = (KilledWorker, CancelledError, ClosedClientError)
        self._client = client
        self._jobs = jobs
        self._counted = self._staffed = time.monotonic()
        self._count_workers()

    def look_after(self, is_out_of_time: bool) -> None:
        if time.monotonic() - self._counted >= _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        if self._counted - self._staffed > (0 if is_out_of_time else _MOST_DESERTED_SECONDS):
            raise InputError("the cluster has no workers left")

    def _count_workers(self) -> None:
        if self._client.status != "running":
            raise InputError("the Dask scheduler no longer answers")
        threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if threads:
            self.size, self._staffed = self._jobs or threads, self._counted


@contextmanager
def cluster_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: install gcnfuzz with its extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from None
    employer = relaying.Employer(secrets.token_hex(8), Path.cwd())
    with client:
        _require_ready(client, address)
        try:
            yield _Cluster(client, jobs, employer)
        finally:
            with suppress(OSError):
                if client.status == "running":
                    client.run(relaying.dismiss, employer, on_error="ignore")


def _require_ready(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_CONNECTING_SECONDS)
        found = {client.run_on_scheduler(metadata.version, "gcnfuzz")}
        found.update(client.run(metadata.version, "gcnfuzz", on_error="return").values())
    except TimeoutError:
        raise InputError(f"--cluster {address}: the scheduler has no workers") from None
    except ImportError:
        found = {None}
    own = metadata.version("gcnfuzz")
    # A worker that is dying answers with an OSError, and Dask will drop it.
    if any(version != own and not isinstance(version, OSError) for version in found):
        raise InputError(f"--cluster {address}: the scheduler and all workers need gcnfuzz {own}")
