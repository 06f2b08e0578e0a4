"""`casehub memory`: add, search, export, import, erase."""

from contextlib import aclosing
from typing import Annotated

from typer import Argument, Option, Typer

from casehub import InvalidInput
from casehub.cli.connections import memory_store, principal_of
from casehub.cli.exits import Exit
from casehub.cli.inputs.memory_file import parse_time, read_memories, record_of
from casehub.cli.options import IDENTITY, MEMORY, QUERY_OPTIONS, SharedOptions, verb
from casehub.cli.output import terminal
from casehub.cli.output.phrases import time_of
from casehub.identity import OPERATOR
from casehub.memory import MemoryInput, MemoryQuery

Entity = Annotated[str, Argument(metavar="ENTITY", help="Whom it is about, as in customer:7.")]
Domain = Annotated[str, Option("--domain", metavar="NAME", help="The kind of fact.")]
Attributes = Annotated[
    list[str] | None, Option("--attribute", metavar="NAME=VALUE", help="Repeatable.")
]
FromCase = Annotated[str | None, Option("--case", metavar="ID", help="The case it came from.")]

group = Typer(no_args_is_help=True)


@group.command("add")
@verb(*QUERY_OPTIONS, *MEMORY)
async def add(
    shared: SharedOptions,
    entity: Entity,
    text: Annotated[str, Argument(metavar="TEXT", help="The fact.")],
    domain: Domain,
    attributes: Attributes = None,
    case: FromCase = None,
    key: Annotated[
        str | None, Option("--key", metavar="KEY", help="A later memory with it replaces this one.")
    ] = None,
) -> None:
    """Store a memory, and print its id."""
    fact = MemoryInput(
        entity_id=entity,
        domain=domain,
        tenant_id=shared.tenant,
        text=text,
        case_id=case,
        attributes=_pairs(attributes),
        key=key,
    )
    async with memory_store(shared, create=True) as memory:
        stored = await memory.store(fact)
    if shared.json:
        terminal.result_json({"id": stored})
    else:
        terminal.result(stored)


@group.command("search")
@verb(*QUERY_OPTIONS, *MEMORY)
async def search(
    shared: SharedOptions,
    entity: Entity,
    domain: Domain,
    question: Annotated[
        str | None, Argument(metavar="[QUESTION]", help="Without one, the newest come first.")
    ] = None,
    more: Annotated[
        list[str] | None, Option("--entity", metavar="ENTITY", help="Another one. Repeatable.")
    ] = None,
    attributes: Attributes = None,
    case: FromCase = None,
    since: Annotated[
        str | None, Option("--since", metavar="TIME", help="As in 2026-01-31T09:00Z, or a date.")
    ] = None,
    limit: Annotated[int, Option("--limit", metavar="N", min=1, help="At most so many.")] = 20,
) -> None:
    """Find an entity's memories."""
    query = MemoryQuery(
        entity_ids=[entity, *(more or ())],
        domain=domain,
        tenant_id=shared.tenant,
        case_id=case,
        question=question,
        attributes=_pairs(attributes),
        since=None if since is None else parse_time(since, "--since"),
        limit=limit,
    )
    async with memory_store(shared) as memory:
        found = await memory.query(query)
    terminal.listing(
        found,
        ("ID", "STORED (UTC)", "ENTITY", "TEXT"),
        lambda each: (each.id, time_of(each.created_at), each.entity_id, each.text),
        as_json=shared.json,
        if_none="No memories.",
    )


@group.command("export")
@verb("db", *MEMORY, *IDENTITY)
async def export(shared: SharedOptions) -> None:
    """Print all of a tenant's memories as JSON Lines."""
    async with (
        memory_store(shared) as memory,
        aclosing(memory.export(tenant_id=shared.tenant)) as memories,
    ):
        async for each in memories:
            terminal.result_json(record_of(each))


@group.command("import")
@verb(*QUERY_OPTIONS, *MEMORY)
async def import_(
    shared: SharedOptions,
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines, or - for stdin.")],
) -> Exit:
    """Store the memories of an export that are not here yet."""
    lines = read_memories(file, shared.tenant)
    async with memory_store(shared, create=True) as memory:
        restored = await memory.restore([fact for _, fact in lines])
    for failure in restored.failures:
        terminal.note(f"{file}:{lines[failure.input_index][0]}: {failure.error}")
    stored, failed = len(restored.stored), len(restored.failures)
    counts = {"stored": stored, "present": len(lines) - stored - failed, "failed": failed}
    if shared.json:
        terminal.result_json(counts)
    else:
        terminal.result(
            "{stored:,} stored, {present:,} here already, {failed:,} failed.".format(**counts)
        )
    return Exit.FAILED if failed else Exit.FINE


@group.command("erase")
@verb(*QUERY_OPTIONS, *MEMORY)
async def erase(
    shared: SharedOptions,
    entity: Annotated[str | None, Argument(metavar="[ENTITY]", help="Its exact id.")] = None,
    domain: Annotated[str | None, Option("--domain", metavar="NAME", help="Only these.")] = None,
    case: FromCase = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="One memory, instead.")] = None,
) -> None:
    """Erase an entity's memories. "casehub erase" erases its cases too."""
    if (entity is None) == (id is None) or (id is not None and (domain, case) != (None, None)):
        raise InvalidInput("Name either an entity, or one memory with --id alone.")
    if case is not None and domain is None:
        raise InvalidInput("--case needs --domain beside it.")
    principal_of(shared).require_role(OPERATOR, "erase memory")
    async with memory_store(shared) as memory:
        if entity is None:
            erased = await memory.erase_by_id(id or "", tenant_id=shared.tenant)
        elif domain is None:
            erased = await memory.erase_entity(entity, tenant_id=shared.tenant)
        else:
            erased = await memory.erase(
                entity, domain=domain, tenant_id=shared.tenant, case_id=case
            )
    if shared.json:
        terminal.result_json({"erased": erased})
    else:
        terminal.result(f"{erased:,} erased.")


def _pairs(attributes: list[str] | None) -> dict[str, str]:
    pairs = {}
    for attribute in attributes or ():
        name, equals, value = attribute.partition("=")
        if not equals or name in pairs:
            raise InvalidInput(f"--attribute takes NAME=VALUE, each name once, not {attribute!r}.")
        pairs[name] = value
    return pairs
