"""What `shrink` shows while it works, and when it is done."""

from pathlib import Path

from ....model import plural
from ...store.results import Results
from .status_line import StatusLine


class ShrinkProgress(StatusLine):
    def __init__(self, output: Path) -> None:
        super().__init__()
        self._output = output
        self._sizes: list[int] = []

    def __exit__(self, kind: object, *_: object) -> None:
        super().__exit__(kind)
        if kind is KeyboardInterrupt and self._sizes:
            self.announce(
                f"Interrupted. The best so far, {self._sizes_text()}, is in {self._output}."
            )

    def show(self, size: int) -> None:
        self._sizes.append(size)
        self.update(f"Shrinking: {self._sizes_text()}")

    def summary(self, results: Results) -> str:
        lines = [*results.notices, *(f"{f.kind}: {f.message}" for f in results.findings)]
        return "\n".join([*lines, f"Wrote {self._output}: {self._sizes_text()}."])

    def _sizes_text(self) -> str:
        return f"{plural(self._sizes[-1], 'instruction')} of {self._sizes[0]:,}"
