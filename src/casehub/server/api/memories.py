"""Memory, in the caller's tenant. Writing needs `operator`, and erasing `admin`."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Field

from casehub import InvalidInput
from casehub.identity import ADMIN, OPERATOR
from casehub.memory import Memory, MemoryInput, MemoryQuery, StoreAllResult
from casehub.server.access import Caller, TheCaller
from casehub.server.api.wire import Count, Items, Json, JsonRoute, RequestBody
from casehub.server.problems import Problem, problem_of
from casehub.values import encode

router = APIRouter(prefix="/memories", tags=["memories"], route_class=JsonRoute)

_LINES = "application/x-ndjson"


class Fact(RequestBody):
    entity_id: str
    domain: str
    text: str
    case_id: str | None = None
    attributes: dict[str, str] = Field({})
    created_at: AwareDatetime | None = None
    key: str | None = None
    tenant_id: str | None = Field(None, description="If given, it must be the caller's.")

    def input(self, caller: Caller) -> MemoryInput:
        fields = {name: getattr(self, name) for name in Fact.model_fields}
        return MemoryInput(**{**fields, "tenant_id": self.tenant_id or caller.tenant})


class Batch(RequestBody):
    items: list[Fact]


class Exported(Fact):
    id: str | None = None
    score: float | None = None


class Backup(RequestBody):
    items: list[Exported]


class Search(RequestBody):
    entity_id: list[str]
    domain: str
    question: str | None = None
    case_id: str | None = None
    attribute: list[Annotated[str, Field(pattern="=")]] = Field([], description="`name=value`")
    since: AwareDatetime | None = None
    limit: int = Field(20, ge=1, le=500)


class Selection(RequestBody):
    entity_id: str | None = None
    domain: str | None = None
    case_id: str | None = None
    key: str | None = None


class AcrossTenants(RequestBody):
    entity_id: str
    tenant_ids: list[str]


@dataclass(frozen=True)
class Stored:
    id: str


@dataclass(frozen=True)
class Failure:
    input_index: int
    error: Problem


@dataclass(frozen=True)
class StoredAll:
    stored: list[str]
    failures: list[Failure]


@router.post("", status_code=201, response_model=Stored)
async def store_memory(
    caller: TheCaller,
    body: Fact,
    idempotency_key: Annotated[str | None, Header(description="Stands in for `key`.")] = None,
) -> Json:
    """A later one with the same entity, domain and key replaces it."""
    caller.principal.require_role(OPERATOR, "write memory")
    if body.key is None:
        body.key = idempotency_key
    return Json(Stored(await caller.hub.memory.store(body.input(caller))), 201)


@router.post("/batch", response_model=StoredAll)
async def store_memories(caller: TheCaller, body: Batch) -> Json:
    """If any is invalid, none is stored."""
    caller.principal.require_role(OPERATOR, "write memory")
    return _stored(await caller.hub.memory.store_all(each.input(caller) for each in body.items))


@router.post("/restore", response_model=StoredAll)
async def restore_memories(caller: TheCaller, body: Backup) -> Json:
    """Store what an export holds, leaving out what is here already."""
    caller.principal.require_role(OPERATOR, "write memory")
    return _stored(await caller.hub.memory.restore(each.input(caller) for each in body.items))


@router.get("", response_model=Items[Memory])
async def search_memories(caller: TheCaller, search: Annotated[Search, Query()]) -> Json:
    """Newest first, or by relevance to a question."""
    query = MemoryQuery(
        entity_ids=search.entity_id,
        domain=search.domain,
        tenant_id=caller.tenant,
        case_id=search.case_id,
        question=search.question,
        attributes=dict(each.split("=", 1) for each in search.attribute),
        since=search.since,
        limit=search.limit,
    )
    return Json(Items(await caller.hub.memory.query(query)))


@router.get("/count", response_model=Count)
async def count_memories(caller: TheCaller, entity_id: str) -> Json:
    """How many there are about an entity, in all domains."""
    return Json(Count(await caller.hub.memory.count(entity_id, tenant_id=caller.tenant)))


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {_LINES: {}}}})
async def export_memories(caller: TheCaller) -> StreamingResponse:
    """All of the tenant's, as JSON Lines. Needs `admin`."""
    caller.principal.require_role(ADMIN, "export memory")
    memories = caller.hub.memory.export(tenant_id=caller.tenant)
    # A backend that is down says so here, while the answer can still have a status.
    first = await anext(memories, None)

    async def lines() -> AsyncIterator[bytes]:
        async with aclosing(memories):
            memory = first
            while memory:
                await caller.require_standing()
                yield encode(memory) + b"\n"
                memory = await anext(memories, None)

    return StreamingResponse(lines(), media_type=_LINES)


@router.delete("", response_model=Count)
async def erase_memories(caller: TheCaller, which: Annotated[Selection, Query()]) -> Json:
    """An entity's, narrowed by `domain` and then by `case_id` or `key`; or a case's in a domain."""
    caller.principal.require_role(ADMIN, "erase memory")
    memory, tenant = caller.hub.memory, caller.tenant
    match which.entity_id, which.domain, which.case_id, which.key:
        case str(entity), None, None, None:
            erased = await memory.erase_entity(entity, tenant_id=tenant)
        case str(entity), str(domain), case_id, None:
            erased = await memory.erase(entity, domain=domain, case_id=case_id, tenant_id=tenant)
        case str(entity), str(domain), None, str(key):
            erased = await memory.erase_by_key(
                key, entity_id=entity, domain=domain, tenant_id=tenant
            )
        case None, str(domain), str(case_id), None:
            erased = await memory.erase_by_case(case_id, domain=domain, tenant_id=tenant)
        case _:
            raise InvalidInput(
                "Give entity_id; or entity_id and domain, with case_id, key or neither; "
                "or case_id and domain."
            )
    return Json(Count(erased))


@router.delete("/{id}", response_model=Count)
async def erase_memory(caller: TheCaller, id: str) -> Json:
    """An unknown id erases nothing."""
    caller.principal.require_role(ADMIN, "erase memory")
    return Json(Count(await caller.hub.memory.erase_by_id(id, tenant_id=caller.tenant)))


@router.post("/erase-across-tenants", response_model=Count)
async def erase_memories_across_tenants(caller: TheCaller, body: AcrossTenants) -> Json:
    """Needs `admin` in the tenant that runs the server."""
    caller.require_host(ADMIN, "erase across tenants")
    erase = caller.hub.memory.erase_entity_across_tenants
    return Json(Count(await erase(body.entity_id, tenant_ids=body.tenant_ids)))


def _stored(result: StoreAllResult) -> Json:
    failures = [Failure(each.input_index, problem_of(each.error)) for each in result.failures]
    return Json(StoredAll(result.stored, failures))
