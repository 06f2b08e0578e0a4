"""Letting others in: `serve` for people and programs, and `mcp` for an agent."""

import asyncio
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from casehub import Definition, InvalidInput
from casehub.cli.connections import hub_with_jobs, principal_of
from casehub.cli.exits import Stopped
from casehub.cli.inputs.definitions import with_sub_cases
from casehub.cli.inputs.plans import definitions_in, with_their_workers
from casehub.cli.options import IDENTITY, MEMORY, SharedOptions, Texts, verb
from casehub.cli.output import terminal
from casehub.extras import require
from casehub.review.github import GitHubIntegration

Files = Annotated[
    Texts, Argument(metavar="[FILE]...", help="The definitions of the cases that can be started.")
]


@verb("db", "workers", *MEMORY, *IDENTITY)
async def serve(
    shared: SharedOptions,
    files: Files = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
) -> None:
    """Run jobs, and serve the pages and the HTTP API.

    The link that it prints signs in one browser, as --as. Set CASEHUB_GITHUB_SECRET and
    CASEHUB_GITHUB_TOKEN to review GitHub's pull requests.
    """
    require("casehub.server.app", "server")
    from casehub.server import create_app
    from casehub.server.listener import listen, run_server, url_of

    principal, github = principal_of(shared), _github(shared.tenant)
    with terminal.prints_to_stderr():
        opening = hub_with_jobs(
            replace(
                with_their_workers(shared, files or ()),
                tenant="default",
                user=None,
                groups=None,
                roles=None,
            ),
            [*_definitions(files), *(github.definitions if github else ())],
            workers=github.workers if github else (),
            observers=github.observers if github else (),
            create=True,
        )
    try:
        with terminal.prints_to_stderr(), listen(host, port) as listener:
            async with opening as hub:
                if github:
                    github.attach(hub)
                url, code = url_of(listener), await hub.tokens.create_link(principal)
                async with run_server(
                    create_app(hub, tenant=shared.tenant, github=github), listener
                ):
                    hook = f" GitHub's webhook is {url}/webhooks/github." if github else ""
                    terminal.note(f"Serving {url} until Ctrl-C.{hook}")
                    terminal.note(f'This link signs in "{principal.id}", once, for 15 minutes:')
                    terminal.result(f"{url}/signin?code={code}")
                    await asyncio.Event().wait()
    except Stopped:
        terminal.note("Stopped. What is left resumes at the next start.")


@verb("db", "workers", *MEMORY, *IDENTITY)
async def mcp(shared: SharedOptions, files: Files = None) -> None:
    """Run jobs, and offer an agent tools over standard input and output.

    Every tool acts as --as, in --tenant.
    """
    require("casehub.server.tools", "mcp")
    from casehub.server import create_mcp

    wire = sys.stdout
    try:
        with terminal.prints_to_stderr():
            shared = with_their_workers(shared, files or ())
            async with hub_with_jobs(shared, _definitions(files), create=True) as hub:
                # The SDK takes the real stream over, and from then on diverts what workers print.
                with redirect_stdout(wire):
                    await asyncio.shield(create_mcp(hub).run_stdio_async())
    except Stopped:
        # The hub is closed. The SDK reads in a thread that only the end of its input would stop.
        os._exit(0)


def _definitions(files: Texts) -> list[Definition]:
    return with_sub_cases(definitions_in(files or ()))


def _github(tenant: str) -> GitHubIntegration | None:
    """A secret that is set but empty is a mistake, and never a way to turn the webhook off."""
    if (secret := os.environ.get("CASEHUB_GITHUB_SECRET")) is None:
        return None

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
