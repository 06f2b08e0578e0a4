"""A hub as tools for an agent, over the Model Context Protocol.

Every tool acts as the hub's principal, and none takes a tenant. None completes a task either: a
task is a question to a person.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field, SkipValidation, WithJsonSchema

from casehub import Case, CaseFilter, CasehubError, Hub, Status
from casehub.identity import OPERATOR
from casehub.memory import MemoryInput, MemoryQuery
from casehub.server.catalog import offerings
from casehub.server.page_size import fitting
from casehub.values import decode, encode, storable

_INSTRUCTIONS = """\
casehub runs cases: long-lived work whose next step depends on what is known so far.
Start one of list_definitions with start_case. If it is left WAITING, explain_case says what for.
Give it news with signal_case. Tasks are for people to complete."""

Limit = Annotated[int, Field(ge=1, le=200)]
Wait = Annotated[
    float, Field(ge=0, le=60, description="Seconds to give the work that is running to finish.")
]
Key = Annotated[str | None, Field(description="A repeat with the same key changes nothing.")]
# Under any other annotation, the SDK turns text such as "null" or "[1]" into what it spells.
AnyValue = Annotated[str, SkipValidation, WithJsonSchema({"description": "Any JSON value."})]
Search = Annotated[
    str, Field(description="Words of a case's label or fields; or its id, key or subject.")
]
TaskSearch = Annotated[str, Field(description="Words of its title, or what finds its case.")]


def create_mcp(hub: Hub) -> MCPServer:
    """An MCP server whose tools act as `hub.principal`."""
    server = MCPServer(
        "casehub", instructions=_INSTRUCTIONS, version=version("casehub"), log_level="WARNING"
    )
    tools = _Tools(hub)
    looking = (
        tools.list_definitions,
        tools.list_cases,
        tools.get_case,
        tools.explain_case,
        tools.list_events,
        tools.list_tasks,
        tools.list_comments,
        tools.search_memory,
    )
    acting = (
        tools.start_case,
        tools.signal_case,
        tools.send_message,
        tools.add_comment,
        tools.store_memory,
    )
    for tool in (*looking, *acting):
        hints = ToolAnnotations(read_only_hint=tool in looking)
        server.add_tool(_answering(tool), annotations=hints, structured_output=False)
    return server


class _Tools:
    """The docstrings here are what the agent reads."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._tenant = hub.principal.tenant

    async def list_definitions(self) -> object:
        """The kinds of case that can be started."""
        return {"items": offerings(self._hub.definitions)}

    async def start_case(
        self, definition: str, input: dict[str, Any], key: Key = None, wait: Wait = 10
    ) -> object:
        """Start a case of the named definition, and return it."""
        return await _settled(await self._hub.start(definition, input, key=key), wait)

    async def list_cases(
        self,
        status: Status | None = None,
        definition: str | None = None,
        search: Search = "",
        where: Annotated[
            dict[str, Any] | None,
            Field(description='By field: {"customer": "c26", "amount": {">": 100}}. Also "in".'),
        ] = None,
        attention: Annotated[
            bool | None, Field(description="Faulted, stalled or stuck, and their ancestors.")
        ] = None,
        fault: Annotated[str, Field(description="Text that the fault contains.")] = "",
        parent: Annotated[str, Field(description="The id of their parent.")] = "",
        since: Annotated[str, Field(description="Started at this ISO time or later.")] = "",
        until: Annotated[str, Field(description="Started before this ISO time.")] = "",
        limit: Limit = 20,
        after: str | None = None,
    ) -> object:
        """Find cases, newest first, without their data. `after` is the last id of a page."""
        texts = {"search": search, "fault": fault, "parent": parent, "since": since, "until": until}
        wanted = replace(
            CaseFilter.from_query((name, text) for name, text in texts.items() if text),
            status=status,
            definition=definition,
            where=where,
            attention=attention,
        )
        return {"items": await self._hub.summaries(wanted, limit=limit, after=after)}

    async def get_case(self, case_id: str, wait: Wait = 0) -> object:
        """A case's status and data."""
        return await _settled(self._hub.case(case_id), wait)

    async def explain_case(self, case_id: str) -> object:
        """Why a case is where it is: what it waits for, and which conditions do not hold."""
        return await self._hub.case(case_id).explain()

    async def list_events(self, case_id: str, limit: Limit = 50, after: int = 0) -> object:
        """What has happened to a case, oldest first. `after` is an event's `seq`."""
        found = await self._hub.case(case_id).events(limit=limit, after=after)
        return {"items": fitting(found, limit)}

    async def signal_case(
        self,
        case_id: str,
        path: str,
        value: AnyValue,
        key: Key = None,
        wait: Wait = 10,
    ) -> object:
        """Write a value into a case at a dotted path such as `payment.amount`. Returns the case."""
        case = self._hub.case(case_id)
        await case.signal(path, value, key=key)
        return await _settled(case, wait)

    async def send_message(self, reference: str, value: AnyValue, key: Key = None) -> object:
        """Send a value to the worker that waits, or soon will, for a message at this reference."""
        await self._hub.send(reference, value, key=key)
        return {"sent": True}

    async def list_tasks(
        self,
        case_id: str | None = None,
        search: TaskSearch = "",
        assignee: Annotated[str | None, Field(description="Instead, this person's.")] = None,
        order: Literal["oldest", "urgency"] = "oldest",
        limit: Limit = 20,
        after: str | None = None,
    ) -> object:
        """The open tasks of the person you act for. Urgency is overdue first, then priority."""
        found = await self._hub.tasks(
            case_id=case_id,
            search=search or None,
            assignee=assignee,
            order=order,
            limit=limit,
            after=after,
        )
        return {"items": found}

    async def list_comments(self, case_id: str, limit: Limit = 50, after: int = 0) -> object:
        """What people have said about a case, oldest first. `after` is a comment's `seq`."""
        return {"items": await self._hub.case(case_id).comments(limit=limit, after=after)}

    async def add_comment(self, case_id: str, text: str, key: Key = None) -> object:
        """Leave a note for the people on a case. It changes none of the case's data."""
        case = self._hub.case(case_id)
        await case.comment(text, key=key)
        return {"case_id": case.id}

    async def store_memory(
        self,
        entity_id: str,
        domain: str,
        text: str,
        attributes: dict[str, str] | None = None,
        key: Annotated[str | None, Field(description="Replaces the memory with this key.")] = None,
    ) -> object:
        """Keep a fact about an entity, such as `customer:7`, in a domain, such as `payments`."""
        self._hub.principal.require_role(OPERATOR, "write memory")
        fact = MemoryInput(
            entity_id=entity_id,
            domain=domain,
            tenant_id=self._tenant,
            text=text,
            attributes=attributes or {},
            key=key,
        )
        return {"id": await self._hub.memory.store(fact)}

    async def search_memory(
        self, entity_ids: list[str], domain: str, question: str | None = None, limit: Limit = 10
    ) -> object:
        """Facts about the entities: newest first, or by relevance to a question."""
        query = MemoryQuery(
            entity_ids=entity_ids,
            domain=domain,
            tenant_id=self._tenant,
            question=question,
            limit=limit,
        )
        return {"items": await self._hub.memory.query(query)}


async def _settled(case: Case, wait: float) -> object:
    if wait:
        with suppress(TimeoutError):
            return await case.settle(timeout=wait)
    return await case.view()


def _answering(tool: Callable[..., Awaitable[object]]) -> Callable[..., Awaitable[CallToolResult]]:
    """A refusal is an answer that the agent can read and act on."""

    @wraps(tool)
    async def answer(**arguments: Any) -> CallToolResult:
        try:
            data = encode(await tool(**arguments))
        except CasehubError as error:
            return CallToolResult(content=[TextContent(text=storable(str(error)))], is_error=True)
        text = TextContent(text=data.decode())
        return CallToolResult(content=[text], structured_content=decode(data))

    return answer
