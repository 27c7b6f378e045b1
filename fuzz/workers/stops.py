"""Lets a campaign end between two steps when it is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Collects the signals that would raise KeyboardInterrupt, and so break off a save."""
    stops: list[int] = []
    numbers = [
        number
        for number in STOPS
        if signal.getsignal(number) is signal.default_int_handler
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, lambda received, _: stops.append(received))
    try:
        yield stops
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
