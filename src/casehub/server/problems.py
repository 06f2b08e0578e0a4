"""What a caller is told of an error, as RFC 9457 has it."""

import logging
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from casehub import errors
from casehub.values import storable

logger = logging.getLogger("casehub")

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[Exception], int] = {
    errors.InvalidInput: 422,
    errors.DefinitionError: 422,
    errors.NotFound: 404,
    errors.PermissionDenied: 403,
    errors.Conflict: 409,
    errors.MemoryUnavailable: 503,
    errors.Damaged: 500,
    errors.StorageError: 503,
}
_MOST_FAULTS = 10


@dataclass(frozen=True, slots=True)
class Problem:
    status: int
    title: str
    detail: str
    type: str = "about:blank"


def problem_of(error: Exception) -> Problem:
    status, detail = _status_and_detail(error)
    return Problem(status, HTTPStatus(status).phrase, storable(detail))


def _status_and_detail(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, ClientDisconnect):
        return 400, "The body was cut short."
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:_MOST_FAULTS]
        if faults[0]["type"] == "json_invalid":
            cause, place = faults[0]["ctx"]["error"], faults[0]["loc"][-1]
            return 400, f"The body is not JSON. At character {place}: {cause}."
        if isinstance(error.body, bytes):
            return 415, 'Send the body as JSON, with "Content-Type: application/json".'
        return 422, " ".join(map(_fault, faults))
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    if status < 500:
        return status, str(error)
    logger.error("A request failed: %s", error)
    if isinstance(error, errors.Damaged):
        return status, str(error)
    # The message may name files and hosts, which are the business of whoever runs the server.
    part = "Memory" if isinstance(error, errors.MemoryUnavailable) else "The database"
    what = f"{part} is unavailable" if status == 503 else "The request failed"
    return status, f"{what}. The server's log has the cause."


def _fault(fault: dict[str, Any]) -> str:
    place = ".".join(f"{step!s:.80}" for step in fault["loc"])
    return f"{place}: {fault['msg']}."
