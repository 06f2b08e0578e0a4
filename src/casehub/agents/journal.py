"""The steps of an agent inside a worker, for whichever library makes its requests."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from casehub import WorkContext
from casehub.jobs.work.steps import Misuse, current_step
from casehub.values import Json, digest, storable

_LONGEST_PLAIN_NAME = 150

_current: ContextVar["Journal | None"] = ContextVar("journal", default=None)


class Journal:
    """One run of a worker has one. Steps under another `prefix` are other steps."""

    def __init__(self, work: WorkContext, prefix: str = "") -> None:
        self.work = work
        self.ends_on_a_record = False
        """The last step gave a result, so another run would come to the same point."""
        self._prefix = prefix
        self._runs: defaultdict[str, dict[str | None, int]] = defaultdict(dict)

    @staticmethod
    def current() -> "Journal | None":
        """None inside a step too, since that step stands for all that it does."""
        return None if current_step.get() else _current.get()

    @contextmanager
    def recording(self) -> Iterator[None]:
        outer = _current.set(self)
        try:
            yield
        finally:
            _current.reset(outer)

    def new_run_id(self, agent: str) -> str:
        """The same each time that the worker runs."""
        run_id = f"{self.work.idempotency_key}-{self._prefix}{agent}-{len(self._runs[agent]) + 1}"
        self.run_label(agent, run_id)
        return run_id

    def run_label(self, agent: str, run_id: str | None) -> str:
        """Tells apart the runs of one agent, by the order in which they began."""
        runs = self._runs[agent]
        number = runs.setdefault(run_id, len(runs) + 1)
        return agent if number == 1 else f"{agent} (run {number})"

    def has(self, name: str) -> bool:
        """Whether an earlier run of the worker has recorded this step."""
        return self.work._run.has_step(self._full(name))

    async def step(self, name: str, function: Callable[[], Awaitable[Json]]) -> Json:
        """As `work.step`, but a call that raises leaves its place to the next of its name.

        Else a request that succeeds at the second try is recorded as the second, and every later
        run of the worker makes the first again.
        """
        name = self._full(name)
        key = self.work._run.next_step(name)

        async def call() -> Json:
            try:
                return await function()
            except Exception:
                self.work._run.give_back(key)
                raise

        self.ends_on_a_record = False
        result = await self.work.step(name, call)
        self.ends_on_a_record = True
        return result

    def _full(self, name: str) -> str:
        """Part of a name is the model's choice, and may be any text."""
        name = self._prefix + name
        if name.isprintable() and len(name) <= _LONGEST_PLAIN_NAME:
            return name
        start = "".join(filter(str.isprintable, name))[:_LONGEST_PLAIN_NAME]
        return f"{start} {digest(storable(name))[:16]}"


class OptionalJournal(Journal):
    """For work that may safely be done again. Where the log has no room, it goes on unrecorded."""

    _is_full = False

    async def step(self, name: str, function: Callable[[], Awaitable[Json]]) -> Json:
        results: list[Json] = []

        async def call() -> Json:
            results.append(await function())
            return results[0]

        # Nothing is recorded after a gap, since another run may fill it with something else.
        if self._is_full:
            self.ends_on_a_record = False
            return await function()
        try:
            return await super().step(name, call)
        except Misuse:
            if not results:
                raise
            self._is_full = True
            return results[0]
