"""Sets a replay up from what a caller gives."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from casehub.case.rules.routing import Candidate
from casehub.hub.arguments import check_limit, listed
from casehub.hub.catalog import DefinitionSource, family_of
from casehub.hub.services import Services
from casehub.hub.staff import Staff
from casehub.identity import OPERATOR, Principal
from casehub.jobs.worker import Worker
from casehub.plans.plan import CasePlan, with_sub_plans, workers_of
from casehub.queries.filters import CaseFilter
from casehub.replay.live_workers import LiveWorkers
from casehub.replay.results import Replay

if TYPE_CHECKING:
    from casehub.replay.replayer import Replayer

WorkerSources: TypeAlias = Iterable[Worker[..., Any] | CasePlan[Any]]


async def replay_all(
    services: Services,
    principal: Principal,
    source: DefinitionSource,
    wanted: CaseFilter,
    workers: WorkerSources,
    progress: Callable[[int, int], object] | None,
) -> Replay:
    lists, tenant = services.lists, principal.tenant
    async with replayer(services, principal, source, workers) as replay:
        wanted = replace(wanted, definition=wanted.definition or replay.definition.qualified_name)
        async with aclosing(lists.ids(tenant, wanted)) as pages:
            if progress is None:
                return await replay.many(pages, None)
            total = await (await lists.select(tenant, wanted)).count(check_limit(None))
            return await replay.many(pages, lambda done: progress(done, max(done, total)))


@asynccontextmanager
async def replayer(
    services: Services,
    principal: Principal,
    source: DefinitionSource,
    workers: WorkerSources,
) -> AsyncIterator["Replayer"]:
    """Sub-cases follow a plan's own, or the hub's definitions, or stay as each case had them."""
    # These bring most of the package, which a hub that never replays does without.
    from casehub.replay.past.archive import Archive
    from casehub.replay.replayer import Replayer

    principal.require_role(OPERATOR, "replay cases")
    staff = Staff(list(_workers_among(listed(workers, "workers"))), [])
    definition, *sub_cases = family_of(source, services.limits)
    catalog = services.catalog.with_first(definition, *sub_cases)
    archive = Archive(services.storage, principal.tenant, catalog.definitions)
    roster: dict[str, list[Candidate]] = {}
    for member in [*staff.members, *(await services.storage.members.read())[1]]:
        if member.kind == "worker":
            roster.setdefault(member.offers, []).append(Candidate(member.name))
    with closing(LiveWorkers(staff.workers.values(), services.work_context)) as live:
        pins_for = partial(catalog.pins, definition)
        yield Replayer(archive, definition, pins_for, live, roster, services.limits, services.now())


def _workers_among(sources: WorkerSources) -> Iterator[Worker[..., Any]]:
    for each in sources:
        yield from workers_of(with_sub_plans([each])) if isinstance(each, CasePlan) else [each]
