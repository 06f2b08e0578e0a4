"""The review as a whole: what a hub is opened with, and how a review starts."""

import os
from collections.abc import Iterable
from typing import Any

from casehub import Case, Hub, Worker
from casehub.review.change import ChangeSource, PullRequest, cache_recent
from casehub.review.definition import review_definition
from casehub.review.extra import require_extra
from casehub.review.observer import ReviewOutcomeObserver
from casehub.review.reading import reading
from casehub.review.recaller import recall
from casehub.review.reviewers.analysis import analyse_diff
from casehub.review.reviewers.missing_tests import review_tests
from casehub.review.reviewers.security import review_security
from casehub.review.reviewers.style import review_style


class ReviewApplication:
    """Open a hub with its `definitions`, `workers` and `observers`, then `start` reviews.

    `reviewers` are tried before ours where they share a capability, and otherwise join them.
    Workers serve every tenant, but only the cases of `tenant` may read from `source`.
    """

    def __init__(
        self,
        source: ChangeSource,
        *,
        reviewers: Iterable[Worker[..., Any]] = (),
        definition: str | os.PathLike[str] | None = None,
        tenant: str = "default",
    ) -> None:
        require_extra("detect_secrets", "ruff")
        theirs = list(reviewers)
        self._source = cache_recent(source)
        self.definition = review_definition(definition, (each.capability for each in theirs))
        self.definitions = [self.definition]
        ours: list[Worker[..., Any]] = [analyse_diff, review_security, review_style, review_tests]
        self.workers = [
            reading(each, self._source, tenant) if _reads_changes(each) else each
            for each in theirs + ours
        ]
        self.observers = [ReviewOutcomeObserver().observer]

    async def start(self, hub: Hub, pr: PullRequest, *, key: str) -> Case:
        """A repeat of `key` gives the same case, whatever memory has learned since."""
        name = self.definition.qualified_name
        found = await hub.find(name, key)
        return found or await hub.start(name, await self._context(hub, pr), key=key)

    async def update(self, hub: Hub, case: Case, pr: PullRequest) -> None:
        """Move an open review to another commit, which voids every verdict so far."""
        for path, value in (await self._context(hub, pr)).items():
            await case.signal(path, value)

    async def _context(self, hub: Hub, pr: PullRequest) -> dict[str, Any]:
        pr = (await self._source(pr)).measured_pr
        memory = await recall(hub.memory, pr, tenant=hub.principal.tenant)
        # In this order, so that a new commit is never judged by what was known of the last.
        return {"memory": memory.to_json(), "pr": pr.to_json()}


def _reads_changes(candidate: Worker[..., Any]) -> bool:
    return candidate.capability.endswith("-review") or candidate.capability == "diff-analysis"
