"""A change, from git's objects alone. Neither the work tree nor `.gitattributes` has a say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from casehub import InvalidInput
from casehub.review.change import Change, ChangedFile, Line, PullRequest
from casehub.review.git.command import git, text
from casehub.review.patch import all_lines, changed_lines

_DIFF = ("diff-tree", "-r", "-M", "-l5000", "--no-ext-diff", "--no-textconv", "--no-color")
# With --text, a change cannot hide a file by marking it binary.
_PATCH = ("--patch", "--text", "--full-index", "-U0", "--inter-hunk-context=0", "--diff-filter=MR")
_INDEX = re.compile(rb"^index (\w+)\.\.(\w+).*\n", re.MULTILINE)
_SHA = re.compile(r"[0-9a-f]{40,64}")
_NO_FILE = ("000000", "160000")  # Nothing, or a submodule.
_SNIFFED = 8000
_STATUSES: dict[str, Literal["added", "renamed", "deleted"]] = {
    "A": "added",
    "R": "renamed",
    "D": "deleted",
}


@dataclass(frozen=True, slots=True)
class _Entry:
    letter: str
    old_path: str | None
    path: str
    old_blob: str | None
    blob: str | None


def read_change(folder: Path, pr: PullRequest) -> Change:
    run = partial(git, folder)
    base = pr.base_sha or text(run("hash-object", "-t", "tree", "--stdin")).strip()
    if not (_SHA.fullmatch(base) and _SHA.fullmatch(pr.head_sha)):
        raise InvalidInput("A change lies between two whole commit hashes.")
    entries = list(_entries(run(*_DIFF, "--raw", "-z", "--no-abbrev", base, pr.head_sha, "--")))
    texts = _texts(
        folder, {blob for each in entries for blob in (each.old_blob, each.blob) if blob}
    )
    patches = _patches(run(*_DIFF, *_PATCH, base, pr.head_sha, "--"))
    return Change(pr=pr, files=[_file(entry, texts, patches) for entry in entries])


def _file(
    entry: _Entry, texts: dict[str, str], patches: dict[tuple[str, str], bytes]
) -> ChangedFile:
    old, new = texts.get(entry.old_blob or ""), texts.get(entry.blob or "")
    patch = patches.get((entry.old_blob or "", entry.blob or ""))
    added: list[Line]
    if entry.old_blob == entry.blob:
        added, removed = [], list[Line]()
    elif old is None or new is None or patch is None:
        added, removed = all_lines(new or ""), all_lines(old or "")
    else:
        added, removed = changed_lines(patch.decode(errors="replace").split("\n"))
    return ChangedFile(
        path=entry.path,
        status=_STATUSES.get(entry.letter, "modified"),
        old_path=entry.old_path,
        added=added,
        removed=removed,
        text=new,
    )


def _entries(raw: bytes) -> Iterator[_Entry]:
    fields = map(text, raw.split(b"\0")[:-1])
    for header in fields:
        old_mode, mode, old_blob, blob, status = header.removeprefix(":").split()
        old_path = next(fields) if status[0] == "R" else None
        yield _Entry(
            status[0],
            old_path,
            next(fields),
            None if old_mode in _NO_FILE else old_blob,
            None if mode in _NO_FILE else blob,
        )


def _texts(folder: Path, blobs: set[str]) -> dict[str, str]:
    """Of those that are not binary."""
    batch = git(folder, "cat-file", "--batch", stdin="".join(f"{b}\n" for b in blobs).encode())
    texts, at = {}, 0
    while at < len(batch):
        start = batch.index(b"\n", at) + 1
        blob, kind, *size = batch[at:start].decode().split()
        if kind != "blob":
            raise InvalidInput(f"{folder} lacks the object {blob}, and a review fetches nothing.")
        end = start + int(size[0])
        if batch.find(b"\0", start, min(end, start + _SNIFFED)) < 0:
            texts[blob] = batch[start:end].decode(errors="replace")
        at = end + 1
    return texts


def _patches(output: bytes) -> dict[tuple[str, str], bytes]:
    """By the two blobs, which spares reading git's quoted paths."""
    patches = {}
    for section in output.split(b"\ndiff --git "):
        if index := _INDEX.search(section):
            patches[index[1].decode(), index[2].decode()] = section[index.end() :]
    return patches
