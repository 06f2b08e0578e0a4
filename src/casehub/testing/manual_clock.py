"""A clock that a test moves, so that a case of days takes milliseconds."""

from datetime import UTC, datetime, timedelta

from casehub import InvalidInput
from casehub.case.model.instants import instant, later, moment
from casehub.hub.clock import Follower


class ManualClock:
    """Pass it to `open_hub(clock=…)`. Several hubs may share one, at once or in turn.

    It governs deadlines, schedules and backoff. A worker's time-out stays in real seconds.
    """

    def __init__(self, start: datetime = datetime(2026, 1, 1, tzinfo=UTC)) -> None:
        if not isinstance(start, datetime) or start.utcoffset() is None:
            raise InvalidInput(f"A clock starts at a datetime with a time zone, not {start!r:.80}.")
        self._now = instant(start)
        self._followers: list[Follower] = []

    def now(self) -> datetime:
        return moment(self._now)

    async def advance(self, by: timedelta) -> None:
        """Move on, stopping at each due time to run what falls due there and all that follows."""
        if not isinstance(by, timedelta) or by < timedelta(0):
            raise InvalidInput(f"A clock moves forwards, by a timedelta, not by {by!r:.80}.")
        target = later(self._now, by)
        while True:
            # One hub's job may cause another's.
            for _ in self._followers:
                for follower in list(self._followers):
                    await follower.run_due()
            if self._now >= target:
                return
            dues = [await follower.next_due() for follower in list(self._followers)]
            self._now = min([target, *(due for due in dues if due is not None)])

    def attach(self, follower: Follower) -> None:
        """`open_hub` calls this."""
        self._followers.append(follower)

    def detach(self, follower: Follower) -> None:
        self._followers.remove(follower)
