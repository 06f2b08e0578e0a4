"""The typed event between the observer, which knows a case's keys, and all that does not."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from casehub.review.change import PullRequest


class ReviewOutcome(StrEnum):
    """Whether a review took place. What it found is the detail."""

    COMPLETED = "COMPLETED"
    DECLINED = "DECLINED"
    FAILED = "FAILED"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewCompletedEvent:
    tenant: str
    case_id: str
    pr: PullRequest
    capability: str
    reviewer: str
    """The real worker or person."""
    by_person: bool
    outcome: ReviewOutcome
    detail: str | None
    """In lower case, such as `approved` or `rejected`."""
    at: datetime
