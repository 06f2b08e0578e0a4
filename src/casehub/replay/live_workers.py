"""The workers that a replay may really call, for an input that the log has no answer to."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable
from typing import Any

from casehub.case.model.commands import Command
from casehub.case.model.state import Item
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.work import time_out_reason
from casehub.case.rules.routing import Candidate
from casehub.errors import CasehubError
from casehub.jobs.work.calls import WorkCall, answer, failure
from casehub.jobs.work.executors import Executors
from casehub.jobs.work.run import Run
from casehub.jobs.worker import Worker
from casehub.threads import Quota

Decide = Callable[[Command], CasehubError | None]
ContextFor = Callable[[WorkCall, Run, Callable[[WorkCall], Any]], object]
"""Makes a worker's second argument. The last parameter is asked for its `hub`."""


class _UsesTheHub(BaseException):
    """`except Exception` in a worker lets it pass."""


class LiveWorkers:
    def __init__(self, workers: Iterable[Worker[..., Any]], context_for: ContextFor) -> None:
        self._context_for = context_for
        self._executors = Executors()
        self._key_prefix = f"replay-{secrets.token_hex(4)}-"
        self._next_turns: dict[Worker[..., Any], float] = {}
        self._offering: dict[str, dict[str, Worker[..., Any]]] = {}
        self._threads: dict[Worker[..., Any], Quota] = {}
        for worker in workers:
            self._offering.setdefault(worker.capability, {})[worker.name] = worker
            self._threads[worker] = Quota(worker.concurrency)
        self.routes = {
            capability: tuple(map(Candidate, names)) for capability, names in self._offering.items()
        }

    def close(self) -> None:
        self._executors.close()

    def can_do(self, item: Item) -> bool:
        """Work that is marked `once`, has an undo or is one, changes the world."""
        acts = item.once or item.undoable or item.undoes
        return not acts and self._worker_for(item) is not None

    async def call(self, draft: Draft, item: Item, decide: Decide) -> Command | None:
        """One run, in no time by the replay's clock. Its steps and waits go to `decide`.

        None if the worker reaches for `work.hub`, through which it could change real cases.
        """
        worker = self._worker_for(item)
        assert worker
        await self._keep_to_rate(worker)
        state, threads = draft.state, self._threads[worker]
        about = state.tenant, state.case_id, item, state.seen[item.id]
        call = WorkCall(worker, *about, threads, self._executors, self._key_prefix)
        outcome: asyncio.Future[Command | None] = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(self._run(call, _Rehearsal(draft, decide), outcome))
        try:
            await asyncio.wait([outcome], timeout=worker.timeout)
        finally:
            call.end()
            task.cancel()
        if outcome.done():
            return outcome.result()
        return failure(worker, item, "expired", time_out_reason(worker.timeout or 0), again=True)

    async def _keep_to_rate(self, worker: Worker[..., Any]) -> None:
        """By itself, since to take turns with other processes would be to write."""
        if rate := worker._rate:
            await asyncio.sleep(self._next_turns.get(worker, 0) - time.monotonic())
            self._next_turns[worker] = time.monotonic() + rate.seconds / rate.calls

    async def _run(
        self, call: WorkCall, rehearsal: "_Rehearsal", outcome: "asyncio.Future[Command | None]"
    ) -> None:
        def settle(command: Command | None) -> None:
            if not outcome.done():
                outcome.set_result(command)

        def no_hub(call: WorkCall) -> None:
            outcome.get_loop().call_soon_threadsafe(settle, None)
            raise _UsesTheHub

        worker, item, draft, context = call.worker, call.item, rehearsal.draft, None
        if worker._takes_work:
            names = call.tenant, call.case_id
            call.run = Run(rehearsal, *names, item, settle, threaded=worker._threaded)
            context = self._context_for(call, call.run, no_hub)
        try:
            given = draft.read.input(draft.binding_of(item), item.key, call.panels)
            settle(await answer(call, given, context, draft.limits))
        except CasehubError as error:
            settle(failure(worker, item, "failed", str(error)))
        except (_UsesTheHub, BaseExceptionGroup):
            settle(None)

    def _worker_for(self, item: Item) -> Worker[..., Any] | None:
        """The one that the item was routed to, or else the first that has not had it."""
        assert item.route
        offering = self._offering.get(item.route.capability, {})
        untried = (worker for name, worker in offering.items() if name not in item.tried)
        return offering.get(item.route.worker) or next(untried, None)


class _Rehearsal:
    """Takes the committer's place for a `Run`."""

    def __init__(self, draft: Draft, decide: Decide) -> None:
        self.draft = draft
        self._decide = decide

    async def submit(self, tenant: str, case_id: str, command: Command) -> Draft:
        if refusal := self._decide(command):
            raise refusal
        return self.draft


NO_WORKERS = LiveWorkers((), lambda *_: None)
