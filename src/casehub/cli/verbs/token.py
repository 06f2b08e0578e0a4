"""`casehub token`: create, list, revoke."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option, Typer

from casehub.cli.connections import principal_of, require_database
from casehub.cli.options import SharedOptions, Texts, verb
from casehub.cli.output import terminal
from casehub.hub.clock import reading_of
from casehub.storage.storage import open_storage
from casehub.storage.tables.tokens import Grant, Tokens

group = Typer(no_args_is_help=True)


@group.command("create")
@verb("db")
async def create_token(
    shared: SharedOptions,
    user: Annotated[str, Argument(metavar="USER", help="Whom the token stands for.")],
    tenant: Annotated[str, Option(metavar="NAME", help="The only tenant it sees.")] = "default",
    group: Annotated[Texts, Option(metavar="NAME", help="For tasks. Repeatable.")] = None,
    role: Annotated[Texts, Option("--role", metavar="ROLE", help="operator or admin.")] = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again.

    With no role, it may look and complete its own tasks.
    """

    person = replace(shared, user=user, tenant=tenant, groups=group, roles=role or ["none"])
    principal = principal_of(person)
    async with _tokens(shared, create=True) as tokens:
        terminal.result(await tokens.create(principal))


@group.command("list")
@verb("db", "json")
async def list_tokens(
    shared: SharedOptions,
    tenant: Annotated[str | None, Option(metavar="NAME", help="Only this tenant's.")] = None,
) -> None:
    """List tokens, sign-in links, and the sessions that links have opened."""
    async with _tokens(shared) as tokens:
        grants = await tokens.listed(tenant)
    terminal.listing(
        [_described(grant) for grant in grants],
        ("ID", "KIND", "USER", "TENANT", "GROUPS", "ROLES", "CREATED"),
        lambda row: [",".join(c) or "-" if isinstance(c, list) else c for c in row.values()],
        as_json=shared.json,
        if_none="There are no tokens. Make one with: casehub token create USER",
    )


@group.command("revoke")
@verb("db")
async def revoke_token(
    shared: SharedOptions,
    id: Annotated[str, Argument(metavar="ID", help="Its id, a prefix of that, or the token.")],
) -> None:
    """End a token, with its sessions and its open streams."""
    async with _tokens(shared) as tokens:
        grant = await tokens.named(id)
        await tokens.revoke(grant)
    terminal.note(f'Revoked the {grant.kind} {grant.id} of "{grant.principal.id}".')


def _described(grant: Grant) -> dict[str, str | list[str]]:
    who = grant.principal
    return {
        "id": grant.id,
        "kind": grant.kind,
        "user": who.id,
        "tenant": who.tenant,
        "groups": sorted(who.groups),
        "roles": sorted(who.roles),
        "created_at": grant.created_at.isoformat(timespec="seconds"),
    }


@asynccontextmanager
async def _tokens(shared: SharedOptions, *, create: bool = False) -> AsyncIterator[Tokens]:

    if not create:
        require_database(shared.db, "--db")
    storage = await open_storage(shared.db, reading_of(None))
    try:
        yield storage.tokens
    finally:
        await storage.close()
