"""A repository's commits, seen as pull requests."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from casehub import InvalidInput
from casehub.review.change import PullRequest
from casehub.review.git.command import GitRefused, git, text
from casehub.review.paths import printable

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")
_HOSTED = re.compile(r"(?:\w+://[^/]+/|[^/:]+:(?!//))(?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_NO_REPLY = re.compile(r"(?:\d+\+)?(.+)@users\.noreply\.github\.com", re.IGNORECASE)
_NUMBER = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$")
_LAST_DATE = 253_402_214_400


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: list[str]
    date: datetime
    login: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Repository:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        if not self.path.is_dir():
            raise InvalidInput(f"{path} is not a folder. Name a git repository.")
        try:
            found = git(self.path, "rev-parse", "--git-common-dir")
        except GitRefused as error:
            if "not a git repository" not in str(error):
                raise
            raise InvalidInput(f"{path} is not a git repository, nor inside one.") from None
        self.git_dir = (self.path / os.fsdecode(found.removesuffix(b"\n"))).resolve()
        self.name = self._name()

    def proposal(self, base: str | None, head: str) -> PullRequest:
        """`head` against its merge base with `base`, or with the default branch.

        Where `head` is on the default branch already, that is its last commit.
        """
        [tip] = self._commits("--max-count=1", self._resolve(head))
        other = self._default_branch() if base is None else self._resolve(base)
        try:
            fork = self._line("merge-base", other, tip.sha)
        except GitRefused:
            raise InvalidInput(
                f'"{head}" has no commit in common with {base or "the default branch"} in '
                f"{self.path}. Choose another --base, or fetch more history."
            ) from None
        if fork != tip.sha:
            return self._pull_request(tip, fork, tip.login)
        if base is not None:
            raise InvalidInput(f'There is nothing to review: "{base}" already has "{head}".')
        if self._is_cut_off(tip):
            raise InvalidInput(f"{self.path} is too shallow to show what {head} changed.")
        return self._as_landed(tip)

    def history(self, count: int, head: str) -> list[Commit]:
        """The last first-parent commits, oldest first."""
        limit = f"--max-count={min(count, 2**31 - 1)}"
        commits = self._commits("--first-parent", limit, self._resolve(head))
        return [commit for commit in reversed(commits) if not self._is_cut_off(commit)]

    def merged(self, commit: Commit) -> PullRequest:
        return self._as_landed(commit).model_copy(update={"merged": True, "date": commit.date})

    def brought_by(self, commit: Commit) -> list[Commit]:
        """The commit itself and, for a merge, those of its branch."""
        if len(commit.parents) < 2:
            return [commit]
        return self._commits(commit.sha, f"^{commit.parents[0]}")

    def find(self, revision: str) -> str | None:
        with suppress(GitRefused):
            found = self._line("rev-parse", "--verify", "--end-of-options", revision)
            if found.isalnum():  # Unlike ^main.
                return self._line("rev-parse", "--verify", f"{found}^{{commit}}")
        return None

    def _resolve(self, revision: str) -> str:
        if sha := self.find(revision):
            return sha
        hint = " It has no commits yet." if revision == "HEAD" else ""
        raise InvalidInput(f'{self.path} has no commit called "{revision}".{hint}')

    def _as_landed(self, commit: Commit) -> PullRequest:
        """A merge is the work of whoever wrote the branch, not of whoever merged it."""
        author = commit
        if len(commit.parents) > 1:
            [author] = self._commits("--max-count=1", commit.parents[1])
        return self._pull_request(commit, next(iter(commit.parents), None), author.login)

    def _pull_request(self, tip: Commit, base: str | None, login: str) -> PullRequest:
        numbered = _NUMBER.search(tip.subject)
        return PullRequest(
            repo=self.name,
            number=int(numbered[1] or numbered[2]) if numbered else tip.sha[:10],
            contributor=login,
            head_sha=tip.sha,
            base_sha=base,
        )

    def _is_cut_off(self, commit: Commit) -> bool:
        """A shallow clone's oldest commit would seem to have written every file."""
        if commit.parents:
            return False
        header = git(self.path, "cat-file", "commit", commit.sha).partition(b"\n\n")[0]
        return b"\nparent " in header

    def _commits(self, *selection: str) -> list[Commit]:
        form = "--format=%x00%H%x00%P%x00%ct%x00%aE%x00%aN%x00%B%x00"
        listed = git(self.path, "rev-list", "--encoding=UTF-8", form, *selection, "--")
        fields = text(listed).split("\0")
        rows = (fields[at : at + 6] for at in range(1, len(fields) - 1, 7))
        return [
            Commit(sha, parents.split(), _date(time), _login(email, name), message)
            for sha, parents, time, email, name, message in rows
        ]

    def _default_branch(self) -> str:
        for branch in _DEFAULT_BRANCHES:
            if sha := self.find(branch):
                return sha
        raise InvalidInput(f"{self.path} has no branch main or master. Say --base BRANCH.")

    def _name(self) -> str:
        """`owner/repo` by its origin, else its folder's name."""
        with suppress(GitRefused):
            if hosted := _HOSTED.fullmatch(self._line("config", "--get", "remote.origin.url")):
                return hosted[1][:200]
        folder = self.git_dir.parent if self.git_dir.name == ".git" else self.git_dir
        return f"local/{printable(folder.name.removesuffix('.git'))[:200]}"

    def _line(self, *arguments: str) -> str:
        return text(git(self.path, *arguments)).strip()


def _login(email: str, name: str) -> str:
    """The GitHub login where the address shows it. Else the whole address, since two people may
    share the part before the @."""
    hidden = _NO_REPLY.fullmatch(email)
    return printable(hidden[1] if hidden else email.lower() or name or "unknown")[:200]


def _date(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), _LAST_DATE), UTC)
