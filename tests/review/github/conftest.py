from contextlib import asynccontextmanager

import pytest

from casehub import open_hub
from casehub.review.github import GitHubIntegration
from tests.review.github.payloads import pull
from tests.review.github.stand_in import SECRET, StandIn, signed
from tests.review.samples import LARGE


class Site:
    """A hub that GitHub delivers to."""

    def __init__(self, hub, integration, github):
        self.hub = hub
        self.github = github
        self.receive = integration.receive

    async def deliver(self, payload, **options):
        self.github.happen(payload)
        event = "pull_request_review" if "review" in payload else "pull_request"
        event = "merge_group" if "merge_group" in payload else event
        outcome = await self.receive(*signed(event, payload, **options))
        await self.settle()
        return outcome

    async def settle(self):
        for definition in ("github-deliveries", "pr-review"):
            for view in await self.hub.cases(definition=definition):
                await self.hub.case(view.id).settle(timeout=30)

    async def reviews(self):
        """Oldest first."""
        return (await self.hub.cases(definition="pr-review"))[::-1]


@pytest.fixture
def github():
    with StandIn() as stand_in:
        stand_in.add({"README.md": "Hello\n"})
        stand_in.permissions = {"maintainer": "write", "owner": "admin", "writer-of-it": "write"}
        yield stand_in


@pytest.fixture
def open_site(github):
    @asynccontextmanager
    async def opened(db, *, clock=None, **options):
        made = GitHubIntegration(secret=SECRET, token=github.token, api_url=github.url, **options)
        async with open_hub(
            db,
            definitions=made.definitions,
            workers=made.workers,
            observers=made.observers,
            clock=clock,
            drain=0,
        ) as hub:
            made.attach(hub)
            yield Site(hub, made, github)

    return opened


@pytest.fixture
async def site(open_site, tmp_path):
    async with open_site(tmp_path / "cases.db") as opened:
        yield opened


@pytest.fixture
async def waiting(site, github):
    """A site whose pull request waits for a person."""
    github.add({"notes.txt": LARGE})
    await site.deliver(pull("opened", 0))
    assert len(await site.hub.tasks()) == 1
    return site
