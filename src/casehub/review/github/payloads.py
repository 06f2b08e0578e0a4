"""The fields that a review reads of GitHub's objects, as a webhook and the API both give them."""

from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field

# These go into URLs and entity ids.
_Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
_Login = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]-]{0,99}$")]
_Repo = Annotated[str, Field(pattern=r"^[\w-][\w.-]*/\.*[\w-][\w.-]*$", max_length=200)]

GHOST = "ghost"
"""GitHub's name for whoever has deleted their account."""


class _User(BaseModel):
    login: _Login


class _Branch(BaseModel):
    sha: _Sha
    ref: str = ""


class GitHubRepository(BaseModel):
    id: int | None = None
    full_name: _Repo


class GitHubPull(BaseModel):
    number: int
    state: str
    draft: bool | None = None
    updated_at: AwareDatetime
    user: _User | None
    head: _Branch
    base: _Branch
    changed_files: int | None = None
    commits: int | None = None

    @property
    def author(self) -> str:
        return self.user.login if self.user else GHOST


class GitHubReview(BaseModel):
    id: int
    state: str
    user: _User | None
    commit_id: _Sha | None
    submitted_at: AwareDatetime | None = None


class GitHubMergeGroup(BaseModel):
    head_sha: _Sha
    head_ref: Annotated[str, Field(pattern=r"/pr-\d{1,9}-[0-9a-f]+$")]

    @property
    def number(self) -> int:
        """Of the pull request that it adds to the queue."""
        return int(self.head_ref.split("-")[-2])
