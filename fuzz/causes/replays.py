"""What the reproducers of known findings show on one build."""

from dataclasses import replace
from functools import cache

from ...model import PRE_RA, Function, InputError
from ...model.mir import renumber
from ...properties import DEATHS, DEEP, QUICK, SEARCHES, Undecided
from ..cases.files import Overrides, Source
from ..findings import Hit, Judge, follow
from ..llvm import BuildChanged, EmbeddedLlvm, logs
from .cause import Cause
from .entries import Entry


class Replays:
    """They can only take away from what an entry declares: a fixed bug that comes back is new."""

    def __init__(self, judge: Judge) -> None:
        own = [check for check in judge.properties if check not in (*QUICK, *DEEP, *SEARCHES)]
        self._judge = Judge(judge.llvm, (*QUICK, *DEEP, *own))
        self.release = judge.llvm.release
        self._replayed = cache(self._replay)

    def hits(self, entry: Entry) -> list[Hit]:
        return self._replayed(entry, 0)[0]

    def has_bug(self, entry: Entry, cause: Cause, hit: Hit) -> bool:
        """Whether the bug is declared for this release, and one of its reproducers still shows it.

        Of its strategies the hit's own counts, as a patch may fix only one.
        """
        if not cause.may_be_in(self.release):
            return False
        if entry.is_built_in and isinstance(self._judge.llvm, EmbeddedLlvm):
            return True  # No patch changes it.
        if cause.corrupts_memory and not self._judge.llvm.has_trace:
            return True  # Only assertions make it fail every time.
        strategy = hit.case.config.strategy({})
        for index in range(len(entry.reproducers)):
            hits, _, strategies = self._replayed(entry, index)
            own = [
                h
                for h in hits
                if h.case.config.strategy({}) == strategy or strategy not in strategies
            ]
            if any(cause.fails_like(other.finding) for other in own):
                return True
        return False

    def is_reproducer(self, entry: Entry, hit: Hit) -> bool:
        own = () if entry.is_built_in else self.hits(entry)
        return any(_code(other.case.function) == _code(hit.case.function) for other in own)

    def why_gone(self, entry: Entry) -> str:
        (hits, doubts, _), llvm = self._replayed(entry, 0), self._judge.llvm.name
        if any(failure.matches(hit.finding) for failure in entry.ways for hit in hits):
            return ""
        if hits:
            other = hits[0].finding
            return f"is gone: on {llvm}, its input shows {other.kind}: {other.rule}"
        return f"cannot be checked: {doubts[0]}" if doubts else f"is gone: it passes on {llvm}"

    def _replay(self, entry: Entry, index: int) -> tuple[list[Hit], list[str], set[str]]:
        """The hits, why there may be more, and the strategies of the reproducer."""
        hits, doubts, strategies = list[Hit](), list[str](), set[str]()
        source, judge = Source.of(*entry.reproducers[index]), self._judge_for(entry)
        refusals: list[InputError] = []
        is_early = all(PRE_RA.name in way.passes for way in entry.ways)
        try:
            strategies.update(config.strategy({}) for config in source.configs(Overrides()))
            for case in source.cases(judge.builds, Overrides(), refusals):
                for course in follow(judge, case, allocated=() if is_early else None):
                    hits += [hit for hit, _ in course.hits(judge)]
                    if course.rejection:
                        refusals.append(source.rejection(course.function, course.rejection))
                    undecided = (v for v in course.verdicts if isinstance(v, Undecided))
                    doubts += [f"undecided: {verdict.reason}" for verdict in undecided]
        except BuildChanged:
            raise
        except InputError as error:
            refusals.append(error)
        return hits, [*map(str, refusals), *doubts], strategies

    def _judge_for(self, entry: Entry) -> Judge:
        """A death shows without any property, and a hang need not be waited for."""
        judge = replace(
            self._judge, is_screening=any(logs.STUCK in way.rules for way in entry.ways)
        )
        if not entry.is_built_in:
            return judge
        has_output = any(failure.kind not in DEATHS for failure in entry.ways)
        return replace(judge, properties=(*QUICK, *DEEP) if has_output else ())


def _code(function: Function) -> list[str]:
    """Without names, and without what only says how registers live."""
    plain = renumber(Function("", "", function.blocks), keeps_names=False)
    return [" ".join([i.opcode, *(o.plain for o in i.operands)]) for i in plain.instructions()]
