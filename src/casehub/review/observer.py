"""Hears of finished reviews and remembers them. No other code knows where a verdict lies."""

from typing import Any, TypeAlias

from pydantic import ValidationError

from casehub import Hub, Observer, PlanItemCompleted, PlanItemDeclined, PlanItemFailed, observer
from casehub.review.change import PullRequest
from casehub.review.emitter import review_facts
from casehub.review.events import ReviewCompletedEvent, ReviewOutcome
from casehub.review.paths import modules_of
from casehub.review.reading import is_source_failure

_Ending: TypeAlias = PlanItemCompleted | PlanItemDeclined | PlanItemFailed

_APPROVAL = "humanApproval"


class ReviewOutcomeObserver:
    """Open a hub with `observers=[ReviewOutcomeObserver().observer]`."""

    def __init__(self) -> None:
        listen = observer(
            PlanItemCompleted, PlanItemDeclined, PlanItemFailed, name="review-outcomes"
        )
        self.observer: Observer[..., Any] = listen(self._remember)

    def translate(self, event: _Ending, pr: object) -> ReviewCompletedEvent | None:
        """`pr` is the case's `.pr`. None if the event is not of a review of a pull request."""
        pull_request = _pull_request(pr)
        if pull_request is None or not _is_review(event):
            return None
        return ReviewCompletedEvent(
            tenant=event.tenant,
            case_id=event.case_id,
            pr=pull_request,
            capability=event.capability or event.binding,
            reviewer=event.actor,
            by_person=event.via in ("task", "signal"),
            outcome=_outcome(event),
            detail=_detail(event.output) if isinstance(event, PlanItemCompleted) else None,
            at=pull_request.date or event.at,
        )

    async def _remember(self, event: _Ending, hub: Hub) -> None:
        if not _is_review(event):
            return
        # The input says which commit was reviewed, while the case may have moved on to the next.
        pr = event.input.get("pr") if isinstance(event.input, dict) else None
        if _pull_request(pr) is None:
            pr = (await hub.case(event.case_id).view()).working.get("pr")
        if review := self.translate(event, pr):
            for failure in (await hub.memory.store_all(review_facts(review))).failures:
                raise failure.error


def verdicts(working: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The results of the reviews in a working panel, or in a binding's output, by name."""
    named = {
        key.removesuffix("Review"): value
        for key, value in working.items()
        if key.endswith("Review")
    }
    named["person"] = working.get(_APPROVAL)
    return {name: result for name, result in named.items() if isinstance(result, dict)}


def _is_review(event: _Ending) -> bool:
    if isinstance(event, PlanItemFailed) and is_source_failure(event.reason):
        return False  # No reviewer got to see the change.
    if (event.capability or "").endswith("-review"):
        return True
    return isinstance(event, PlanItemCompleted) and bool(verdicts(event.output))


def _outcome(event: _Ending) -> ReviewOutcome:
    if isinstance(event, PlanItemCompleted):
        return ReviewOutcome.COMPLETED
    return ReviewOutcome.DECLINED if isinstance(event, PlanItemDeclined) else ReviewOutcome.FAILED


def _detail(output: dict[str, Any]) -> str | None:
    for result in verdicts(output).values():
        # Older definitions keep a person's answer in `status`.
        if isinstance(detail := result.get("outcome") or result.get("status"), str):
            return detail.lower()
    return None


def _pull_request(pr: object) -> PullRequest | None:
    if not isinstance(pr, dict):
        return None
    try:
        # Older definitions have `id` and `changedPaths`.
        older = {"number": pr.get("id"), "modules": modules_of(pr.get("changedPaths") or ())}
        return PullRequest.model_validate(older | pr)
    except (ValidationError, TypeError, AttributeError):
        return None
