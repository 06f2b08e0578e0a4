"""A language model as one more reviewer. It can reject, but cannot outvote another review."""

from collections.abc import Sequence
from typing import Any, Literal

from casehub import Decline, WorkContext, Worker, worker
from casehub.agents import AgentProvider, agent_worker
from casehub.review.change import Change, Line
from casehub.review.findings import Finding, Review
from casehub.review.reviewers.secrets.scanner import secret_lines

_CAPABILITY = "model-review"
_MOST_CHARACTERS = 100_000
_PROMPT = """\
You review a change to a code base. For each file you get the added and the removed lines, as
"number: text". Report bugs and security faults that the change brings, each with its path and the
number of an added line. Mark a finding serious, and reject, only if you are sure that the change
must not be merged. Leave style alone. Files counted in `filesLeftOut` are not shown."""


class _Opinion(Review):
    """Unlike a function, a model has to say both, so that `{}` is no approval."""

    findings: Sequence[Finding]
    outcome: Literal["APPROVED", "REJECTED"]


def model_reviewer(provider: AgentProvider, *, name: str = "model") -> Worker[..., Any]:
    """The model is sent the changed lines, without their author and without likely secrets."""
    agent = agent_worker(_CAPABILITY, provider, system_prompt=_PROMPT, output=_Opinion)

    async def review(change: Change, work: WorkContext) -> Any:
        shown = _shown(change)
        if not shown["files"]:
            raise Decline("The change has no text that a model could read.")
        return await agent(shown, work)

    return worker(_CAPABILITY, name=name, concurrency=agent.concurrency)(review)


def _shown(change: Change) -> dict[str, Any]:
    files, room = [], _MOST_CHARACTERS
    for file in change.files:
        size = sum(len(line.text) + 10 for line in (*file.added, *file.removed))
        if 0 < size <= room:
            room -= size + len(file.path)
            added, removed = _numbered(file.added), _numbered(file.removed)
            files.append({"path": file.path, "added": added, "removed": removed})
    return {"files": files, "filesLeftOut": len(change.files) - len(files)}


def _numbered(lines: Sequence[Line]) -> list[str]:
    secret = secret_lines(lines)
    return [
        f"{each.number}: {'(withheld)' if each.number in secret else each.text}" for each in lines
    ]
