"""Both functions, evaluated segment by segment into one table of terms."""

from collections.abc import Sequence

from ..effects import Effects
from ..schedule import Schedule
from .evaluation import Evaluation, Side
from .segments import Segment
from .terms import Terms

Code = Sequence[Sequence[Effects]]
"""The instructions of each segment."""


class Pair:
    def __init__(
        self,
        schedule: Schedule,
        segments: Sequence[Segment],
        before: Code,
        after: Code,
        partners: Sequence[Sequence[int]],
    ) -> None:
        uses_halves = any(
            (lanes ^ lanes >> 1) & _LOW_HALVES
            for code in (*before, *after)
            for effects in code
            for operand in effects.operands
            if (lanes := operand.lanes) > 0
        ) or any(
            found.bits == 16
            for function in (schedule.before, schedule.after)
            for found in function.classes.values()
        )
        self.terms = Terms(16 if uses_halves else 32)
        self.segments = segments
        # Before GFX8, the offset of a scalar load counts words.
        offset_bytes = 4 if schedule.cpu and "gfx8-insts" not in schedule.cpu.features else 1
        old = Side(schedule.before, True, self.terms, offset_bytes)
        new = Side(schedule.after, False, self.terms, offset_bytes)
        inputs = [Evaluation(old, index, code) for index, code in enumerate(before)]
        outputs = [
            Evaluation(new, index, code, (inputs[index], partners[index]))
            for index, code in enumerate(after)
        ]
        self.sides = {True: inputs, False: outputs}
        """The input's evaluations under True, and the output's under False."""


_LOW_HALVES = (1 << 4096) // 3
