"""Why a case is where it is: plain data, which also prints as an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from casehub.case.model.state import Status
from casehub.values import show

_MOST_PRINTED = 12
"""Of one kind of wait, for one binding. A fan-out may have thousands."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Seen:
    """A value that a clause read."""

    path: str
    """As jq writes it."""
    value: Any
    """None where it is missing."""
    clipped: bool = False
    """The value is large, and `value` is only the beginning of its JSON."""
    suppliers: list[str] = field(default_factory=list)
    """The bindings that could write it."""
    by_signal: bool = False
    """The definition declares a signal that writes it."""
    hint: str = ""
    """Where a missing value would come from."""

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.path} is missing" + (f" ({self.hint})" if self.hint else "")
        return f"{self.path} is {self.value[:59] + '…' if self.clipped else show(self.value, 60)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Unmet:
    """A clause that does not hold."""

    text: str
    seen: list[Seen]

    def __str__(self) -> str:
        because = f", but {listed([str(each) for each in self.seen])}" if self.seen else ""
        return f"needs `{self.text}`{because}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """Where one binding, milestone or goal stands."""

    name: str
    state: str
    """A goal or a milestone is `reached` or `not reached`. A binding is `working`, `waiting`,
    `asking`, `delegated`, `stuck`, `done`, `exhausted`, `rejected`, `blocked`, `delayed`,
    `scheduled`, `skipped`, `idle`, `cancelled`, `undoing` or `undone`."""
    text: str
    """The state in words."""
    clauses: list[Unmet] = field(default_factory=list)
    kind: str | None = None
    """For a goal: `success` or `failure`."""

    def __str__(self) -> str:
        head = f"{self.name} ({self.kind})" if self.kind else self.name
        # A guard is meant to be false once its work is out or done, so that is no news.
        clauses = self.clauses if self.state in ("blocked", "skipped", "not reached") else []
        return "\n".join([f"{head}: {self.text}", *(f"  {clause}" for clause in clauses)])


@dataclass(frozen=True, slots=True, kw_only=True)
class Wait:
    """Something that has yet to happen."""

    kind: str
    """`fault`, `suspension`, `task`, `work`, `retry`, `rate`, `no worker`, `absent worker`,
    `child`, `timer`, `signal`, `message`, `sleep`, `undo`, `parked undo`, `observer`, `memory` or
    `engine`."""
    text: str
    binding: str | None = None
    id: str | None = None
    """Of the task or the sub-case, or the name of the worker or the observer."""
    due: datetime | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    """What trust routing knew when it gave a binding's work to `worker`."""

    binding: str
    worker: str
    scores: list[dict[str, Any]]

    def __str__(self) -> str:
        head = f"{self.binding} went to {self.worker or 'nobody'}"
        return "\n".join([head, *(f"  {_score(each)}" for each in self.scores)])


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """What `Case.explain` returns. `str()` gives it as text."""

    case_id: str
    definition: str
    status: Status
    stalled: bool
    summary: str
    """The short answer."""
    completion: str = ""
    """What would end the case."""
    bindings: list[Standing] = field(default_factory=list)
    milestones: list[Standing] = field(default_factory=list)
    goals: list[Standing] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)

    def __str__(self) -> str:
        sections: dict[str, Sequence[object]] = {
            "Bindings": self.bindings,
            "Milestones": self.milestones,
            "Goals": [*self.goals, *filter(None, [self.completion])],
            "Chosen by trust": self.choices,
            "Waiting for": list(_abridged(self.waits)),
        }
        printed = [
            "\n".join([title, *(f"  {line}" for part in parts for line in str(part).split("\n"))])
            for title, parts in sections.items()
            if parts
        ]
        return "\n\n".join([self.summary, *printed])


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _abridged(waits: list[Wait]) -> Iterator[str]:
    alike: dict[tuple[str, str | None], list[Wait]] = {}
    for wait in waits:
        alike.setdefault((wait.kind, wait.binding), []).append(wait)
    for group in alike.values():
        yield from (f"- {wait}".replace("\n", "\n  ") for wait in group[:_MOST_PRINTED])
        if len(group) > _MOST_PRINTED:
            yield f"- and {len(group) - _MOST_PRINTED:,} more like that."


def _score(score: dict[str, Any]) -> str:
    parts = [f"{key} {score[key]:.2f}" for key in ("score", "trust") if score.get(key) is not None]
    parts.append(counted(score.get("observations", 0), "observation"))
    parts.append(f"{score.get('running', 0)} running")
    verdict = "" if score.get("eligible", True) else "; not trusted enough"
    return f"{score.get('worker')}: {', '.join(parts)}{verdict}"
