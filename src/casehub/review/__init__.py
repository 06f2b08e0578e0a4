"""Pull-request review with a memory: an application built on casehub's public names."""

from casehub.review.application import ReviewApplication
from casehub.review.change import Change, ChangedFile, Line, PullRequest
from casehub.review.emitter import review_facts
from casehub.review.events import ReviewCompletedEvent, ReviewOutcome
from casehub.review.findings import Finding, Review
from casehub.review.observer import ReviewOutcomeObserver
from casehub.review.paths import module_of
from casehub.review.recaller import MemoryContext, recall
from casehub.review.reviewers.model import model_reviewer

__all__ = [
    "Change",
    "ChangedFile",
    "Finding",
    "Line",
    "MemoryContext",
    "PullRequest",
    "Review",
    "ReviewApplication",
    "ReviewCompletedEvent",
    "ReviewOutcome",
    "ReviewOutcomeObserver",
    "model_reviewer",
    "module_of",
    "recall",
    "review_facts",
]
