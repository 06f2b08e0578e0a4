"""`GitHubIntegration`: signed deliveries in, commit statuses out."""

import asyncio
import hashlib
import hmac
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from casehub import (
    CasehubError,
    Conflict,
    Hub,
    InvalidInput,
    PermissionDenied,
    Principal,
    Status,
    WorkContext,
    Worker,
    worker,
)
from casehub.review.application import ReviewApplication
from casehub.review.definition import packaged_definition
from casehub.review.extra import require_extra
from casehub.review.github.api import GitHubApi
from casehub.review.github.deliveries import EVENTS, Addressed, read_delivery
from casehub.review.github.files import read_change
from casehub.review.github.follower import SERVICE, Deliveries, Follower
from casehub.review.github.statuses import CommitStatuses
from casehub.review.github.succession import PullAddress, is_live, latest_case

_DELIVERY_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_RACES = 50


class GitHubIntegration:
    """Open a hub with its `definitions`, `workers` and `observers`, `attach` the hub, and pass each
    request of the webhook to `receive`.

    `approvers` are the logins whose reviews count; by default, all who may push.
    """

    def __init__(
        self,
        *,
        secret: str,
        token: str,
        api_url: str = "https://api.github.com",
        tenant: str = "default",
        approvers: Iterable[str] | None = None,
        reviewers: Iterable[Worker[..., Any]] = (),
        definition: str | os.PathLike[str] | None = None,
    ) -> None:
        _check_settings(secret, token, api_url, approvers)
        require_extra("httpx")
        self._secret = secret.encode(errors="surrogateescape")
        self._service = Principal(SERVICE, tenant=tenant, roles={"operator"})
        self._approvers = None if approvers is None else {each.casefold() for each in approvers}
        self._api = GitHubApi(api_url, token.strip())
        self._application = ReviewApplication(
            partial(read_change, self._api),
            reviewers=reviewers,
            definition=definition,
            tenant=tenant,
        )
        self._statuses = CommitStatuses(self._api, self._application.definition.qualified_name)
        self._inbox = packaged_definition(Path(__file__).with_name("pull-request.yaml"))
        self._root: Hub | None = None
        self._attached = asyncio.Event()

        # No time-out, since a rate limit may last an hour. The attempts span about as long.
        patient = partial(worker, timeout=None, attempts=20, backoff=1)
        self.definitions = [*self._application.definitions, self._inbox]
        self.workers: list[Worker[..., Any]] = [
            *self._application.workers,
            patient("follow-pull-request", name="github-follower")(self._follow),
            patient("commit-status", name="github-status")(self._report),
        ]
        self.observers = self._application.observers

    def attach(self, hub: Hub) -> None:
        """`hub` is the one that `open_hub` gave, since only that can act as each reviewer."""
        hub.acting_as(self._service)
        self._root = hub
        self._attached.set()

    async def receive(
        self, headers: Mapping[str, str], body: bytes
    ) -> Literal["stored", "repeated", "ignored"]:
        """Return once the delivery is on disk. GitHub's API is called later, by workers.

        Raises `PermissionDenied` for a wrong signature, and `InvalidInput` for a malformed body.
        """
        named = {name.lower(): value for name, value in headers.items()}
        expected = "sha256=" + hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        given = named.get("x-hub-signature-256", "")
        if not (given.isascii() and hmac.compare_digest(given, expected)):
            raise PermissionDenied("X-Hub-Signature-256 is missing, or is not this body's.")
        event, delivery_id = named.get("x-github-event", ""), named.get("x-github-delivery", "")
        if event not in EVENTS:
            return "ignored"
        if not _DELIVERY_ID.fullmatch(delivery_id):
            raise InvalidInput("X-GitHub-Delivery is missing, or is not a delivery's id.")
        addressed = read_delivery(event, body)
        if addressed is None:
            return "ignored"
        for _ in range(_RACES):
            # Another delivery has started the case first, or the case has just ended.
            with suppress(Conflict):
                return await self._store(delivery_id, addressed)
        return await self._store(delivery_id, addressed)

    async def _store(self, delivery_id: str, about: Addressed) -> Literal["stored", "repeated"]:
        if self._root is None:
            raise CasehubError("Call attach(hub) before the first delivery.")
        hub, name = self._root.acting_as(self._service), self._inbox.qualified_name
        repo_id = about.delivery.repo_id
        inbox, key = await latest_case(hub, name, PullAddress(repo_id, [about.repo], about.number))
        earlier = inbox.working.get("deliveries", {}) if inbox else {}
        if delivery_id in earlier:
            return "repeated"
        delivery = about.delivery.to_json()
        if inbox and is_live(inbox):
            case = hub.case(inbox.id)
            await case.signal(["deliveries", delivery_id], delivery, key=delivery_id)
            if inbox.status is Status.FAULTED:
                with suppress(Conflict):
                    await case.retry()
        else:
            # With the earlier ones, so that a late delivery cannot undo the closing.
            deliveries = {**earlier, delivery_id: delivery}
            pull = {"repo": about.repo, "repoId": repo_id, "number": about.number}
            contributor = about.contributor or (inbox and inbox.working.get("contributor"))
            await hub.start(
                name, {**pull, "contributor": contributor, "deliveries": deliveries}, key=key
            )
        return "stored"

    async def _follow(self, told: Deliveries, work: WorkContext) -> dict[str, Any]:
        self._require_own_tenant(work)
        await self._attached.wait()  # Opening a hub resumes work before it can be attached.
        assert self._root
        follower = Follower(
            self._root, work.tenant, self._application, self._api, self._statuses, self._approvers
        )
        return await follower.follow(told)

    async def _report(self, input: dict[str, Any], work: WorkContext) -> dict[str, Any]:
        self._require_own_tenant(work)
        review = await work.hub.case(work.case_id).view()
        return {"state": await self._statuses.publish_review(work.hub, review)}

    def _require_own_tenant(self, work: WorkContext) -> None:
        """Definitions and workers serve every tenant, and the token is one tenant's."""
        if work.tenant != self._service.tenant:
            raise PermissionDenied(f'Tenant "{work.tenant}" may not use this token for GitHub.')


def _check_settings(secret: str, token: str, api_url: str, approvers: object) -> None:
    if not isinstance(secret, str) or not secret.strip():
        raise InvalidInput("GitHub's webhook secret is empty, so anyone could forge a delivery.")
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token.strip()):
        raise InvalidInput(
            "GitHub's token is empty or is not a token. It needs to read pull requests and "
            "contents, and to write commit statuses."
        )
    if not re.match(r"https?://[^/\s]", api_url):
        raise InvalidInput(
            f'GitHub\'s API is a URL like "https://api.github.com", not {api_url!r}.'
        )
    if isinstance(approvers, str):
        raise InvalidInput(f'approvers is a list of logins: write ["{approvers}"].')
