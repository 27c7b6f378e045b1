"""Progress on standard error: a line that updates on a terminal, and one now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...printable import printable

_SECONDS_BETWEEN_LOG_LINES = 10


class StatusLine:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        # Refreshed by hand: no thread may exist when a campaign forks its workers.
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._live.stop()

    def announce(self, line: str, style: str = "") -> None:
        self._console.print(printable(line), soft_wrap=True, style=style)

    def update(self, line: str) -> None:
        if self._console.is_terminal:
            self._live.update(Text(line), refresh=True)
        elif time.monotonic() - self._logged >= _SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            self.announce(line)
