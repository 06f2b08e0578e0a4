"""Commit statuses. A status belongs to a commit, which several pull requests may have."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from casehub import CaseView, Hub
from casehub.review.github.api import GitHubApi
from casehub.review.github.succession import open_reviews

QUEUED = "queuedCommits"
"""Where a review lists the merge queue's commits, which share its verdict."""

_WORST_FIRST = ("failure", "pending", "success")
# By the first of these goals that holds.
_BY_GOAL = {
    "rejected": ("failure", "Rejected"),
    "approved": ("success", "Approved"),
    "person-wanted": ("pending", "Waiting for a person's review"),
}


@dataclass(frozen=True, slots=True)
class _Verdict:
    state: str
    description: str


class CommitStatuses:
    def __init__(self, api: GitHubApi, definition: str) -> None:
        self._api = api
        self._definition = definition
        self._turn = asyncio.Lock()

    async def publish_review(self, hub: Hub, review: CaseView) -> str:
        """Gives the review's own state, which its commits show unless another's is worse."""
        pr = review.working["pr"]
        await self.publish(hub, pr["repo"], pr.get("repoId"), _commits(review))
        return _verdict(review).state

    async def publish(
        self, hub: Hub, repo: str, repo_id: int | None, commits: Collection[str]
    ) -> None:
        """Give each commit the worst verdict among the open reviews that have it, if any has."""
        repo = await self._api.present_name(repo, repo_id)
        posted: dict[str, _Verdict] = {}
        async with self._turn:
            # Looking again catches a verdict that another process has posted meanwhile.
            while due := (await self._worst(hub, repo, repo_id, commits)).items() - posted.items():
                for sha, verdict in due:
                    await self._api.set_status(repo, sha, verdict.state, verdict.description)
                    posted[sha] = verdict

    async def _worst(
        self, hub: Hub, repo: str, repo_id: int | None, commits: Collection[str]
    ) -> dict[str, _Verdict]:
        verdicts: dict[str, list[_Verdict]] = {}
        for review in await open_reviews(hub, self._definition):
            shared = [sha for sha in _commits(review) if sha in commits]
            if shared and await is_in_repository(self._api, review, repo, repo_id):
                for sha in shared:
                    verdicts.setdefault(sha, []).append(_verdict(review))
        return {
            sha: min(found, key=lambda each: (_WORST_FIRST.index(each.state), each.description))
            for sha, found in verdicts.items()
        }


async def is_in_repository(
    api: GitHubApi, review: CaseView, repo: str, repo_id: int | None
) -> bool:
    """Where a case has only a name, GitHub says which repository that name leads to."""
    its_name, its_id = review.working["pr"]["repo"], review.working["pr"].get("repoId")
    if its_id is not None and repo_id is not None:
        return bool(its_id == repo_id)
    if its_name.casefold() == repo.casefold():
        return True
    its, ours = await api.repository(its_name), await api.repository(repo)
    return its is not None and its == ours


def _commits(review: CaseView) -> list[str]:
    return [review.working["pr"]["headSha"], *(review.working.get(QUEUED) or ())]


def _verdict(review: CaseView) -> _Verdict:
    reached = (_BY_GOAL[goal] for goal in _BY_GOAL if goal in review.episodic["goals"])
    state, summary = next(reached, ("pending", "Reviewing"))
    return _Verdict(state, f"{summary} (case {review.id:.8})")
