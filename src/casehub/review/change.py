"""What is reviewed: a pull request, which a case holds, and its change, which no case does.

A change's text may hold secrets and anybody's name, so it is read from its source when a reviewer
needs it, and is never stored.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from casehub.review.paths import modules_of


class CaseData(BaseModel):
    """Python's names outside a case, and camel case inside it."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class PullRequest(CaseData):
    """`.pr` in a case. It has no title or message, since those name other people."""

    repo: str
    number: int | str
    """A commit that came by no pull request has its short hash here."""
    contributor: str
    head_sha: str
    base_sha: str | None = None
    """None for a first commit."""
    target: str | None = None
    """Stands for the branch that it is to be merged into."""
    open: bool = False
    """More commits may come, so a verdict does not end the case."""
    merged: bool = False
    date: datetime | None = None
    """When it happened, if not now."""
    modules: tuple[str, ...] = ()
    lines_changed: int = 0


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangedFile:
    path: str
    status: Literal["added", "modified", "renamed", "deleted"]
    old_path: str | None = None
    added: Sequence[Line] = ()
    removed: Sequence[Line] = ()
    text: str | None = None
    """The whole new file. None if it is binary or deleted; from GitHub, for all but Python."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    pr: PullRequest
    files: Sequence[ChangedFile]
    unread_files: int = 0
    """How many files the source could not give in full."""

    @property
    def lines_changed(self) -> int:
        return sum(len(file.added) + len(file.removed) for file in self.files)

    @property
    def paths(self) -> list[str]:
        """A renamed file counts where it was and where it is."""
        return [path for file in self.files for path in (file.old_path, file.path) if path]

    @property
    def measured_pr(self) -> PullRequest:
        measures = {"modules": modules_of(self.paths), "lines_changed": self.lines_changed}
        return self.pr.model_copy(update=measures)


ChangeSource: TypeAlias = Callable[[PullRequest], Awaitable[Change]]


def cache_recent(source: ChangeSource, *, most: int = 8) -> ChangeSource:
    """Several reviewers read each change, and its source is asked once."""
    recent: dict[tuple[object, ...], Change] = {}

    async def read(pr: PullRequest) -> Change:
        key = pr.repo, pr.number, pr.target, pr.base_sha, pr.head_sha
        change = recent[key] = recent.pop(key) if key in recent else await source(pr)
        if len(recent) > most:
            del recent[next(iter(recent))]
        return Change(pr=pr, files=change.files, unread_files=change.unread_files)

    return read
