"""What every `Hub` and `Case` of one open hub calls on."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from casehub.bridge import HomeLoop
from casehub.case.model.instants import Instant
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.memory import HubMemory
from casehub.commit.roster import Roster
from casehub.commit.starter import Starter
from casehub.hub.catalog import Catalog
from casehub.jobs.eraser import Eraser
from casehub.limits import Limits
from casehub.queries.cases import CaseQueries
from casehub.queries.explainer import Explainer
from casehub.queries.history import History
from casehub.queries.lists import CaseLists
from casehub.queries.stats.statistics import Statistics
from casehub.queries.subscriptions import Subscriptions
from casehub.queries.tasks import TaskQueries
from casehub.queries.waiter import Waiter
from casehub.replay.live_workers import ContextFor
from casehub.storage.storage import Storage


@dataclass(frozen=True, slots=True, kw_only=True)
class Services:
    """Only this package sees it. None of these checks a role: `Hub` and `Case` do."""

    home: HomeLoop
    now: Callable[[], Instant]
    limits: Limits
    catalog: Catalog
    storage: Storage
    memory: HubMemory
    roster: Roster

    starter: Starter
    committer: Committer
    eraser: Eraser

    loader: Loader
    cases: CaseQueries
    lists: CaseLists
    tasks: TaskQueries
    history: History
    explainer: Explainer
    statistics: Statistics
    subscriptions: Subscriptions
    waiter: Waiter

    work_context: ContextFor
    """For the workers that a replay calls."""


class Served(Protocol):
    _services: Services


P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound=Served)


def on_hub_loop(
    method: Callable[Concatenate[S, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, R]]:
    """Lets another thread, such as a plain worker's, call the method through `asyncio.run`."""

    @wraps(method)
    async def hop(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self._services.home.run(method(self, *args, **kwargs))

    return hop
