"""The style review: syntax, and Ruff's rules for likely mistakes, which hold in any style."""

from casehub import Decline, worker
from casehub.review.change import Change
from casehub.review.findings import Finding, Review
from casehub.review.reviewers import ruff
from casehub.review.reviewers.syntax import can_parse, syntax_errors

# These depend on a project's frameworks, or on its oldest Python.
_IGNORED = "B008,B905,B911,B912"


@worker("style-review", name="ruff", attempts=2, concurrency=4)
def review_style(change: Change) -> Review:
    if not any(map(can_parse, change.files)):
        raise Decline("It judges only Python, JSON, TOML, YAML and XML.")
    errors = list(syntax_errors(change.files))
    broken = {error.path for error in errors}
    sound = [file for file in change.files if file.path not in broken]
    advice = [
        Finding(path=found.path, line=found.line.number, rule=found.rule, message=found.message)
        for found in ruff.check(sound, "--select=E4,E7,F,B", f"--ignore={_IGNORED}")
    ]
    return Review(findings=[*errors, *advice])
