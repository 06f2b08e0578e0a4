"""A pull request's change, from GitHub's list of its files."""

from typing import Any, Literal

from casehub.review.change import Change, ChangedFile, PullRequest
from casehub.review.github.api import MOST_FILES, GitHubApi, GitHubError
from casehub.review.patch import changed_lines
from casehub.review.paths import is_code, is_python

# Ruff needs whole files, and each costs a request.
_MOST_BLOBS = 300
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_STATUSES: dict[str, Literal["added", "renamed", "deleted"]] = {
    "added": "added",
    "copied": "added",
    "renamed": "renamed",
    "removed": "deleted",
}


async def read_change(api: GitHubApi, pr: PullRequest) -> Change:
    listed = await api.files(pr.repo, pr.number)
    # The list is always of the newest commit, and must not be taken for another's.
    pull = await api.pull(pr.repo, pr.number)
    if pull and pull.head.sha != pr.head_sha:
        raise GitHubError(f"GitHub lists the files of {pull.head.sha:.12}, not {pr.head_sha:.12}.")
    files, blobs, unread = [], 0, 0
    if len(listed) >= MOST_FILES:
        unread = max(1, ((pull and pull.changed_files) or 0) - len(listed))
    for entry in listed:
        added, removed = changed_lines((entry.get("patch") or "").split("\n"))
        wanted, blob = is_python(entry["filename"]) and bool(added), None
        if wanted and blobs < _MOST_BLOBS and entry.get("sha"):
            blob, blobs = await api.blob(pr.repo, entry["sha"]), blobs + 1
        unread += _is_withheld(entry) or (wanted and blob is None)
        files.append(
            ChangedFile(
                path=entry["filename"],
                status=_STATUSES.get(entry["status"], "modified"),
                old_path=entry.get("previous_filename"),
                added=added,
                removed=removed,
                text=None if blob is None else blob.decode(errors="replace"),
            )
        )
    return Change(pr=pr, files=files, unread_files=unread)


def _is_withheld(entry: dict[str, Any]) -> bool:
    """GitHub leaves out a patch that is too large, and may then also count no lines in it."""
    if entry.get("patch"):
        return False
    written = entry["status"] in ("added", "modified") and entry.get("sha") != _EMPTY_BLOB
    return bool(entry.get("changes")) or (written and is_code(entry["filename"]))
