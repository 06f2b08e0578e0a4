"""`casehub token`: create, list, revoke."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option, Typer

from casehub.cli.connections import hub_for_tokens, principal_of
from casehub.cli.options import SharedOptions, Texts, verb
from casehub.cli.output import terminal
from casehub.identity import Grant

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
    async with hub_for_tokens(shared, create=True) as hub:
        terminal.result(await hub.tokens.create(principal))


@group.command("list")
@verb("db", "json")
async def list_tokens(
    shared: SharedOptions,
    tenant: Annotated[str | None, Option(metavar="NAME", help="Only this tenant's.")] = None,
) -> None:
    """List tokens, sign-in links, and the sessions that links have opened."""
    async with hub_for_tokens(shared) as hub:
        grants = await hub.tokens.listed(tenant)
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
    async with hub_for_tokens(shared) as hub:
        grant = await hub.tokens.named(id)
        await hub.tokens.revoke(grant)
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
