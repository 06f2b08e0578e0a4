"""The style review: Ruff's rules for likely mistakes, which hold in any project's style."""

from casehub import Decline, worker
from casehub.review.change import Change
from casehub.review.findings import Finding, Review
from casehub.review.paths import is_product, is_python
from casehub.review.reviewers import ruff

# These depend on a project's frameworks, or on its oldest Python.
_IGNORED = "B008,B905,B911,B912"


@worker("style-review", name="ruff", attempts=2, concurrency=4)
def review_style(change: Change) -> Review:
    if not any(is_python(file.path) and file.added and file.text for file in change.files):
        raise Decline("It judges only Python.")
    return Review(
        findings=[
            Finding(
                path=found.path,
                line=found.line.number,
                rule=found.rule,
                message=found.message,
                serious=found.rule == "invalid-syntax" and is_product(found.path),
            )
            for found in ruff.check(change.files, "--select=E4,E7,F,B", f"--ignore={_IGNORED}")
        ]
    )
