"""Shrinks a finding, or a user's file, from start to end."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...model import Config, Failed, InputError, Module, read_module
from ...properties import KINDS
from ..check import check_file
from ..inputs import Overrides, Source
from ..judging import Judge, Reproducer, Setup, Triage
from ..llvm import Llvm, logs, open_llvm
from ..results import Reported, Results
from ..storage import refuse_to_overwrite, write_whole
from .case import Case
from .goals import Goal, SameFinding, Script
from .lit import lit_test
from .preparing import ready_for_edits
from .reducer import Reducer

_TRIES_FOR_FLAKINESS = 3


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


def shrink_file(
    shrinker: Shrinker,
    path: str,
    output: Path,
    overrides: Overrides,
    on_progress: Callable[[Module], None],
) -> Results:
    """The output always holds the best result so far."""
    refuse_to_overwrite(path, output)
    results = Results()
    with shrinker.setup.open() as judge:
        found = _failure_of(judge, path, overrides, results)

        def save(smaller: Reproducer) -> None:
            write_whole(output, lit_test(smaller))
            results.findings = [Reported.of(smaller, str(output))]
            on_progress(smaller.module)

        save(found)
        save(shrinker.shrink(judge, found, save))
    return results


def _failure_of(judge: Judge, path: str, overrides: Overrides, results: Results) -> Reproducer:
    llvm, found = judge.llvm, check_file(judge, path, overrides, results)
    if not found:
        if results.errors:
            raise InputError(results.errors[0])
        if results.findings:
            raise InputError("fails only in a full compile, and not from its MIR", path=path)
        reasons = [item.reason for item in results.undecided]
        why = f"; undecided: {reasons[0]}" if reasons else ""
        raise InputError(
            f"does not fail on {llvm.name}, so there is nothing to shrink{why}", path=path
        )
    worst = min(found, key=lambda one: KINDS.index(one.finding.kind))
    # Finding and confirming it were two tries already.
    if not SameFinding(worst, judge).confirms(llvm, Case(worst.module, worst.config)):
        raise InputError(f"fails only sometimes, so it cannot be shrunk: {worst.remark}", path=path)
    results.errors, results.undecided, results.left_out = [], [], {}
    return worst


def shrink_file_by_script(
    shrinker: Shrinker,
    path: str,
    output: Path,
    overrides: Overrides,
    script: str,
    on_progress: Callable[[Module], None],
) -> Results:
    refuse_to_overwrite(path, output)
    results = Results(cases=1)
    source = Source.read(path)
    if source.ir is not None:
        raise InputError("this is LLVM IR, and --test needs MIR", path=path)
    module = read_module(source.text)
    header = "".join(re.findall(r"(?m)^# *(?:RUN|REQUIRES):.*\n", source.text))
    with open_llvm(shrinker.setup.llvm, shrinker.setup.limits) as llvm:
        config = _config_that_reads(llvm, source, module, overrides)
        if not config:
            results.notices.append(
                f"{path}: {llvm.name} cannot read this file, so the script may get invalid MIR;"
                " name its LLVM with --llvm and its CPU with --cpu"
            )
        goal, case = Script(script, header, config is not None), Case(module, config or Config())
        answers = {goal.confirms(llvm, case) for _ in range(_TRIES_FOR_FLAKINESS)}
        if answers != {True}:
            how = "only sometimes" if True in answers else "never"
            raise InputError(
                f"{script} {how} exits with 0 for this file, so it cannot be shrunk", path=path
            )
        start = ready_for_edits(case)
        if not goal.confirms(llvm, start):
            start = ready_for_edits(case, keeps_flags=True)

    def save(smaller: Case) -> None:
        write_whole(output, header + smaller.text)
        on_progress(smaller.module)

    save(case)
    shrinker.reduce(start, goal, save)
    return results


def _config_that_reads(
    llvm: Llvm, source: Source, module: Module, overrides: Overrides
) -> Config | None:
    try:
        config = replace(next(source.configurations(llvm, overrides))[1], flags=())
        return (
            None if any(isinstance(o, Failed) for o in llvm.read_back(module, config)) else config
        )
    except InputError:
        return None
