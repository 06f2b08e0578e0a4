"""A reviewer as a worker that first reads the change from its source.

The two can fail apart. A reviewer has its own attempts and time-out. A source that is down is
tried for an hour, and its failure is no mark against anyone.
"""

import asyncio
import dataclasses
import inspect
from itertools import takewhile
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from casehub import (
    CasehubError,
    Event,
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
_PAUSES = (1, 5, 15, 45, 120, *[300] * 12)
"""Seconds between the tries of a source that is down. They add up to about an hour."""


def reading(reviewer: Worker[..., Any], source: ChangeSource, tenant: str) -> Worker[..., Any]:
    """The same worker, handed the change that its input only names."""
    parameters = list(inspect.signature(reviewer).parameters)
    wanted = get_type_hints(inspect.unwrap(reviewer)).get(parameters[0], Any)

    async def review(input: dict[str, Any], work: WorkContext) -> Any:
        if work.tenant != tenant:
            raise PermissionDenied(f'Tenant "{work.tenant}" may not read these changes.')
        change = await _read(source, PullRequest.model_validate(input["pr"]), work)
        given = change if wanted is Change else _converted(change, input, wanted)
        answer = await _call(reviewer, *(given, work)[: len(parameters)])
        return answer if reviewer.capability == "diff-analysis" else as_result(_checked(answer))

    return worker(
        reviewer.capability,
        name=reviewer.name,
        timeout=None,  # A rate limit may last an hour.
        attempts=reviewer.attempts,
        backoff=reviewer.backoff,
        concurrency=reviewer.concurrency,
    )(review)


def is_source_failure(reason: str) -> bool:
    return reason.partition(": ")[2].startswith(_UNREAD)


async def _read(source: ChangeSource, pr: PullRequest, work: WorkContext) -> Change:
    try:
        return await source(pr)
    except SourceUnavailable as error:
        if pauses := _PAUSES[await _pauses_so_far(work) :]:
            raise RetryAfter(pauses[0], f"{_UNREAD} {error}") from error
        raise GiveUp(f"{type(error).__name__}: {_UNREAD} {error}") from error
    except Exception as error:
        raise CasehubError(f"{_UNREAD} {error}") from error


async def _pauses_so_far(work: WorkContext) -> int:
    """In this outage. The log counts them, so a restart does not begin the hour again."""
    events = await work.hub.case(work.case_id).events()
    newest_first = (event for event in reversed(events) if event.binding == work.binding)
    return len(list(takewhile(_is_pause, newest_first)))


def _is_pause(event: Event) -> bool:
    return event.type == "WorkPostponed" and event.data["reason"].startswith(_UNREAD)


async def _call(reviewer: Worker[..., Any], *arguments: object) -> Any:
    try:
        async with asyncio.timeout(reviewer.timeout) as limit:
            return await call(vars(reviewer)["__wrapped__"], *arguments)
    except TimeoutError:
        if not limit.expired():
            raise
        raise TimeoutError(f"No answer came in {reviewer.timeout:g} s.") from None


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
