"""A reviewer as a worker that first reads the change from its source.

The two can fail apart. A reviewer has its own attempts and time-out. A source that is down is
tried for an hour, and its failure is no mark against anyone.
"""

import asyncio
import dataclasses
import inspect
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from casehub import (
    CasehubError,
    Decline,
    GiveUp,
    InvalidInput,
    PermissionDenied,
    RetryAfter,
    WorkContext,
    Worker,
    worker,
)
from casehub.review.change import Change, ChangeSource, PullRequest, SourceUnavailable
from casehub.review.findings import Review, as_result
from casehub.threads import call

_UNREAD = "The change could not be read."
_PATIENCE = 3600
# The engine doubles the pause between attempts up to this.
_LONGEST_PAUSE = 300
_SHORTEST_PAUSE = 0.1


def reading(reviewer: Worker[..., Any], source: ChangeSource, tenant: str) -> Worker[..., Any]:
    """The same worker, handed the change that its input only names."""
    parameters = list(inspect.signature(reviewer).parameters)
    wanted = get_type_hints(inspect.unwrap(reviewer)).get(parameters[0], Any)

    async def judge(input: dict[str, Any], work: WorkContext) -> Any:
        if work.tenant != tenant:
            raise PermissionDenied(f'Tenant "{work.tenant}" may not read these changes.')
        change = await _read(source, PullRequest.model_validate(input["pr"]))
        given = change if wanted is Change else _converted(change, input, wanted)
        answer = await _call(reviewer, *(given, work)[: len(parameters)])
        return answer if reviewer.capability == "diff-analysis" else as_result(_checked(answer))

    async def review(input: dict[str, Any], work: WorkContext) -> Any:
        try:
            return await judge(input, work)
        except (Decline, GiveUp, RetryAfter, SourceUnavailable):
            raise
        except Exception as error:
            if await _own_attempts(work) < reviewer.attempts:
                raise
            raise GiveUp(f"{type(error).__name__}: {error}") from error

    backoff = max(reviewer.backoff, _SHORTEST_PAUSE)
    return worker(
        reviewer.capability,
        name=reviewer.name,
        timeout=None,  # A rate limit may last an hour.
        attempts=max(reviewer.attempts, _attempts_in_an_hour(backoff)),
        backoff=backoff,
        concurrency=reviewer.concurrency,
    )(review)


def is_source_failure(reason: str) -> bool:
    return reason.partition(": ")[2].startswith(_UNREAD)


async def _read(source: ChangeSource, pr: PullRequest) -> Change:
    try:
        return await source(pr)
    except Exception as error:
        kind = SourceUnavailable if isinstance(error, SourceUnavailable) else CasehubError
        raise kind(f"{_UNREAD} {error}") from error


async def _call(reviewer: Worker[..., Any], *arguments: object) -> Any:
    try:
        async with asyncio.timeout(reviewer.timeout) as limit:
            return await call(vars(reviewer)["__wrapped__"], *arguments)
    except TimeoutError:
        if not limit.expired():
            raise
        raise TimeoutError(f"No answer came in {reviewer.timeout:g} s.") from None


async def _own_attempts(work: WorkContext) -> int:
    """This one included, and those that an outage took left out."""
    if work.attempt == 1:
        return 1
    events = await work.hub.case(work.case_id).events()
    reasons = [
        event.data["reason"]
        for event in events
        if event.type == "AttemptFailed" and event.binding == work.binding
    ]
    outage = f"{SourceUnavailable.__name__}: "
    return work.attempt - sum(each.startswith(outage) for each in reasons[1 - work.attempt :])


def _attempts_in_an_hour(backoff: float) -> int:
    attempts, waited = 1, 0.0
    while waited < _PATIENCE:
        waited += min(backoff * 2 ** (attempts - 1), max(backoff, _LONGEST_PAUSE))
        attempts += 1
    return attempts


def _converted(change: Change, input: dict[str, Any], wanted: Any) -> Any:
    files = [dataclasses.asdict(file) for file in change.files]
    return TypeAdapter(wanted).validate_python({**input, "files": files})


def _checked(answer: Any) -> Review:
    if isinstance(answer, BaseModel):
        answer = answer.model_dump()
    elif dataclasses.is_dataclass(answer) and not isinstance(answer, type):
        answer = dataclasses.asdict(answer)
    try:
        return Review.model_validate(answer)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top"
        raise InvalidInput(
            f"A reviewer returns {{findings, outcome}}. At {place}: {first['msg']}."
        ) from None
