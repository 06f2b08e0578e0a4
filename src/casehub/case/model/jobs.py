"""A job is something that must happen after a commit. Its address says who runs it."""

from enum import StrEnum

from msgspec import Struct

from casehub.case.model.instants import Instant

ENGINE = "engine"
MEMORY = "memory"

# Names are printable, so none holds a tab.
_SEPARATOR = "\t"
_BEFORE_ALL_TIME = _AFTER_ALL_TIME = 2**61
_LAST_PLACE = 2**40
"""As a time, it is in January 1970."""


class Kind(StrEnum):
    WORK = "work"
    TICK = "tick"
    START_CHILD = "start-child"
    CANCEL_CHILD = "cancel-child"
    REPORT = "report"
    OBSERVE = "observe"
    REMEMBER = "remember"
    RETAIN = "retain"
    RECEIVE = "receive"
    PARKED_UNDO = "parked-undo"
    """It never runs. It lets whatever looks for parked jobs find an undo that waits for `retry`."""


class Job(Struct, frozen=True, gc=False):
    """Holds ids and no case data. It runs at least once, and is harmless when repeated."""

    tenant: str
    case_id: str
    name: str
    """Unique in its case: the kind, a number, and for some kinds one more detail."""
    address: str
    due: Instant
    """A time by the hub's clock, or what `at_once` or `in_line` gives."""
    failures: int = 0
    deaths: int = 0
    """Of processes, while it may have been running."""
    strikes: int = 0
    """Those of the latest deaths that point to this job."""

    @property
    def since(self) -> Instant:
        """From when it may run."""
        return self.due + _BEFORE_ALL_TIME if self.due < 0 else self.due

    @property
    def is_in_line(self) -> bool:
        return self.due >= _AFTER_ALL_TIME

    @property
    def place(self) -> int | None:
        """Where it stood, if it has been called up from a line."""
        return self.since if self.due < 0 < self.since < _LAST_PLACE else None

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def number(self) -> int:
        """A plan item's id for work, the due time for a tick, and otherwise an event's `seq`."""
        return int(self.name.split("/", 2)[1])

    @property
    def detail(self) -> str:
        """For an observer, its name."""
        return self.name.split("/", 2)[2]

    @property
    def item_and_run(self) -> tuple[int, int]:
        """For work."""
        _, item, run = self.name.split("/")
        return int(item), int(run)


def at_once(now: Instant) -> Instant:
    """A due time that has passed by any clock, yet keeps jobs in the order of their causes."""
    return now - _BEFORE_ALL_TIME


def in_line(place: int) -> Instant:
    """A due time that never comes, for a job that waits for a turn at its worker's rate.

    When the job is called up, it becomes `at_once(place)`.
    """
    return _AFTER_ALL_TIME + place


def worker_address(capability: str, worker: str) -> str:
    return f"worker{_SEPARATOR}{capability}{_SEPARATOR}{worker}"


def is_worker_address(address: str) -> bool:
    return address.startswith(f"worker{_SEPARATOR}")


def observer_address(observer: str) -> str:
    return f"observer{_SEPARATOR}{observer}"
