"""The first look at a change, which decides what other reviews it needs."""

from typing import Any

from casehub import worker
from casehub.review.change import Change
from casehub.review.paths import is_code, is_sensitive, modules_of
from casehub.review.reviewers.secrets.scanner import has_secret
from casehub.review.reviewers.security import deserves_a_look
from casehub.review.reviewers.syntax import can_parse

_MOST_PATHS = 50


@worker("diff-analysis", name="diff-analysis", attempts=2, concurrency=4)
def analyse_diff(change: Change) -> dict[str, Any]:
    sensitive = {path for path in change.paths if is_sensitive(path)}
    sensitive |= {file.path for file in change.files if deserves_a_look(file)}
    earlier = (file for files in change.history.values() for file in files)
    sensitive |= {file.path for file in earlier if has_secret(file)}
    return {
        "files": len(change.files),
        "unreadFiles": change.unread_files,
        "unreadPaths": [file.path for file in change.files if file.unread][:_MOST_PATHS],
        "linesChanged": change.lines_changed,
        "modules": modules_of(change.paths),
        "hasCode": any(
            (is_code(file.path) and file.added) or can_parse(file) for file in change.files
        ),
        "sensitive": bool(sensitive),
        "sensitivePaths": sorted(sensitive)[:_MOST_PATHS],
    }
