"""From a webhook's payload to the few fields that are kept, and what those add up to.

Deliveries come in any order, and some never do. So each is kept as what was so at some time, and
never as a step.
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from casehub import InvalidInput
from casehub.review.change import CaseData
from casehub.review.github.payloads import (
    GHOST,
    GitHubMergeGroup,
    GitHubPull,
    GitHubRepository,
    GitHubReview,
)

EVENTS = ("pull_request", "pull_request_review", "merge_group")

_ACTIONS = (
    *("opened", "reopened", "synchronize", "edited", "closed"),
    *("ready_for_review", "converted_to_draft"),
    *("submitted", "dismissed"),
    *("checks_requested", "destroyed"),
)
_VERDICTS = ("approved", "changes_requested", "dismissed")


class Snapshot(CaseData):
    """A pull request at one time."""

    at: AwareDatetime
    open: bool
    head_sha: str
    base_sha: str
    target: str
    """A digest of the base branch's name, which may hold somebody's login."""
    draft: bool = False


class PersonsReview(CaseData):
    id: int
    by: str
    state: str
    commit: str | None
    at: AwareDatetime | None = None


class MergeGroup(CaseData):
    """The commit that a merge queue has made of a pull request and of those ahead of it."""

    sha: str
    queued: bool


class Delivery(CaseData):
    repo: str | None = None
    repo_id: int | None = None
    pr: Snapshot | None = None
    retargeted: bool = False
    review: PersonsReview | None = None
    group: MergeGroup | None = None


@dataclass(frozen=True, slots=True)
class Addressed:
    repo: str
    number: int
    contributor: str | None
    delivery: Delivery


def read_delivery(event: str, body: bytes) -> Addressed | None:
    """None if it changes nothing in a review."""
    try:
        if _Action.model_validate_json(body).action not in _ACTIONS:
            return None
        if event == "merge_group":
            return _about_group(_GroupPayload.model_validate_json(body))
        return _about_pull(_PullPayload.model_validate_json(body))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f".{step}" for step in first["loc"]) or "its top"
        raise InvalidInput(
            f"The {event} delivery cannot be read at {place}: {first['msg']}. "
            "The webhook's content type must be application/json."
        ) from None


def snapshot_of(pull: GitHubPull) -> Snapshot:
    return Snapshot(
        at=pull.updated_at,
        open=pull.state == "open",
        head_sha=pull.head.sha,
        base_sha=pull.base.sha,
        target=hashlib.sha256(pull.base.ref.encode()).hexdigest()[:16],
        draft=bool(pull.draft),
    )


def verdict_of(review: GitHubReview) -> PersonsReview | None:
    """None for a comment, and for a review whose author is gone."""
    state = review.state.lower()
    if state not in _VERDICTS or review.user is None or review.user.login == GHOST:
        return None
    by, commit = review.user.login, review.commit_id
    return PersonsReview(id=review.id, by=by, state=state, commit=commit, at=review.submitted_at)


def newest(deliveries: Iterable[Delivery], asked: Snapshot | None) -> Snapshot | None:
    """GitHub's times are whole seconds. What it has just been `asked` settles a tie."""
    told = max(
        (each.pr for each in deliveries if each.pr),
        key=lambda each: (each.at, not each.open, each.head_sha, not each.draft),
        default=None,
    )
    return asked if asked and (told is None or asked.at >= told.at) else told


def queued_commits(deliveries: Iterable[Delivery]) -> list[str]:
    groups = [each.group for each in deliveries if each.group]
    return sorted({each.sha for each in groups} - {each.sha for each in groups if not each.queued})


def standing_reviews(
    deliveries: Collection[Delivery], listed: Iterable[GitHubReview], now: Snapshot
) -> list[PersonsReview]:
    """Each person's last review of this commit, unless it was dismissed. Objections come first.

    GitHub's list has what was never delivered, and a delivery may be ahead of the list.
    """
    told = {each.review.id: each.review for each in deliveries if each.review}
    reviews = told | {each.id: verdict_of(each) for each in listed}
    reviews |= {
        each.review.id: each.review
        for each in deliveries
        if each.review and each.review.state == "dismissed"
    }
    last = {
        review.by: review
        for _, review in sorted(reviews.items())
        if review
        and review.commit == now.head_sha
        and (review.state != "approved" or _has_seen(review, deliveries, now))
    }
    standing = [review for review in last.values() if review.state != "dismissed"]
    return sorted(standing, key=lambda review: (review.state == "approved", review.id))


def _has_seen(review: PersonsReview, deliveries: Collection[Delivery], now: Snapshot) -> bool:
    """Against another branch, the commit brings changes that its approver has not seen."""
    for each in deliveries:
        if each.review and each.pr and each.review.id == review.id:
            return each.pr.target == now.target
    since = _retargeted_by(deliveries, now)
    return since is None or (review.at is not None and review.at > since)


def _retargeted_by(deliveries: Collection[Delivery], now: Snapshot) -> datetime | None:
    """A time since which the pull request has had its present base, if it ever had another."""
    signs = [
        each.pr.at
        for each in deliveries
        if each.pr and (each.retargeted or each.pr.target != now.target)
    ]
    if not signs:
        return None
    alike = [each.pr.at for each in deliveries if each.pr and each.pr.target == now.target]
    return min((at for at in alike if at >= max(signs)), default=now.at)


class _Action(BaseModel):
    action: str


class _PullPayload(_Action):
    repository: GitHubRepository
    pull_request: GitHubPull
    review: GitHubReview | None = None
    changes: dict[str, Any] | None = None


class _GroupPayload(_Action):
    repository: GitHubRepository
    merge_group: GitHubMergeGroup


def _about_pull(payload: _PullPayload) -> Addressed | None:
    repository, pull, review = payload.repository, payload.pull_request, payload.review
    if review and review.user and review.user.login.casefold() == pull.author.casefold():
        return None
    if review and payload.action == "dismissed":
        review = review.model_copy(update={"state": "dismissed"})
    delivery = Delivery(
        repo=repository.full_name,
        repo_id=repository.id,
        pr=snapshot_of(pull),
        retargeted="base" in (payload.changes or ()),
        # An edit says nothing of the base that the review was given against.
        review=verdict_of(review) if review and payload.action != "edited" else None,
    )
    return Addressed(repository.full_name, pull.number, pull.author, delivery)


def _about_group(payload: _GroupPayload) -> Addressed:
    repository, group = payload.repository, payload.merge_group
    kept = MergeGroup(sha=group.head_sha, queued=payload.action == "checks_requested")
    delivery = Delivery(repo=repository.full_name, repo_id=repository.id, group=kept)
    return Addressed(repository.full_name, group.number, None, delivery)
