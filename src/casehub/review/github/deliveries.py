"""From a webhook's payload to the few fields that are kept, and what those add up to.

Deliveries come in any order, so each is kept as what was so at some time, and never as a step.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from casehub import InvalidInput
from casehub.review.change import CaseData, PullRequest

EVENTS = ("pull_request", "pull_request_review")

_ACTIONS = (
    *("opened", "reopened", "synchronize", "edited", "ready_for_review", "closed"),
    *("submitted", "dismissed"),
)
_VERDICTS = ("approved", "changes_requested", "dismissed")

# These go into URLs and entity ids.
_Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
_Login = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]-]{0,99}$")]
_Repo = Annotated[str, Field(pattern=r"^[\w-][\w.-]*/\.*[\w-][\w.-]*$", max_length=200)]


class Snapshot(CaseData):
    """A pull request at one time."""

    at: AwareDatetime
    open: bool
    head_sha: str
    base_sha: str
    target: str
    """A digest of the base branch's name, which may hold somebody's login."""


class PersonsReview(CaseData):
    id: int
    by: str
    state: str
    commit: str | None


class Delivery(CaseData):
    pr: Snapshot
    review: PersonsReview | None = None


@dataclass(frozen=True, slots=True)
class Addressed:
    repo: str
    number: int
    contributor: str
    delivery: Delivery


def read_delivery(event: str, body: bytes) -> Addressed | None:
    """None if it changes nothing in a review."""
    try:
        if _Action.model_validate_json(body).action not in _ACTIONS:
            return None
        payload = _Payload.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f".{step}" for step in first["loc"]) or "its top"
        raise InvalidInput(
            f"The {event} delivery cannot be read at {place}: {first['msg']}. "
            "The webhook's content type must be application/json."
        ) from None
    pull, review = payload.pull_request, None
    if given := payload.review:
        state = "dismissed" if payload.action == "dismissed" else given.state.lower()
        if state not in _VERDICTS or given.user is None:
            return None
        if given.user.login.casefold() == pull.user.login.casefold():
            return None
        review = PersonsReview(
            id=given.id, by=given.user.login, state=state, commit=given.commit_id
        )
    delivery = Delivery(pr=pull.snapshot(), review=review)
    return Addressed(payload.repository.full_name, pull.number, pull.user.login, delivery)


def newest(snapshots: Iterable[Snapshot], asked: Snapshot | None) -> Snapshot:
    """GitHub's times are whole seconds. What it has just been `asked` settles a tie."""
    told = max(snapshots, key=lambda each: (each.at, not each.open, each.head_sha))
    return asked if asked and asked.at >= told.at else told


def standing_reviews(deliveries: Iterable[Delivery], pr: PullRequest) -> list[PersonsReview]:
    """Each person's last review of this commit, unless it was dismissed. Objections come first."""
    reviews = [
        each.review
        for each in deliveries
        if each.review
        and each.review.commit == pr.head_sha
        # Against another branch, the commit brings changes that its approver has not seen.
        and (each.pr.target == pr.target or each.review.state != "approved")
    ]
    in_order = sorted(reviews, key=lambda review: (review.id, review.state == "dismissed"))
    last = {review.by: review for review in in_order}
    standing = [review for review in last.values() if review.state != "dismissed"]
    return sorted(standing, key=lambda review: (review.state == "approved", review.id))


class _User(BaseModel):
    login: _Login


class _Branch(BaseModel):
    sha: _Sha
    ref: str = ""


class GitHubPull(BaseModel):
    """As a webhook and the API both give it."""

    number: int
    state: str
    updated_at: AwareDatetime
    user: _User
    head: _Branch
    base: _Branch
    changed_files: int | None = None

    def snapshot(self) -> Snapshot:
        return Snapshot(
            at=self.updated_at,
            open=self.state == "open",
            head_sha=self.head.sha,
            base_sha=self.base.sha,
            target=hashlib.sha256(self.base.ref.encode()).hexdigest()[:16],
        )


class _Review(BaseModel):
    id: int
    state: str
    user: _User | None
    commit_id: _Sha | None


class _Repository(BaseModel):
    full_name: _Repo


class _Action(BaseModel):
    action: str


class _Payload(_Action):
    repository: _Repository
    pull_request: GitHubPull
    review: _Review | None = None
