"""What the author of a plan has said, kept as it was said until the plan is compiled."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict

from casehub.jobs.options import Seconds
from casehub.plans.conditions.source import Source
from casehub.plans.mistakes import Site

Formula: TypeAlias = Callable[..., object] | str
"""A lambda over facts. Text is jq, except where text is wanted: there it is a template."""
Written: TypeAlias = Source | str
"""A formula, with its function's source at hand."""
Names: TypeAlias = str | Sequence[str]


class Gate(TypedDict, total=False):
    """Who approves a worker's work before it begins. The keys mean what they do for a task."""

    title: str
    shows: Names
    when: Formula
    groups: Names
    users: Names | Callable[..., object]
    not_by: Names
    due: Seconds | Callable[..., object]
    escalate_to: Names
    priority: float | Callable[..., object]


class WorkerOptions(TypedDict, total=False):
    name: str
    when: Formula
    each: Formula
    key: Formula
    once: bool
    undo: Callable[..., object]
    gate: Gate
    after: Seconds
    every: Seconds | str
    timezone: str
    timeout: Seconds | None
    attempts: int
    backoff: Seconds
    concurrency: int | None
    rate: str | None
    executor: Executor | None


def written(value: Any) -> Any:
    """The same, with a `Source` for each function in it."""
    if isinstance(value, Mapping):
        return {key: written(member) for key, member in value.items()}
    return Source(value) if callable(value) else value


@dataclass(frozen=True, kw_only=True)
class Step:
    """Work whose result is a fact."""

    name: str
    site: Site
    when: Written | None
    each: Written | None
    key: Written | None
    after: Seconds | None

    @property
    def subject(self) -> str:
        return f'{_NOUNS[type(self)]} "{self.name}"'


@dataclass(frozen=True, kw_only=True)
class WorkerStep(Step):
    function: Source
    undo: Source | None
    local_names: Mapping[str, Any]
    """Those where it was declared, which its annotations may name."""
    once: bool
    gate: Mapping[str, Any] | None
    every: Seconds | str | None
    timezone: str | None
    options: Mapping[str, Any]
    """For `@worker`."""


@dataclass(frozen=True, kw_only=True)
class TaskStep(Step):
    answer: type
    offer: Mapping[str, Any]
    """With the keys of `Gate`."""


@dataclass(frozen=True, kw_only=True)
class SubCaseStep(Step):
    child: "Declarations | str"
    input: Written | None
    result: str | None


_NOUNS: dict[type, str] = {WorkerStep: "worker", TaskStep: "task", SubCaseStep: "sub-case"}


@dataclass(frozen=True)
class Statement:
    """A declaration that is no step, with its arguments by name."""

    site: Site
    arguments: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]


@dataclass(eq=False)
class Declarations:
    plan: Statement
    steps: list[Step] = field(default_factory=list)
    signals: list[Statement] = field(default_factory=list)
    goals: list[Statement] = field(default_factory=list)
    recall: list[Statement] = field(default_factory=list)
    remember: list[Statement] = field(default_factory=list)
    precedents: list[Statement] = field(default_factory=list)

    def capability(self, work: str) -> str:
        """It leaves the version out, so that the cases of an earlier one still find workers."""
        namespace = self.plan["namespace"]
        return ".".join([*[namespace] * (namespace != "default"), self.plan["name"], work])
