"""The histogram of memory operations."""

from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

from opentelemetry import metrics

from casehub.errors import InvalidInput, MemoryUnavailable, PermissionDenied

_duration = metrics.get_meter("casehub.memory").create_histogram(
    "casehub.memory.duration",
    unit="s",
    description="How long a memory operation takes.",
    explicit_bucket_boundaries_advisory=[0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
)


@dataclass(slots=True)
class Timing:
    outcome: str = "ok"


@contextmanager
def timed(operation: str, backend: str) -> Iterator[Timing]:
    timing, start = Timing(), perf_counter()
    try:
        yield timing
    except BaseException as error:
        timing.outcome = outcome_of(error)
        raise
    finally:
        labels = {"operation": operation, "backend": backend, "outcome": timing.outcome}
        _duration.record(perf_counter() - start, labels)


def outcome_of(error: BaseException) -> str:
    match error:
        case PermissionDenied():
            return "denied"
        case InvalidInput():
            return "invalid"
        case MemoryUnavailable():
            return "unavailable"
        case CancelledError() | GeneratorExit():
            return "cancelled"
    return "error"
