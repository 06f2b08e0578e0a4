"""Brings a review in line with its pull request, by what was delivered and what GitHub says now.

Each step compares before it acts, so a repeat, or a second try after a crash, changes nothing.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from casehub import CaseView, Conflict, Hub, PlanItemFailed, Principal, Status
from casehub.review.application import ReviewApplication
from casehub.review.change import CaseData, PullRequest
from casehub.review.github.api import GitHubApi
from casehub.review.github.deliveries import (
    Delivery,
    PersonsReview,
    Snapshot,
    newest,
    queued_commits,
    snapshot_of,
    standing_reviews,
)
from casehub.review.github.payloads import GHOST
from casehub.review.github.statuses import QUEUED, CommitStatuses, is_in_repository
from casehub.review.github.succession import PullAddress, is_live, latest_case, open_reviews
from casehub.review.reading import is_source_failure

SERVICE = "github"

_INBOX = "casehub.review/github-deliveries"


class Deliveries(CaseData):
    repo: str
    number: int
    contributor: str | None
    """None where a merge queue's delivery came first."""
    deliveries: dict[str, Delivery]


@dataclass(frozen=True, slots=True)
class _Pull:
    """All that is known of a pull request."""

    repo: str
    address: PullAddress
    contributor: str
    deliveries: Collection[Delivery]
    now: Snapshot


