"""Exit statuses, and stopping cleanly on Ctrl-C and SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

_SIGNALLED = 128


class Exit(IntEnum):
    FINE = 0
    FAILED = 1
    BAD_INPUT = 2
    WAITING = 3
    PIPE_CLOSED = 141


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM."""

    def __init__(self, number: int) -> None:
        self.status = _SIGNALLED + number


def exit_for(statuses: Iterable[str]) -> Exit:
    """For cases in these statuses. One that went wrong outweighs one that waits."""
    seen = set(statuses)
    if seen & {"FAILED", "FAULTED", "CANCELLED"}:
        return Exit.FAILED
    return Exit.WAITING if seen - {"COMPLETED"} else Exit.FINE


@contextmanager
def stop_at_once() -> Iterator[None]:
    """Raise `Stopped` wherever the program is, even in a read that blocks."""

    def stop(number: int) -> None:
        raise Stopped(number)

    with on_stop_signal(stop):
        yield


@contextmanager
def on_stop_signal(stop: Callable[[int], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, _: stop(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if in_main_thread
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
