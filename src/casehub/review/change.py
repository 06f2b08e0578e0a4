"""What is reviewed: a pull request, which a case holds, and its change, which no case does.

A change's text may hold secrets and anybody's name, so it is read from its source when a reviewer
needs it, and is never stored.
"""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from casehub import CasehubError
from casehub.review.paths import is_python, modules_of

_PYTHON_SCRIPT = re.compile(r"#!.*\b(python|uv run)")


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
    repo_id: int | None = None
    """The host's number for the repository, which outlasts its name."""
    draft: bool = False
    """Its author is not ready for a person to be asked."""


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
    """The whole new file. None if it is binary or deleted; from GitHub, also for most others."""
    encoding: str = "utf-8"
    """What `text` was read as."""
    unread: bool = False
    """It may hold more than its lines show, as an archive or a submodule does."""


def holds_python(file: ChangedFile) -> bool:
    """By its name, or by its first line."""
    return is_python(file.path) or bool(_PYTHON_SCRIPT.match(file.text or ""))


def commit_message(text: str) -> ChangedFile:
    """As an entry of `Change.history`."""
    lines = [Line(number, line) for number, line in enumerate(text.split("\n"), 1)]
    return ChangedFile(path="(commit message)", status="added", added=lines)


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    pr: PullRequest
    files: Sequence[ChangedFile]
    unread_files: int = 0
    """How many files the source could not give in full."""
    history: Mapping[str, Sequence[ChangedFile]] = field(default_factory=dict)
    """What each commit of the branch added, by its hash. A later one may have removed it."""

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


class SourceUnavailable(CasehubError):
    """A source cannot give the change now, but may later."""


def cache_recent(source: ChangeSource, *, most: int = 8) -> ChangeSource:
    """Several reviewers read each change, and its source is asked once."""
    recent: dict[tuple[object, ...], Change] = {}

    async def read(pr: PullRequest) -> Change:
        key = pr.repo, pr.repo_id, pr.number, pr.target, pr.base_sha, pr.head_sha
        change = recent[key] = recent.pop(key) if key in recent else await source(pr)
        if len(recent) > most:
            del recent[next(iter(recent))]
        return replace(change, pr=pr)

    return read
