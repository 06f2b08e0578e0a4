"""Puts the parts of one hub together, starts them and stops them.

Each part is given what it uses, and none of them knows the engine.
"""

from collections.abc import Collection
from contextlib import AsyncExitStack
from functools import partial

from casehub.bridge import HomeLoop
from casehub.case.model.jobs import ENGINE, MEMORY, Job, Kind
from casehub.commit import telemetry
from casehub.commit.cache import Cache
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.memory import HubMemory
from casehub.commit.recall import Recaller
from casehub.commit.roster import Roster
from casehub.commit.starter import Starter
from casehub.hub.catalog import Catalog
from casehub.hub.chores import Chores
from casehub.hub.clock import Clock, SteppedClock, reading_of
from casehub.hub.clock_follower import ClockFollower
from casehub.hub.hub import Hub
from casehub.hub.services import Services
from casehub.hub.staff import Staff
from casehub.hub.work_context import WorkContext
from casehub.identity import LOCAL, OPERATOR, Principal
from casehub.jobs import observer_runner
from casehub.jobs.adoption import Adoption
from casehub.jobs.clock_recovery import ClockRecovery
from casehub.jobs.dispatcher import Dispatcher, Handler
from casehub.jobs.eraser import Eraser
from casehub.jobs.memory_writer import MemoryWriter
from casehub.jobs.messages import hand_over
from casehub.jobs.observer_runner import ObserverRunner
from casehub.jobs.subcases import SubCaseRunner
from casehub.jobs.work.calls import WorkCall
from casehub.jobs.work.pacer import Pacer, dissolve_lines
from casehub.jobs.work.worker_runner import WorkerRunner
from casehub.learning.library import Library, check_installed
from casehub.learning.track_record import TrackRecord
from casehub.limits import Limits
from casehub.memory.operations import Outbox
from casehub.queries.cases import CaseQueries
from casehub.queries.explainer import Explainer
from casehub.queries.history import History
from casehub.queries.lists import CaseLists
from casehub.queries.stats.statistics import Statistics
from casehub.queries.subscriptions import Subscriptions
from casehub.queries.tasks import TaskQueries
from casehub.queries.waiter import Waiter
from casehub.storage.storage import Storage
from casehub.wakeup import Wakeup

_ENGINE_CONCURRENCY = 200
_MEMORY_CONCURRENCY = 32
_SHORTEST_CLEANUP = 1.0
_CHORE_SECONDS = 1.0
_EXPIRY_SECONDS = 60.0
_WORKER_KINDS = "worker", "reviewer"
"""`erase_subject` promises that these prefixes of an entity name a worker."""


