"""Letting others in: `serve` for people and programs, `mcp` for an agent, and their tokens."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from casehub.cli import terminal
from casehub.cli.exits import Stopped
from casehub.cli.options import IDENTITY, MEMORY, Shared, Texts, verb
from casehub.errors import InvalidInput

if TYPE_CHECKING:
    from casehub.definition import Definition
    from casehub.review.github import GitHubIntegration
    from casehub.storage.tables.tokens import Grant, Tokens

Files = Annotated[
    Texts, Argument(metavar="[FILE]...", help="The definitions of the cases that can be started.")
]


def register(app: Typer) -> None:
    app.command()(serve)
    app.command()(mcp)
    tokens = Typer(help="Give and take away access to the server.", no_args_is_help=True)
    tokens.command("create")(create_token)
    tokens.command("list")(list_tokens)
    tokens.command("revoke")(revoke_token)
    app.add_typer(tokens, name="token")


@verb("db", "workers", *MEMORY, *IDENTITY)
async def serve(
    shared: Shared,
    files: Files = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
) -> None:
    """Run jobs, and serve the pages and the HTTP API.

    The link that it prints signs in one browser, as --as. Set CASEHUB_GITHUB_SECRET and
    CASEHUB_GITHUB_TOKEN to review GitHub's pull requests.
    """
    import asyncio

    from casehub.cli.opening import principal_of, working_hub
    from casehub.extras import require

    require("casehub.server.app", "server")
    from casehub.server import create_app
    from casehub.server.listening import listen, serving, url_of
    from casehub.server.site import tokens_of

    principal, github = principal_of(shared), _github(shared.tenant)
    opening = working_hub(
        replace(shared, tenant="default", user=None, groups=None, roles=None),
        [*_definitions(files), *(github.definitions if github else ())],
        workers=github.workers if github else (),
        observers=github.observers if github else (),
        create=True,
    )
    try:
        with listen(host, port) as listener:
            async with opening as hub:
                if github:
                    github.attach(hub)
                url, code = url_of(listener), await tokens_of(hub).create_link(principal)
                async with serving(create_app(hub, tenant=shared.tenant, github=github), listener):
                    hook = f" GitHub's webhook is {url}/webhooks/github." if github else ""
                    terminal.note(f"Serving {url} until Ctrl-C.{hook}")
                    terminal.note(f'This link signs in "{principal.id}", once, for 15 minutes:')
                    terminal.result(f"{url}/signin?code={code}")
                    await asyncio.Event().wait()
    except Stopped:
        terminal.note("Stopped. What is left resumes at the next start.")


@verb("db", "workers", *MEMORY, *IDENTITY)
async def mcp(shared: Shared, files: Files = None) -> None:
    """Run jobs, and offer an agent tools over standard input and output.

    Every tool acts as --as, in --tenant.
    """
    import asyncio

    from casehub.cli.opening import working_hub
    from casehub.extras import require

    require("casehub.server.tools", "mcp")
    from casehub.server import create_mcp

    wire = sys.stdout
    try:
        with terminal.results_apart():
            async with working_hub(shared, _definitions(files), create=True) as hub:
                # The SDK takes the real stream over, and from then on diverts what workers print.
                with redirect_stdout(wire):
                    await asyncio.shield(create_mcp(hub).run_stdio_async())
    except Stopped:
        # The hub is closed. The SDK reads in a thread that only the end of its input would stop.
        os._exit(0)


@verb("db")
async def create_token(
    shared: Shared,
    user: Annotated[str, Argument(metavar="USER", help="Whom the token stands for.")],
    tenant: Annotated[str, Option(metavar="NAME", help="The only tenant it sees.")] = "default",
    group: Annotated[Texts, Option(metavar="NAME", help="For tasks. Repeatable.")] = None,
    role: Annotated[Texts, Option("--role", metavar="ROLE", help="operator or admin.")] = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again.

    With no role, it may look and complete its own tasks.
    """
    from casehub.cli.opening import principal_of

    person = replace(shared, user=user, tenant=tenant, groups=group, roles=role or ["none"])
    principal = principal_of(person)
    async with _tokens(shared, create=True) as tokens:
        terminal.result(await tokens.create(principal))


@verb("db", "json")
async def list_tokens(
    shared: Shared,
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


@verb("db")
async def revoke_token(
    shared: Shared,
    id: Annotated[str, Argument(metavar="ID", help="Its id, a prefix of that, or the token.")],
) -> None:
    """End a token, with its sessions and its open streams."""
    async with _tokens(shared) as tokens:
        grant = await tokens.named(id)
        await tokens.revoke(grant)
    terminal.note(f'Revoked the {grant.kind} {grant.id} of "{grant.principal.id}".')


def _described(grant: "Grant") -> dict[str, str | list[str]]:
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
async def _tokens(shared: Shared, *, create: bool = False) -> AsyncIterator["Tokens"]:
    from casehub.cli.opening import require_database
    from casehub.hub.clock import reading_of
    from casehub.storage.storage import open_storage

    if not create:
        require_database(shared.db, "--db")
    storage = await open_storage(shared.db, reading_of(None))
    try:
        yield storage.tokens
    finally:
        await storage.close()


def _definitions(files: Texts) -> list["Definition"]:
    from casehub.cli.definitions import with_sub_cases
    from casehub.definition import load_definition

    return list(with_sub_cases(map(load_definition, files or ())))


def _github(tenant: str) -> "GitHubIntegration | None":
    """A secret that is set but empty is a mistake, and never a way to turn the webhook off."""
    if (secret := os.environ.get("CASEHUB_GITHUB_SECRET")) is None:
        return None
    from casehub.review.github import GitHubIntegration

    try:
        return GitHubIntegration(
            secret=secret,
            token=os.environ.get("CASEHUB_GITHUB_TOKEN", ""),
            api_url=os.environ.get("CASEHUB_GITHUB_API_URL") or "https://api.github.com",
            tenant=tenant,
        )
    except InvalidInput as error:
        raise InvalidInput(
            f"{error} See CASEHUB_GITHUB_SECRET, CASEHUB_GITHUB_TOKEN and CASEHUB_GITHUB_API_URL."
        ) from None
