"""Checks on what callers hand to a hub."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar

from casehub.case.model.ids import ID_LENGTH
from casehub.errors import InvalidInput, NotFound
from casehub.limits import Limits
from casehub.values import Json, admit, digest, show, storable

if TYPE_CHECKING:
    from casehub.hub.engine import Engine


class _OfEngine(Protocol):
    _engine: "Engine"


P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound=_OfEngine)

_ID = re.compile(f"[0-9a-f]{{1,{ID_LENGTH}}}")
_LARGEST = 2**62


def on_hub_loop(
    method: Callable[Concatenate[S, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, R]]:
    """Lets another thread, such as a plain worker's, call the method through `asyncio.run`."""

    @wraps(method)
    async def hop(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        loop, work = self._engine.loop, method(self, *args, **kwargs)
        if asyncio.get_running_loop() is loop or loop.is_closed():
            return await work
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))

    return hop


def admit_object(value: object, what: str, limits: Limits) -> tuple[dict[str, Json], int]:
    admitted, size = admit({} if value is None else value, what, limits)
    if type(admitted) is not dict:
        raise InvalidInput(f"{what} must be an object, not {show(admitted, 40)}.")
    return admitted, size


def check_id(id: object, what: str) -> str:
    """An id or a prefix of one. Any other text names nothing."""
    if not isinstance(id, str):
        raise InvalidInput(f"The id of a {what} is text, not {id!r:.80}.")
    if not _ID.fullmatch(id):
        raise NotFound(f"There is no {what} {show(storable(id))}.")
    return id


def the_one(matches: list[R], prefix: str, what: str) -> R:
    if not matches:
        raise NotFound(f'There is no {what} "{prefix}".')
    if len(matches) > 1:
        raise InvalidInput(f'"{prefix}" begins the id of more than one {what}. Give more of it.')
    return matches[0]


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str) or not text or storable(text) != text:
        raise InvalidInput(f"{what} must be text, and not empty: {text!r:.80}")
    return text


def command_key(key: str | None, *used_with: Json) -> tuple[str, str] | None:
    return None if key is None else (digest(check_text(key, "A key")), digest(used_with))


def check_count(count: object, what: str, least: int) -> int:
    if type(count) is not int or count < least:
        raise InvalidInput(f"{what} must be a whole number, {least} or more, not {count!r:.80}.")
    return min(count, _LARGEST)


def check_limit(limit: int | None) -> int:
    """None is no limit."""
    return _LARGEST if limit is None else check_count(limit, "A limit", 1)
