"""What a reviewer answers."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

_MOST_FINDINGS = 200


class Finding(BaseModel):
    """Only a serious finding rejects. The rest is advice."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    message: str
    path: str | None = None
    line: int | None = None
    rule: str | None = None
    serious: bool = False


class Review(BaseModel):
    """A reviewer may also reject with no finding, but cannot approve a serious one."""

    # A misspelt key must not pass for an approval.
    model_config = ConfigDict(frozen=True, extra="forbid")

    findings: Sequence[Finding] = ()
    outcome: Literal["APPROVED", "REJECTED"] = "APPROVED"


def as_result(review: Review) -> dict[str, Any]:
    """What the case keeps: the outcome, and a bounded number of findings, the serious first."""
    findings = sorted(
        set(review.findings),
        key=lambda each: (not each.serious, each.path or "", each.line or 0, each.message),
    )
    return {
        "outcome": "REJECTED" if any(each.serious for each in findings) else review.outcome,
        "findings": [each.model_dump() for each in findings[:_MOST_FINDINGS]],
        "omitted": max(0, len(findings) - _MOST_FINDINGS),
    }
