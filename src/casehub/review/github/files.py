"""A pull request's change, from GitHub's list of its files.

GitHub gives no patch for a binary file, a large one, or one that only moved, and may then count
no lines in it either. The list does not tell these apart, so such a file is fetched.
"""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Literal

from casehub.review.change import Change, ChangedFile, PullRequest, commit_message
from casehub.review.encodings import Content, decode
from casehub.review.github.api import MOST_FILES, GitHubApi, GitHubError
from casehub.review.github.deliveries import snapshot_of
from casehub.review.github.payloads import GitHubPull
from casehub.review.patch import all_lines, changed_lines, compared_lines
from casehub.review.paths import data_format, is_judged_anew, is_media, is_python, is_sensitive
from casehub.threads import in_thread

# Each costs up to four requests, of the 5,000 an hour that a token has.
_MOST_FETCHED = 300
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_POINTERS = ("Subproject commit ", "version https://git-lfs.", "oid sha256:")
_STATUSES: dict[str, Literal["added", "renamed", "deleted"]] = {
    "added": "added",
    "copied": "added",
    "renamed": "renamed",
    "removed": "deleted",
}


async def read_change(api: GitHubApi, pr: PullRequest) -> Change:
    repo = await api.present_name(pr.repo, pr.repo_id)
    listed = await api.files(repo, pr.number)
    pull = await api.pull(repo, pr.number)
    _require_same_change(pull, pr)
    reader = _FileReader(api, repo, pr)
    # Pictures come last, so that they cannot use up what code needs.
    files = [
        await reader.read(entry) for entry in sorted(listed, key=lambda e: is_media(e["filename"]))
    ]
    if pull and pull.changed_files is not None:
        unlisted = max(0, pull.changed_files - len(listed))
    else:
        unlisted = len(listed) >= MOST_FILES
    history = await reader.history(listed) if pull and pull.commits else {}
    # The change itself shows all that a lone commit holds.
    unlisted += max(0, ((pull and pull.commits) or 0) - max(len(history), 1))
    unread = unlisted + sum(file.unread for file in files)
    return Change(pr=pr, files=files, unread_files=unread, history=history)


def _require_same_change(pull: GitHubPull | None, pr: PullRequest) -> None:
    """The list is always of the newest commit and base, and must not be taken for another's."""
    if pull and pull.head.sha != pr.head_sha:
        raise GitHubError(f"GitHub lists the files of {pull.head.sha:.12}, not {pr.head_sha:.12}.")
    if pull and pr.target not in (None, snapshot_of(pull).target):
        raise GitHubError("GitHub lists the files against another base branch.")


class _FileReader:
    def __init__(self, api: GitHubApi, repo: str, pr: PullRequest) -> None:
        self._api = api
        self._repo = repo
        self._pr = pr
        self._fetched = 0
        self._merge_base: str | None = None

    async def read(self, entry: dict[str, Any]) -> ChangedFile:
        file = _from_patch(entry)
        if file.status == "deleted":
            return replace(file, unread=bool(entry.get("changes")) and not file.removed)
        if entry.get("sha") == _EMPTY_BLOB:
            return file
        if not _is_whole(entry, file) or is_judged_anew(file.old_path or file.path, file.path):
            return await self._compare(entry, file)
        if any(line.text.startswith(_POINTERS) for line in file.added):
            return replace(file, unread=not is_media(file.path))
        if _needs_text(file):
            return await self._with_text(entry, file)
        return file

    async def history(self, final: list[dict[str, Any]]) -> dict[str, list[ChangedFile]]:
        commits = await self._api.commits(self._repo, self._pr.number)
        shown = {entry.get("sha") for entry in final}
        history = {}
        for commit in commits:
            history[commit["sha"]] = files = [commit_message(commit["commit"]["message"])]
            # GitHub compares a merge with its first parent, and so lists the base branch's work.
            if len(commits) > 1 and len(commit["parents"]) < 2:
                for entry in await self._api.files_of_commit(self._repo, commit["sha"]):
                    if entry["status"] != "removed" and entry.get("sha") not in shown:
                        files.append(await self._earlier(entry))
        return history

    async def _earlier(self, entry: dict[str, Any]) -> ChangedFile:
        file = _from_patch(entry)
        if _is_whole(entry, file) or file.status == "renamed" or not self._may_fetch():
            return file
        content = await self._content(file.path, entry.get("sha"))
        return replace(file, added=all_lines(content.text or ""))

    async def _with_text(self, entry: dict[str, Any], file: ChangedFile) -> ChangedFile:
        if file.status == "added" and not is_python(file.path):
            return replace(file, text="".join(f"{line.text}\n" for line in file.added))
        new = await self._content(file.path, entry.get("sha") if self._may_fetch() else None)
        return replace(file, text=new.text, encoding=new.encoding, unread=new.unread)

    async def _compare(self, entry: dict[str, Any], file: ChangedFile) -> ChangedFile:
        old_path = file.old_path or file.path
        if not self._may_fetch():
            return replace(file, unread=not is_media(file.path))
        sha = entry.get("sha") or await self._api.blob_sha(self._repo, file.path, self._pr.head_sha)
        is_new = file.status == "added" or is_judged_anew(old_path, file.path)
        old_sha = None if is_new else await self._old_blob(old_path)
        if sha and sha == old_sha:
            return file
        new = await self._content(file.path, sha)
        if new.text is None:
            return replace(file, unread=new.unread)
        old = Content() if is_new else await self._content(old_path, old_sha)
        added, removed = await in_thread(compared_lines, old.text or "", new.text)
        unread = new.unread or (not is_new and old_sha is None)
        return replace(
            file, added=added, removed=removed, text=new.text, encoding=new.encoding, unread=unread
        )

    async def _old_blob(self, path: str) -> str | None:
        if self._merge_base is None:
            base = self._pr.base_sha or ""
            self._merge_base = await self._api.merge_base(self._repo, base, self._pr.head_sha)
        return await self._api.blob_sha(self._repo, path, self._merge_base)

    async def _content(self, path: str, sha: str | None) -> Content:
        raw = await self._api.blob(self._repo, sha) if sha else None
        return Content(unread=not is_media(path)) if raw is None else decode(path, raw)

    def _may_fetch(self) -> bool:
        self._fetched += 1
        return self._fetched <= _MOST_FETCHED


def _from_patch(entry: dict[str, Any]) -> ChangedFile:
    added, removed = changed_lines((entry.get("patch") or "").split("\n"))
    return ChangedFile(
        path=entry["filename"],
        status=_STATUSES.get(entry["status"], "modified"),
        old_path=entry.get("previous_filename") if entry["status"] == "renamed" else None,
        added=added,
        removed=removed,
    )


def _is_whole(entry: dict[str, Any], file: ChangedFile) -> bool:
    """Whether its patch is there, has every line, and was UTF-8."""
    patch = entry.get("patch")
    if not patch or "\0" in patch or "\ufffd" in patch:
        return False
    return bool(len(file.added) + len(file.removed) >= entry.get("changes", 0))


def _needs_text(file: ChangedFile) -> bool:
    """For its syntax, or for the header of a key. A script may have no suffix."""
    path = file.path
    has_syntax = is_python(path) or data_format(path) is not None
    return has_syntax or is_sensitive(path) or not PurePosixPath(path).suffix
