"""Brings a review in line with all that has been delivered about its pull request.

Each step compares before it acts, so a repeat, or a second try after a crash, changes nothing.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from casehub import CaseView, Conflict, Hub, Principal, Status
from casehub.review.application import ReviewApplication
from casehub.review.change import CaseData, PullRequest
from casehub.review.github.api import GitHubApi
from casehub.review.github.deliveries import (
    Delivery,
    PersonsReview,
    Snapshot,
    newest,
    standing_reviews,
)
from casehub.review.github.succession import is_live, latest_case

SERVICE = "github"


class Deliveries(CaseData):
    repo: str
    number: int
    contributor: str
    deliveries: dict[str, Delivery]


class Follower:
    def __init__(
        self,
        root: Hub,
        tenant: str,
        application: ReviewApplication,
        api: GitHubApi,
        approvers: Collection[str] | None,
    ) -> None:
        """`root` is the hub that may act as each reviewer."""
        self._root = root
        self._tenant = tenant
        self._hub = self._as(SERVICE)
        self._application = application
        self._api = api
        self._approvers = approvers

    async def follow(self, told: Deliveries) -> dict[str, Any]:
        pull = await self._api.pull(told.repo, told.number)
        asked = pull.snapshot() if pull else None
        now = newest((each.pr for each in told.deliveries.values()), asked)
        name = self._application.definition.qualified_name
        review, key = await latest_case(self._hub, name, told.repo, told.number)
        if review and not (is_live(review) and review.working["pr"].get("open")):
            await self._cancel(review)
            review = None
        if now.open:
            await self._answer(await self._move_on(review, key, told, now), told)
        elif review:
            await self._close(review, told, now)
        return {"deliveries": len(told.deliveries), "closed": not now.open}

    async def _move_on(
        self, review: CaseView | None, key: str, told: Deliveries, now: Snapshot
    ) -> CaseView:
        pr = PullRequest(
            repo=told.repo,
            number=told.number,
            contributor=told.contributor,
            head_sha=now.head_sha,
            base_sha=now.base_sha,
            target=now.target,
            open=True,
        )
        if review and review.working["pr"]["target"] != now.target:
            # Against another branch, the same commit is another change.
            await self._cancel(review)
            review = None
        if review is None:
            return await (await self._application.start(self._hub, pr, key=key)).view()
        case = self._hub.case(review.id)
        if review.working["pr"]["headSha"] != now.head_sha:
            await self._application.update(self._hub, case, pr)
        if review.status is Status.FAULTED:
            with suppress(Conflict):
                await case.retry()
        return await case.view()

    async def _answer(self, review: CaseView, told: Deliveries) -> None:
        """By a signal, which unlike a task's answer may come before the task does."""
        present = (review.working.get("humanApproval") or {}).get("githubReview")
        deciding = await self._deciding(told, PullRequest.model_validate(review.working["pr"]))
        if deciding and deciding.id != present:
            answer = {
                "outcome": "APPROVED" if deciding.state == "approved" else "REJECTED",
                "completedBy": deciding.by,
                "githubReview": deciding.id,
            }
            await self._as(deciding.by).case(review.id).signal("humanApproval", answer)
        elif present and not deciding:
            await self._hub.case(review.id).signal("humanApproval", None)

    async def _deciding(self, told: Deliveries, pr: PullRequest) -> PersonsReview | None:
        for review in standing_reviews(told.deliveries.values(), pr):
            if self._approvers is None:
                if await self._api.may_push(told.repo, review.by):
                    return review
            elif review.by.casefold() in self._approvers:
                return review
        return None

    async def _close(self, review: CaseView, told: Deliveries, now: Snapshot) -> None:
        """With the verdict on its last commit, or cancelled if there is none."""
        case, pr = self._hub.case(review.id), review.working["pr"]
        if pr["headSha"] == now.head_sha:
            await self._answer(review, told)
            await case.signal("pr.open", False)
        await self._cancel(await case.view())

    async def _cancel(self, review: CaseView) -> None:
        if is_live(review):
            with suppress(Conflict):  # It has ended by itself meanwhile.
                await self._hub.case(review.id).cancel()

    def _as(self, login: str) -> Hub:
        return self._root.acting_as(
            Principal(login, tenant=self._tenant, groups={"reviewers"}, roles={"operator"})
        )
