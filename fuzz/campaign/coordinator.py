"""Starts or resumes a campaign in its folder."""

import json
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...generators import CaseSource
from ...model import InputError
from ..known import Entry
from ..llvm import processes
from ..search import Explorer, Share, Supply, case_source, load_kernels
from .ledger import Ledger
from .pipeline import Pipeline
from .pools import cluster_pool, local_pool
from .settings import Engine, Settings
from .state import State
from .store import Store
from .work import Rules

_SAVE_SECONDS = 2
_MAY_CHANGE = ("limits", "corpus")
"""When a campaign resumes. The kernels themselves must stay the same."""


@dataclass(frozen=True, slots=True)
class Budget:
    cases: int | None = None
    """In all, those of earlier runs in the folder and of other shards included."""
    seconds: float | None = None
    """For this run."""
    jobs: int | None = None
    """All cores by default."""
    cluster: str | None = None


def run_campaign(
    settings: Settings,
    folder: Path,
    budget: Budget,
    known: Sequence[Entry] = (),
    on_progress: Callable[[State], None] = lambda _: None,
) -> State:
    """Resumes if the folder holds a campaign. Ctrl-C ends it early, with all results kept."""
    started = time.monotonic()
    with settings.setup.open() as judge:
        llvms = [judge.llvm, *([judge.baseline.llvm] if judge.baseline else [])]
        kernels = load_kernels(settings.corpus, settings.cpu, settings.flags, *llvms)
        cases = kernels or case_source(0, settings.cpu, settings.flags, *llvms)
        facts = {
            "llvm_version": judge.llvm.version,
            "builds": [llvm.identity for llvm in llvms],
            "kernels": kernels and kernels.digest,
        }
    with ExitStack() as stack:
        jobs = budget.jobs or processes.cores()
        pool = stack.enter_context(
            cluster_pool(budget.cluster, budget.jobs) if budget.cluster else local_pool(jobs)
        )
        store = stack.enter_context(Store(folder))
        ledger = Ledger(_opened(store, settings, facts), store)
        state = ledger.state
        cases = replace(cases, seed=state.settings["seed"])
        # Atheris makes no two runs alike, which a number of cases promises.
        share = settings.atheris_share * (budget.cases is None or settings.engine is Engine.ATHERIS)
        source = cases if isinstance(cases, CaseSource) else None
        supply = Supply(
            cases,
            stack.enter_context(Explorer(folder / "atheris", source, share, jobs, state.explored)),
            Share(state.next_case, budget.cases, settings.shard),
            settings.is_deep,
            None if settings.engine is Engine.BLIND else state.feedback,
        )
        rules = Rules(settings.setup, facts["llvm_version"], tuple(known))
        deadline = started + budget.seconds if budget.seconds else None
        _drive(Pipeline(rules, supply, ledger, pool, deadline), ledger, store, started, on_progress)
        return ledger.state


def _drive(
    pipeline: Pipeline, ledger: Ledger, store: Store, started: float,
    on_progress: Callable[[State], None],
) -> None:  # fmt: skip
    earlier, saved, count = ledger.state.seconds, started, len(ledger.state.findings)
    try:
        with suppress(KeyboardInterrupt):
            for _ in pipeline.steps():
                now, state = time.monotonic(), ledger.state
                state.seconds = round(earlier + now - started, 1)
                if len(state.findings) > count or now - saved > _SAVE_SECONDS:
                    store.save(state)
                    saved, count = now, len(state.findings)
                on_progress(state)
    finally:
        ledger.state.timeline.append((ledger.state.seconds, ledger.state.cases))
        store.save(ledger.state)


def _opened(store: Store, settings: Settings, facts: dict[str, Any]) -> State:
    state = store.load()
    given = asdict(settings)
    if settings.seed is None:
        given["seed"] = state.settings["seed"] if state else secrets.randbelow(10**9)
    given = json.loads(json.dumps(given.pop("setup") | given | facts))
    for name, value in given.items() if state else ():
        if state and name not in _MAY_CHANGE and state.settings.get(name) != value:
            message = f"holds a campaign whose {name} is {state.settings.get(name)}, not {value}"
            raise InputError(
                f"{message}: repeat its options, or choose another --out", path=str(store.folder)
            )
    state = replace(state, settings=given) if state else State(given)
    store.save(state)
    return state
