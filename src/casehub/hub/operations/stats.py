"""Sets statistics up from what a caller gives."""

from collections.abc import Callable
from typing import Any

from casehub.definition import Definition
from casehub.errors import InvalidInput
from casehub.hub.operations.names import definition_named
from casehub.hub.services import Services
from casehub.plans.plan import CasePlan
from casehub.queries.filters import CaseFilter
from casehub.queries.stats.results import Stats
from casehub.values import check_name


async def stats_of(
    services: Services,
    tenant: str,
    given: str | Definition | CasePlan[Any] | None,
    wanted: CaseFilter,
    progress: Callable[[int, int], object] | None,
) -> Stats:
    if (given is None) == (wanted.definition is None):
        raise InvalidInput('Statistics are of one definition. Name it once, as in stats("refund").')
    if not (progress is None or callable(progress)):
        raise InvalidInput(f"progress= takes a function, not {progress!r:.80}.")
    meant = given.definition if isinstance(given, CasePlan) else given or wanted.definition
    if not isinstance(meant, Definition):
        meant = await definition_named(services, tenant, check_name(meant, "a definition's name"))
    if isinstance(meant, str):
        return await services.statistics.of(tenant, meant, None, wanted, progress)
    return await services.statistics.of(tenant, meant.qualified_name, meant, wanted, progress)
