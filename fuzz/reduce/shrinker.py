"""Shrinks a case or a finding, on LLVMs of its own."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from ..findings import Judge, Reproducer, Setup, Triage
from ..llvm import Llvm, logs, open_llvm
from .case import Case
from .goals import Goal, SameFinding
from .preparing import ready_for_edits
from .reducer import Reducer


@dataclass(frozen=True, slots=True)
class Shrinker:
    setup: Setup = Setup()  # noqa: RUF009 - it is frozen
    jobs: int = 1
    allows_wild: bool = False
    """Lets a case that has no dead code gain some."""
    deadline: float = math.inf
    """On the monotonic clock. Then the best case so far is the result."""

    @contextmanager
    def _runners(self) -> Iterator[list[Llvm]]:
        with ExitStack() as stack:
            name, limits = self.setup.llvm, self.setup.limits.for_screening()
            yield [stack.enter_context(open_llvm(name, limits)) for _ in range(self.jobs)]

    def reduce(self, case: Case, goal: Goal, on_progress: Callable[[Case], None]) -> Case:
        """The case must be `ready_for_edits`."""
        is_wild = self.allows_wild or case.realism.dead_instructions > 0
        with self._runners() as runners:
            reducer = Reducer(
                replace(case, may_add_dead_code=is_wild), goal, runners, on_progress, self.deadline
            )
            reducer.run()
        return reducer.best

    def shrink(
        self,
        judge: Judge,
        found: Reproducer,
        on_progress: Callable[[Reproducer], None] = lambda _: None,
    ) -> Reproducer:
        """The smallest input that we can find for the same finding."""
        goal = SameFinding(found, judge)
        is_wrong_code = found.finding.kind == "wrong-code"
        case = Case(found.module, found.config, needs_memory_operands=is_wrong_code)
        best = self.reduce(ready_for_edits(case), goal, lambda _: on_progress(goal.latest))
        # The search ran under a shorter time limit.
        is_hang = found.finding.message == logs.OVER_LIMIT
        smallest = goal.reproduce(judge.llvm, best) if is_hang else goal.latest
        return Triage(judge).explained(smallest) if smallest else found
