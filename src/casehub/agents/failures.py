"""What a failed request or an unfinished answer means, whichever library reports it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from casehub import CasehubError, GiveUp, RetryAfter
from casehub.agents.errors import AgentError, Refused, Throttled

DROPPED = "The model's answer is incomplete: its stream ended without a finish reason."

_MOST_SECONDS_OF_PAUSES = 10
_SECONDS_IN_A_YEAR = 365 * 24 * 3600
_TRANSIENT_CLIENT_ERRORS = (408, 409, 425, 429, 499)
_OUT_OF_CREDIT = "insufficient_quota"

# Each vendor has words of its own for why an answer stopped early.
_EARLY_ENDS = {
    reason: meaning
    for meaning, reasons in {
        "it reached a limit on tokens": (
            "length model_length max_tokens max_output_tokens model_context_window_exceeded"
        ),
        "the service withheld the rest": (
            "content_filter content_filtered guardrail_intervened refusal safety recitation "
            "blocklist prohibited_content spii"
        ),
        "the service did not finish it": "error failed cancelled incomplete interrupted",
    }.items()
    for reason in reasons.split()
}


class Patience:
    """The seconds that one turn may spend in pauses between tries of a failing request.

    A client library that waits as long as it likes turns every cause into a time-out.
    """

    def __init__(self, timeout: float) -> None:
        self._left = min(_MOST_SECONDS_OF_PAUSES, timeout / 4)

    def spend(self, seconds: float) -> bool:
        """Whether this pause is still within the allowance."""
        self._left -= seconds
        return self._left >= 0


def is_permanent(status: int | None) -> bool:
    return status is not None and 400 <= status < 500 and status not in _TRANSIENT_CLIENT_ERRORS


def request_failure(message: str, status: int | None, pause: float | None = None) -> AgentError:
    """`pause` is the seconds that the service asked for, if it did."""
    if is_permanent(status):
        return Refused(message)
    if pause is None:
        return AgentError(message)
    # A pause of nothing, which uses no attempt, would have a worker call in a tight loop.
    seconds = min(max(pause, 1), _SECONDS_IN_A_YEAR)
    return Throttled(seconds, f"The model's service asks for a pause of {seconds:.0f} s. {message}")


def require_finished(*reasons: object) -> None:
    """Raise if any of the reasons given for an answer's end says that a part is missing."""
    for reason in reasons:
        if isinstance(reason, str) and (meaning := _EARLY_ENDS.get(reason.lower())):
            raise AgentError(f"The model's answer is incomplete: {meaning} ({reason}).")


def describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return " ".join(map(describe, error.exceptions))
    return f"The model failed with {type(error).__name__}: {error}"


def as_casehub_error(error: Exception) -> CasehubError:
    """Whatever a conversation raises, its session's caller gets one of casehub's errors."""
    failure: CasehubError
    match error:
        case CasehubError():
            return error
        case RetryAfter():
            failure = Throttled(error.seconds, error.reason)
        case GiveUp():
            failure = Refused(*error.args)
        case _:
            failure = AgentError(describe(error))
    failure.__cause__ = error
    return failure


def client_failure(error: BaseException) -> AgentError:
    """The meaning of an exception from a model's client, by the HTTP response behind it."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        status = getattr(cause, "status_code", None) or getattr(response, "status_code", None)
        if not isinstance(status, int):
            continue
        # OpenAI sends this as a 429, although no pause mends it.
        if getattr(cause, "code", None) == _OUT_OF_CREDIT:
            return Refused(describe(error))
        headers = getattr(cause, "headers", None) or getattr(response, "headers", None) or {}
        return request_failure(describe(error), status, _pause_asked(headers))
    return AgentError(describe(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _pause_asked(headers: Mapping[str, str]) -> float | None:
    """`Retry-After` holds seconds or a date. OpenAI and Anthropic also send milliseconds."""
    values = {name.lower(): value for name, value in headers.items()}
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(values[name]) / per_second) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        date = parsedate_to_datetime(values["retry-after"])
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return None
