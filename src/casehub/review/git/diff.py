"""A change, from git's objects alone. Neither the work tree nor `.gitattributes` has a say."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from casehub import InvalidInput
from casehub.review.change import Change, ChangedFile, PullRequest, commit_message
from casehub.review.encodings import Content, decode
from casehub.review.git.command import git, text
from casehub.review.patch import all_lines, changed_lines, compared_lines
from casehub.review.paths import is_judged_anew

_DIFF = ("diff-tree", "-r", "-M", "-l5000", "--no-ext-diff", "--no-textconv", "--no-color")
_RAW = ("--raw", "-z", "--no-abbrev")
# With --text, a change cannot hide a file by marking it binary.
_PATCH = ("--patch", "--text", "--full-index", "-U0", "--inter-hunk-context=0", "--diff-filter=MR")
_INDEX = re.compile(rb"^index (\w+)\.\.(\w+).*\n", re.MULTILINE)
_SHA = re.compile(r"[0-9a-f]{40,64}")
_SUBMODULE = "160000"
_NO_FILE = ("000000", _SUBMODULE)
_STATUSES: dict[str, Literal["added", "modified", "renamed", "deleted"]] = {
    "A": "added",
    "R": "renamed",
    "D": "deleted",
}


@dataclass(frozen=True, slots=True)
class _Entry:
    commit: str
    letter: str
    old_path: str | None
    path: str
    old_blobs: list[str]
    """One for each parent that has the file."""
    blob: str | None
    is_submodule: bool


def read_change(folder: Path, pr: PullRequest) -> Change:
    run = partial(git, folder)
    base = pr.base_sha or text(run("hash-object", "-t", "tree", "--stdin")).strip()
    if not (_SHA.fullmatch(base) and _SHA.fullmatch(pr.head_sha)):
        raise InvalidInput("A change lies between two whole commit hashes.")
    entries = list(_entries(run(*_DIFF, *_RAW, base, pr.head_sha, "--")))
    blobs = _blobs(folder, entries)
    patches = _patches(run(*_DIFF, *_PATCH, base, pr.head_sha, "--"))
    files = [_file(entry, blobs, patches) for entry in entries]
    return Change(
        pr=pr,
        files=files,
        unread_files=sum(file.unread for file in files),
        history=_history(folder, pr, {entry.blob for entry in entries}),
    )


def _file(
    entry: _Entry, blobs: dict[str, bytes], patches: dict[tuple[str, str], bytes]
) -> ChangedFile:
    old_blob = next(iter(entry.old_blobs), None)
    if entry.old_path and is_judged_anew(entry.old_path, entry.path):
        old_blob = None
    old = decode(entry.old_path or entry.path, blobs[old_blob]) if old_blob else Content()
    new = decode(entry.path, blobs[entry.blob]) if entry.blob else Content()
    patch = patches.get((old_blob or "", entry.blob or ""))
    # Git's lines are the text's only where both sides are UTF-8.
    if patch and old.text and new.text and old.encoding == new.encoding == "utf-8":
        added, removed = changed_lines(patch.decode(errors="replace").split("\n"))
    else:
        added, removed = compared_lines(old.text or "", new.text or "")
    return ChangedFile(
        path=entry.path,
        status=_STATUSES.get(entry.letter, "modified"),
        old_path=entry.old_path,
        added=added,
        removed=removed,
        text=new.text,
        encoding=new.encoding,
        unread=entry.is_submodule or (new.unread and entry.blob != old_blob),
    )


def _history(folder: Path, pr: PullRequest, final: set[str | None]) -> dict[str, list[ChangedFile]]:
    """Oldest first. The `final` blobs are left out, since the change itself shows them."""
    selection = [pr.head_sha, *([f"^{pr.base_sha}"] if pr.base_sha else [])]
    form = ("--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%B%x00")
    fields = text(git(folder, "rev-list", *form, *selection, "--")).split("\0")
    history = {
        sha: [commit_message(message)]
        for sha, message in zip(fields[1::3], fields[2::3], strict=True)
    }
    # For a merge, -c lists the files that differ from every parent.
    commits = "".join(f"{sha}\n" for sha in history).encode()
    listed = _entries(git(folder, *_DIFF, *_RAW, "--stdin", "--root", "-c", stdin=commits))
    entries = [entry for entry in listed if entry.blob and entry.blob not in final]
    blobs = _blobs(folder, entries)
    for entry in entries:
        *olds, new = (
            all_lines(decode(entry.path, blobs[blob]).text or "")
            for blob in (*entry.old_blobs, entry.blob or "")
        )
        known = {line.text for old in olds for line in old}
        added = [line for line in new if line.text not in known]
        status = _STATUSES.get(entry.letter, "modified")
        history[entry.commit].append(ChangedFile(path=entry.path, status=status, added=added))
    return history


def _entries(raw: bytes) -> Iterator[_Entry]:
    fields, commit = map(text, raw.split(b"\0")[:-1]), ""
    for header in fields:
        if not header.startswith(":"):
            commit = header
            continue
        *words, status = header.lstrip(":").split()
        modes, hashes = words[: len(words) // 2], words[len(words) // 2 :]
        *olds, blob = (None if m in _NO_FILE else h for m, h in zip(modes, hashes, strict=True))
        old_path = next(fields) if status[0] == "R" and len(olds) == 1 else None
        is_submodule = modes[-1] == _SUBMODULE
        old_blobs = [old for old in olds if old]
        yield _Entry(commit, status[0], old_path, next(fields), old_blobs, blob, is_submodule)


def _blobs(folder: Path, entries: Iterable[_Entry]) -> dict[str, bytes]:
    wanted = {blob for each in entries for blob in (*each.old_blobs, each.blob) if blob}
    if not wanted:
        return {}
    batch = git(folder, "cat-file", "--batch", stdin="".join(f"{b}\n" for b in wanted).encode())
    blobs, at = {}, 0
    while at < len(batch):
        start = batch.index(b"\n", at) + 1
        blob, kind, *size = batch[at:start].decode().split()
        if kind != "blob":
            raise InvalidInput(f"{folder} lacks the object {blob}, and a review fetches nothing.")
        end = start + int(size[0])
        blobs[blob], at = batch[start:end], end + 1
    return blobs


def _patches(output: bytes) -> dict[tuple[str, str], bytes]:
    """By the two blobs, which spares reading git's quoted paths."""
    patches = {}
    for section in output.split(b"\ndiff --git "):
        if index := _INDEX.search(section):
            patches[index[1].decode(), index[2].decode()] = section[index.end() :]
    return patches
