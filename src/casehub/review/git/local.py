"""The review application, reading its changes from a repository on this machine."""

import hashlib
import inspect
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from casehub import CaseView, Hub, Status, Worker
from casehub.review.application import ReviewApplication
from casehub.review.change import Change, PullRequest
from casehub.review.git.diff import read_change
from casehub.review.git.repository import Repository
from casehub.threads import in_thread

_RECENT = 20


class LocalReview:
    def __init__(
        self,
        repository: Repository,
        *,
        reviewers: Sequence[Worker[..., Any]] = (),
        definition: str | os.PathLike[str] | None = None,
        tenant: str = "default",
    ) -> None:
        async def source(pr: PullRequest) -> Change:
            return await in_thread(read_change, repository.path, pr)

        self.repository = repository
        self.application = ReviewApplication(
            source, reviewers=reviewers, definition=definition, tenant=tenant
        )
        self._method = _fingerprint(self.application.definition.hash, reviewers)

    async def review(self, hub: Hub, pr: PullRequest) -> CaseView:
        """The same range, judged the same way, is the same case, which may wait for a person."""
        # A person may have answered through a process that has no observer to remember it.
        name = self.application.definition.qualified_name
        for recent in await hub.cases(definition=name, limit=_RECENT):
            await hub.case(recent.id).settle()
        key = f"range {pr.base_sha} {pr.head_sha} {self._method}"
        case = await self.application.start(hub, pr, key=key)
        if (await case.view()).status is Status.FAULTED:
            await case.retry()
        return await case.settle()


def _fingerprint(definition: str, reviewers: Sequence[Worker[..., Any]]) -> str:
    """Editing a reviewer's file gives a fresh review."""
    digest = hashlib.sha256(definition.encode())
    for reviewer in reviewers:
        digest.update(f"{reviewer.capability} {reviewer.name}".encode())
        with suppress(TypeError, OSError):
            digest.update(Path(inspect.getfile(inspect.unwrap(reviewer))).read_bytes())
    return digest.hexdigest()
