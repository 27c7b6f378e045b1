"""Asks the oracle, once for each text, and applies a pass by delta debugging."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, TypeVar

from .syntax import instruction_count, swept

_Edited = TypeVar("_Edited")
Edits = tuple[Sequence[Any], Callable[[Sequence[Any]], _Edited | None]]
"""What could go, and what is left if some of it does."""


class BudgetSpentError(Exception):
    pass


class Search:
    def __init__(
        self, ir: str, is_interesting: Callable[[str], bool], on_progress: Callable[[str], None],
        most_tests: int | None,
    ) -> None:  # fmt: skip
        self.best = ir
        self.current = ir
        """What edits start from. It may be longer than the best, if it was printed anew."""
        self._is_interesting = is_interesting
        self._on_progress = on_progress
        self._most_tests = most_tests
        self._verdicts = {_key(ir): True}

    def moves_to(self, candidate: str) -> bool:
        if (key := _key(candidate)) not in self._verdicts:
            if self._most_tests is not None and len(self._verdicts) > self._most_tests:
                raise BudgetSpentError
            self._verdicts[key] = self._is_interesting(candidate)
        if self._verdicts[key]:
            self.current = candidate
            if size(candidate) < size(self.best):
                self.best = candidate
                self._on_progress(candidate)
        return self._verdicts[key]

    def apply(self, shrink: Callable[[str], Edits[str]]) -> None:
        """Runs of items go last to first, so that users go before what they use."""
        items, edit = shrink(self.current)
        length = len(items)
        while length:
            stop = len(items)
            while stop > 0:
                start = max(stop - length, 0)
                candidate = edit(items[start:stop])
                if candidate and self.moves_to(swept(candidate)):
                    later = len(items) - stop
                    items, edit = shrink(self.current)
                    start = min(start, len(items) - later)  # Earlier items may have gone too.
                stop = start
            length = 0 if length == 1 else (min(length, len(items)) + 1) // 2


def size(ir: str) -> tuple[int, int]:
    return instruction_count(ir), len(ir)


def _key(ir: str) -> bytes:
    return sha256(ir.encode(errors="surrogatepass")).digest()
