"""Both functions, evaluated segment by segment into one table of terms."""

from collections.abc import Callable, Sequence

from ..schedule import Schedule
from .evaluation import Evaluation
from .registers import Code, Cutting, Registers, likely_equal
from .segments import Segment
from .state import Side
from .terms import Part, Term, Terms


class Evaluations(dict[int, Evaluation]):
    """A segment is evaluated when the proof first asks for it."""

    def __init__(self, side: Side, evaluate: Callable[[int], Evaluation]) -> None:
        self._side = side
        self._evaluate = evaluate
        self._skipped: dict[int, Evaluation] = {}

    def __missing__(self, segment: int) -> Evaluation:
        evaluation = self[segment] = self._evaluate(segment)
        return evaluation

    def at_start(self, segment: int) -> Evaluation:
        """The state before the segment's first instruction."""
        if segment not in self._skipped:
            self._skipped[segment] = Evaluation(self._side, segment, ())
        return self._skipped[segment]

    def as_to(self, segment: int, unit: str) -> Evaluation:
        """Right about this unit only, which spares evaluating a segment that leaves it alone."""
        return self[segment] if self._side.may_change(unit, segment) else self.at_start(segment)

    def final_value(self, segment: int, part: Part) -> Term:
        return self.as_to(segment, part[0]).value(part)


class Pair:
    def __init__(
        self,
        schedule: Schedule,
        segments: Sequence[Segment],
        code: tuple[Code, Code],
        partners: Sequence[Sequence[int]],
        trusts_names: bool,
    ) -> None:
        before, after = code
        cutting = Cutting((schedule.before, schedule.after), [*before, *after])
        old_registers = Registers(schedule.before, segments, before, cutting)
        new_registers = Registers(schedule.after, segments, after, cutting)
        self.shared = likely_equal(old_registers, new_registers) if trusts_names else frozenset()
        """Units in which the output is assumed to have the input's values on entry to a segment.

        The proof must show that each segment leaves them so.
        """
        self.terms = Terms(cutting.part_bits)
        self.segments = segments
        self.code = before
        # Before GFX8, the offset of a scalar load counts words.
        offset_bytes = 4 if schedule.cpu and "gfx8-insts" not in schedule.cpu.features else 1
        old = Side(old_registers, True, self.shared, self.terms, offset_bytes)
        new = Side(new_registers, False, self.shared, self.terms, offset_bytes)
        inputs = Evaluations(old, lambda at: Evaluation(old, at, before[at]))
        outputs = Evaluations(
            new, lambda at: Evaluation(new, at, after[at], (inputs[at], partners[at]))
        )
        self.sides = {True: inputs, False: outputs}
        """The input's evaluations under True, and the output's under False."""