class Engine:
    def __init__(
        self,
        storage: Storage,
        catalog: Catalog,
        staff: Staff,
        memory: HubMemory,
        clock: Clock | None,
        limits: Limits,
        *,
        id_prefixes: bool,
    ) -> None:
        now, definitions = reading_of(clock), storage.definitions
        self._staff, self._clock = staff, clock
        self._cache = cache = Cache()
        self._committed = committed = Wakeup()
        self._pacers = {
            address: Pacer(address, worker._rate, storage.turns, now)
            for address, worker in staff.workers.items()
            if worker._rate
        }
        self._library = library = Library(storage.precedents)
        roster = Roster(storage.members, storage.queue, staff.members)
        loader = Loader(cache, storage.log)
        history = History(loader, storage.log, definitions)
        committer = Committer(storage, cache, roster, committed, now, limits)
        self._adoption = adoption = Adoption(committer, roster, storage.backlog, storage.queue)
        self._memory_writer = MemoryWriter(storage, loader, committer, library, memory)
        cases = CaseQueries(loader, definitions, storage.directory, id_prefixes=id_prefixes)
        fields = {name for each in catalog.definitions for name in each.fields}
        lists = CaseLists(storage.finder, storage.directory, cases, fields, id_prefixes=id_prefixes)
        track_record = TrackRecord(storage.precedents)
        self._services = Services(
            home=HomeLoop(),
            now=now,
            limits=limits,
            catalog=catalog,
            storage=storage,
            memory=memory,
            roster=roster,
            starter=Starter(
                committer,
                storage.directory,
                Recaller(library, storage.precedents, memory, roster, now),
                roster,
            ),
            committer=committer,
            eraser=Eraser(
                storage,
                loader,
                committer,
                roster,
                memory,
                worker_kinds=_WORKER_KINDS,
                drop_caches=self._drop_caches,
            ),
            loader=loader,
            cases=cases,
            lists=lists,
            tasks=TaskQueries(
                loader,
                definitions,
                storage.inbox,
                lists,
                track_record,
                id_prefixes=id_prefixes,
            ),
            history=history,
            explainer=Explainer(storage, loader, roster, now),
            statistics=Statistics(storage, lists, track_record, now),
            subscriptions=Subscriptions(storage.feed, history, committed),
            waiter=Waiter(
                storage,
                cache,
                loader,
                adoption.offer,
                now,
                clock_runs=not isinstance(clock, SteppedClock),
            ),
            work_context=partial(WorkContext, limits=limits),
        )
        self.hub = Hub(self._services, LOCAL)
        self._closing = AsyncExitStack()
        """What `close` does, last first."""
        self._closing.callback(self._others_committed, None)  # Waiters find the hub closed.
        self._closing.push_async_callback(storage.close)
        self._closing.push_async_callback(memory.close)
        self._closing.push_async_callback(library.close)
        self._closing.push_async_callback(committer.drain)
        storage.feed.watch(self._others_committed)
        memory.stay_on(self._services.home)
        if storage.shared_writer:
            memory.write_through(storage.shared_writer)

    async def serve(self, drain: float) -> None:
        """Join the roster, and begin to run jobs, those left by an earlier process included.

        Closing then gives the jobs that are running `drain` seconds. A worker that is cancelled,
        then or at any other time, gets as long again to clean up.
        """
        services, storage = self._services, self._services.storage
        telemetry.look_for_sdk()
        for definition in services.catalog.definitions:
            check_installed(definition.cbr)
        await storage.definitions.pin(services.catalog.definitions)
        await storage.members.enrol([*self._staff.members, *services.memory.members])
        await services.roster.refresh()

        cleanup = max(drain, _SHORTEST_CLEANUP)
        addresses, workers = self._addresses(), self._worker_runner(cleanup)
        dispatcher = self._dispatcher(workers, cleanup)
        # Other processes get the jobs only when their workers here have cleaned up.
        self._closing.push_async_callback(storage.queue.stop, 0)
        self._closing.push_async_callback(workers.stop)
        self._closing.push_async_callback(storage.queue.drain, drain)
        self._closing.callback(dispatcher.close)
        await storage.queue.serve(addresses, dispatcher.run, services.now)
        await self._begin_chores()
        if isinstance(self._clock, SteppedClock):
            pacers = self._pacers.values()
            follower = ClockFollower(storage, [*addresses], pacers, self._committed, services.now)
            self._clock.attach(follower)
            self._closing.callback(self._clock.detach, follower)

    async def close(self) -> None:
        """In a fork it does nothing, since the connections and locks are still the parent's."""
        if not self._services.home.is_inherited:
            await self._services.home.run(self._closing.aclose())

    def _addresses(self) -> dict[str, int]:
        """Those that this process serves, each with how many of its jobs may run at once."""
        services, staff = self._services, self._staff
        addresses = {
            ENGINE: _ENGINE_CONCURRENCY,
            **{address: worker.concurrency for address, worker in staff.workers.items()},
            **dict.fromkeys(staff.observers, observer_runner.CONCURRENCY),
        }
        if services.memory.is_primary(services.roster.members):
            addresses[MEMORY] = _MEMORY_CONCURRENCY
        return addresses

    def _worker_runner(self, cleanup: float) -> WorkerRunner:
        services = self._services
        return WorkerRunner(
            self._staff.workers,
            self._pacers,
            self._cache,
            services.loader,
            services.committer,
            services.storage,
            lambda call, run: WorkContext(call, run, self._workers_hub, services.limits),
            services.limits,
            cleanup,
        )

    def _dispatcher(self, workers: WorkerRunner, cleanup: float) -> Dispatcher:
        services, observers = self._services, self._staff.observers
        storage, loader, committer = services.storage, services.loader, services.committer
        sub_cases = SubCaseRunner(storage, loader, committer, services.starter)
        observing = ObserverRunner(
            observers, loader, services.history, self._observers_hub, cleanup
        )
        deliveries: dict[Kind, Handler] = {
            Kind.START_CHILD: sub_cases.start_child,
            Kind.CANCEL_CHILD: sub_cases.start_child,
            Kind.REPORT: sub_cases.report,
            Kind.OBSERVE: observing.run,
            Kind.RECEIVE: partial(hand_over, storage.messages, committer),
            Kind.REMEMBER: self._memory_writer.remember,
            Kind.RETAIN: self._memory_writer.retain,
        }
        return Dispatcher(
            workers.run,
            deliveries,
            observers,
            committer,
            storage.backlog,
            services.now,
            lambda: workers.is_busy or bool(observing.calls),
        )

    async def _begin_chores(self) -> None:
        services = self._services
        chores, eraser = Chores(), services.eraser
        self._closing.push_async_callback(chores.stop)
        if capabilities := {worker.capability for worker in self._staff.workers.values()}:
            chores.repeat(lambda: self._adoption.sweep(capabilities), _CHORE_SECONDS)
        recovery = ClockRecovery(services.committer, services.storage.backlog, services.now)
        chores.repeat(recovery.sweep, _CHORE_SECONDS)
        messages, now = self._services.storage.messages, self._services.now
        chores.repeat(lambda: messages.drop_expired(now()), _EXPIRY_SECONDS)
        for pacer in self._pacers.values():
            chores.repeat(pacer.keep_line_moving, 0)
        if unpaced := self._staff.workers.keys() - self._pacers.keys():
            chores.repeat(lambda: dissolve_lines(services.storage.turns, unpaced), _EXPIRY_SECONDS)
        # An erasure that a crash cut short is finished before anything can be read.
        await eraser.resume()
        chores.repeat(eraser.resume, _CHORE_SECONDS, at_once=False)

    def _workers_hub(self, call: WorkCall) -> Hub:
        outbox = self._memory_writer.unless_erased(call.tenant, call.case_id)
        return self._operators_hub(call.worker.name, call.tenant, outbox)

    def _observers_hub(self, job: Job) -> Hub:
        return self._operators_hub(job.detail, job.tenant, self._memory_writer.outbox(job))

    def _operators_hub(self, name: str, tenant: str, outbox: Outbox) -> Hub:
        home, operator = self._services.home, Principal(name, tenant=tenant, roles={OPERATOR})
        return Hub(self._services, operator, lambda memories: home.run(outbox(memories)))

    def _others_committed(self, case_ids: Collection[str] | None) -> None:
        self._cache.invalidate(case_ids)
        self._committed.set_off()

    def _drop_caches(self) -> None:
        self._cache.forget_idle()
        self._library.forget()
