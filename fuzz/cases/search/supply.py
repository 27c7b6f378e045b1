"""Deals out a campaign's batches."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ....generators import BATCH_SIZE, CaseSource
from . import kernels
from .batches import Job
from .explorer import Explorer
from .feedback import Feedback
from .generated import Generated


@dataclass(frozen=True, slots=True)
class Share:
    """The cases that are this run's to check."""

    start: int
    end: int | None
    shard: tuple[int, int]

    @property
    def explored(self) -> int | None:
        """How many of them, where they come from Atheris and have no indices."""
        shard, shards = self.shard
        return None if self.end is None else len(range(shard - 1, self.end, shards))


class Supply:
    def __init__(
        self,
        cases: CaseSource | kernels.Kernels,
        explorer: Explorer,
        share: Share,
        is_deep: Callable[[int], bool],
        is_blind: bool,
    ) -> None:
        self._cases = cases
        self._explorer = explorer
        self._share = share
        self._is_deep = is_deep
        self._is_blind = is_blind
        self._size = BATCH_SIZE if isinstance(cases, CaseSource) else kernels.BATCH_SIZE
        self._next_case = share.start

    @property
    def is_spent(self) -> bool:
        if self._explorer.is_alone:
            return self._explorer.is_spent(self._share.explored)
        return not self._next_indices()

    def next(self, feedback: Feedback) -> Job | None:
        """None if there is none for now."""
        job = None if self._share.explored == 0 else self._explorer.next(self._share.explored)
        if job or self._explorer.is_alone or not (indices := self._next_indices()):
            return job
        number = indices.start // self._size
        is_deep = self._is_deep(number // self._share.shard[1])
        from_start = range(number * self._size, indices.stop)
        if isinstance(self._cases, kernels.Kernels):
            batch = self._cases.mutants(indices)
        elif self._is_blind:
            batch = Generated(self._cases, from_start)
        elif steering := feedback.steering(number // self._share.shard[1], is_deep):
            batch = Generated(replace(self._cases, steering=steering), from_start)
        else:
            return None
        self._next_case = indices.stop
        return Job(batch, is_deep, indices, ends_batch=indices.stop % self._size == 0)

    def _next_indices(self) -> range:
        """Shards take the batches in turn."""
        (shard, shards), end = self._share.shard, self._share.end
        number = self._next_case // self._size
        number += (shard - 1 - number) % shards
        start, stop = max(self._next_case, number * self._size), (number + 1) * self._size
        return range(start, stop if end is None else min(stop, end))