class Follower:
    def __init__(
        self,
        root: Hub,
        tenant: str,
        application: ReviewApplication,
        api: GitHubApi,
        statuses: CommitStatuses,
        approvers: Collection[str] | None,
    ) -> None:
        """`root` is the hub that may act as each reviewer."""
        self._root = root
        self._tenant = tenant
        self._hub = self._as(SERVICE)
        self._application = application
        self._definition = application.definition.qualified_name
        self._api = api
        self._statuses = statuses
        self._approvers = approvers

    async def follow(self, told: Deliveries) -> dict[str, Any]:
        deliveries = told.deliveries.values()
        repo_id = next((each.repo_id for each in deliveries if each.repo_id), None)
        names = [told.repo, *(each.repo for each in deliveries if each.repo)]
        repo = await self._api.present_name(names[-1], repo_id)
        asked = await self._api.pull(repo, told.number)
        now = newest(deliveries, snapshot_of(asked) if asked else None)
        if now is None:
            for sha in queued_commits(deliveries):
                await self._api.set_status(repo, sha, "error", f"#{told.number} cannot be found")
        else:
            contributor = told.contributor or (asked.author if asked else GHOST)
            address = PullAddress(repo_id, [*names, repo], told.number)
            await self._bring_in_line(_Pull(repo, address, contributor, deliveries, now))
        return {"deliveries": len(deliveries), "closed": not (now and now.open)}

    async def _bring_in_line(self, pull: _Pull) -> None:
        review, key = await latest_case(self._hub, self._definition, pull.address)
        review = review or await self._under_another_name(pull)
        heads = {each.pr.head_sha for each in pull.deliveries if each.pr}
        heads |= {review.working["pr"]["headSha"]} if review and not review.erased else set()
        if review and not (is_live(review) and review.working["pr"].get("open")):
            await self._cancel(review)
            review = None
        if pull.now.open:
            review = await self._move_on(review, key, pull)
            await self._answer(review, pull)
            heads.discard(pull.now.head_sha)
            heads |= await self._queue(review, pull)
        elif review:
            await self._close(review, pull)
        # A commit that it has left is judged by the other pull requests that have it.
        if heads:
            await self._statuses.publish(self._hub, pull.repo, pull.address.repo_id, heads)

    async def _under_another_name(self, pull: _Pull) -> CaseView | None:
        """A review that has no repository id, from before the repository was renamed."""
        for review in await open_reviews(self._hub, self._definition):
            pr = review.working["pr"]
            if pr["number"] != pull.address.number or pr.get("repoId") is not None:
                continue
            if await is_in_repository(self._api, review, pull.repo, pull.address.repo_id):
                old = PullAddress(None, [pr["repo"]], pr["number"])
                inbox, _ = await latest_case(self._hub, _INBOX, old)
                if inbox and inbox.working.get("repoId") is None:
                    await self._cancel(inbox)
                return review
        return None

    async def _move_on(self, review: CaseView | None, key: str, pull: _Pull) -> CaseView:
        pr = PullRequest(
            repo=pull.repo,
            repo_id=pull.address.repo_id,
            number=pull.address.number,
            contributor=pull.contributor,
            head_sha=pull.now.head_sha,
            base_sha=pull.now.base_sha,
            target=pull.now.target,
            open=True,
            draft=pull.now.draft,
        )
        if review and review.working["pr"]["target"] != pr.target:
            # Against another branch, the same commit is another change.
            await self._cancel(review)
            review = None
            _, key = await latest_case(self._hub, self._definition, pull.address)
        if review is None:
            return await (await self._application.start(self._hub, pr, key=key)).view()
        case, held = self._hub.case(review.id), PullRequest.model_validate(review.working["pr"])
        if held.head_sha != pr.head_sha:
            await self._application.update(self._hub, case, pr)
        else:
            renewed = held.model_copy(
                update={"repo": pr.repo, "repo_id": pr.repo_id, "draft": pr.draft}
            )
            if renewed != held:
                await case.signal("pr", renewed.to_json())
            await self._repeat_what_an_outage_ended(review)
        if review.status is Status.FAULTED:
            with suppress(Conflict):
                await case.retry()
        return await case.view()

    async def _repeat_what_an_outage_ended(self, review: CaseView) -> None:
        ended = {
            key
            for key, result in review.working.items()
            if isinstance(result, dict) and result.get("status") == "REROUTES_EXHAUSTED"
        }
        case = self._hub.case(review.id)
        reasons = {
            (event.capability or "").removesuffix("-review") + "Review": event.reason
            for event in (await case.events() if ended else ())
            if isinstance(event, PlanItemFailed)
        }
        for key in ended:
            if is_source_failure(reasons.get(key, "")):
                await case.signal([key], None)

    async def _queue(self, review: CaseView, pull: _Pull) -> set[str]:
        queued = queued_commits(pull.deliveries)
        if queued != (review.working.get(QUEUED) or []):
            await self._hub.case(review.id).signal(QUEUED, queued)
        return set(queued)

    async def _answer(self, review: CaseView, pull: _Pull) -> None:
        """By a signal, which unlike a task's answer may come before the task does."""
        present = (review.working.get("humanApproval") or {}).get("githubReview")
        deciding = await self._deciding(pull)
        if deciding and deciding.id != present:
            answer = {
                "outcome": "APPROVED" if deciding.state == "approved" else "REJECTED",
                "completedBy": deciding.by,
                "githubReview": deciding.id,
            }
            await self._as(deciding.by).case(review.id).signal("humanApproval", answer)
        elif present and not deciding:
            await self._hub.case(review.id).signal("humanApproval", None)

    async def _deciding(self, pull: _Pull) -> PersonsReview | None:
        listed = await self._api.reviews(pull.repo, pull.address.number)
        for review in standing_reviews(pull.deliveries, listed, pull.now):
            if review.by.casefold() == pull.contributor.casefold():
                continue
            if self._approvers is None:
                if await self._api.may_push(pull.repo, review.by):
                    return review
            elif review.by.casefold() in self._approvers:
                return review
        return None

    async def _close(self, review: CaseView, pull: _Pull) -> None:
        """With the verdict on its last commit, or cancelled if there is none."""
        case, pr = self._hub.case(review.id), review.working["pr"]
        if (pr["headSha"], pr["target"]) == (pull.now.head_sha, pull.now.target):
            await self._answer(review, pull)
            await case.signal("pr.open", False)
        await self._cancel(await case.view())

    async def _cancel(self, view: CaseView) -> None:
        if is_live(view):
            with suppress(Conflict):  # It has ended by itself meanwhile.
                await self._hub.case(view.id).cancel()

    def _as(self, login: str) -> Hub:
        return self._root.acting_as(
            Principal(login, tenant=self._tenant, groups={"reviewers"}, roles={"operator"})
        )
