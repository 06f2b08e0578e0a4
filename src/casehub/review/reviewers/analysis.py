"""The first look at a change, which decides what other reviews it needs."""

from typing import Any

from casehub import worker
from casehub.review.change import Change
from casehub.review.paths import is_code, is_sensitive, modules_of
from casehub.review.reviewers.security import deserves_a_look

_MOST_PATHS = 50


@worker("diff-analysis", name="diff-analysis", attempts=2, concurrency=4)
def analyse_diff(change: Change) -> dict[str, Any]:
    sensitive = {path for path in change.paths if is_sensitive(path)}
    sensitive |= {file.path for file in change.files if deserves_a_look(file)}
    return {
        "files": len(change.files),
        "unreadFiles": change.unread_files,
        "linesChanged": change.lines_changed,
        "modules": modules_of(change.paths),
        "hasCode": any(is_code(file.path) and file.added for file in change.files),
        "sensitive": bool(sensitive),
        "sensitivePaths": sorted(sensitive)[:_MOST_PATHS],
    }
