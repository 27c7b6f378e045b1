"""Puts the parts of a campaign together, and runs it to the end of its budget."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from ...generators import CaseSource
from ...model import InputError
from ..cases.search import Explorer, Share, Supply, case_source, load_kernels
from ..causes import Known
from ..llvm import processes
from ..store.folder import Store
from ..store.settings import Engine, Settings
from ..store.state import State
from ..workers import local_pool, stop_requests
from .cluster import cluster_pool
from .ledger import Ledger
from .pipeline import Pipeline
from .resuming import opened
from .tools import Rules

_SAVE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Budget:
    cases: int | None = None
    """In all, those of earlier runs in the folder and of other shards included."""
    seconds: float | None = None
    """For this run."""
    jobs: int | None = None
    """All cores by default."""
    cluster: str | None = None


class CutShort(InputError):
    """The machine or the cluster let a run down. The folder is sound, and the run can resume."""

    def __init__(self, reason: str, state: State) -> None:
        super().__init__(reason)
        self.state = state


def run_campaign(
    settings: Settings,
    folder: Path,
    budget: Budget,
    known: Known = Known(),  # noqa: B008 - it is frozen
    on_progress: Callable[[State], None] = lambda _: None,
) -> State:
    """Resumes if the folder holds a campaign. Ctrl-C ends it early, with all results kept."""
    started, deadline = time.monotonic(), budget.seconds and time.time() + budget.seconds
    with settings.setup.open() as judge:
        llvms = judge.builds
        kernels = load_kernels(settings.corpus, settings.cpu, settings.flags, *llvms)
        cases = kernels or case_source(0, settings.cpu, settings.flags, *llvms)
        facts = {
            "llvm_version": llvms[0].version,
            "builds": [llvm.identity for llvm in llvms],
            "kernels": kernels and kernels.digest,
        }
    jobs = budget.jobs or processes.cores()
    with ExitStack() as signals, ExitStack() as stack:
        pool = stack.enter_context(
            cluster_pool(budget.cluster, budget.jobs) if budget.cluster else local_pool(jobs)
        )
        stops = signals.enter_context(stop_requests())
        store = stack.enter_context(Store(folder))
        ledger = Ledger(opened(store, settings, facts), store)
        state = ledger.state
        cases = replace(cases, seed=state.settings["seed"])
        explorer = stack.enter_context(_explorer(folder, cases, settings, budget, jobs, state))
        supply = Supply(
            cases,
            explorer,
            Share(state.next_case, budget.cases, settings.shard),
            settings.is_deep,
            settings.engine is Engine.BLIND,
        )
        rules = Rules(settings.setup, tuple(facts["builds"]), known, settings.flags)
        pipeline = Pipeline(rules, supply, ledger, pool, deadline)
        steps = takewhile(lambda _: not stops, pipeline.steps())
        try:
            _drive(steps, ledger, store, started, on_progress)
            ledger.state.is_complete = not stops
            ledger.state.notices += filter(None, [*ledger.losses(), explorer.failure])
            store.save(ledger.state)
        except KeyboardInterrupt:
            pass  # From `on_progress`, which may end a run in this way.
        except pool.losses as error:
            # A signal to the whole group of processes also ends the workers.
            if not stops:
                raise CutShort(f"the workers are out of reach: {error!r}", ledger.state) from None
        except (InputError, OSError) as error:
            raise CutShort(str(error), ledger.state) from None
        return ledger.state


def _explorer(
    folder: Path, cases: object, settings: Settings, budget: Budget, jobs: int, state: State
) -> Explorer:
    # Atheris makes no two runs alike, which a number of cases promises.
    is_repeatable = budget.cases is not None and settings.engine is not Engine.ATHERIS
    share = 0 if is_repeatable else settings.atheris_share
    shard, shards = settings.shard
    is_generated = isinstance(cases, CaseSource)
    source = replace(cases, seed=cases.seed * shards + shard - 1) if is_generated else None
    cores = processes.cores() if budget.cluster else jobs
    return Explorer(folder / "atheris", source, share, cores, state.explored)


def _drive(
    steps: Iterator[None], ledger: Ledger, store: Store, started: float,
    on_progress: Callable[[State], None],
) -> None:  # fmt: skip
    earlier, saved, count = ledger.state.seconds, started, len(ledger.state.findings)
    try:
        for _ in steps:
            now, state = time.monotonic(), ledger.state
            state.seconds = round(earlier + now - started, 1)
            if len(state.findings) > count or now - saved > _SAVE_SECONDS:
                store.save(state)
                saved, count = now, len(state.findings)
            on_progress(state)
    finally:
        state = ledger.state
        if not state.timeline or state.timeline[-1][1] != state.cases:
            state.timeline.append((state.seconds, state.cases))
        store.save(state)
