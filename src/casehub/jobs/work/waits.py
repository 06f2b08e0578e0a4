"""What a worker may wait for: a message, a person's answer, or a time."""

from collections.abc import Iterable
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from casehub.case.model.progress import CallKey, Recorded
from casehub.case.model.records import Offer, WaitKind
from casehub.definition.analysis.schemas import overwritten_fields
from casehub.definition.forms import form_problems
from casehub.definition.model import is_priority
from casehub.errors import InvalidInput
from casehub.identity import person_key
from casehub.jobs.conversion import plain_model
from casehub.jobs.options import Seconds, seconds
from casehub.jobs.work.run import Run
from casehub.jobs.work.steps import Misuse, as_misuse, current_step
from casehub.limits import Limits
from casehub.storage.tables.messages import reference_digest
from casehub.times import read_time
from casehub.values import Json, admit, check_name, check_text, copy, digest

last_call: ContextVar[CallKey | None] = ContextVar("last call", default=None)
"""In this branch of the worker. A pause has no name, and is known by the call before it."""


class _LeftOut(tuple[str, ...]):
    """A question without candidates is open to anyone, but not one whose list turns out empty."""


LEFT_OUT = _LeftOut()


class Waits:
    def __init__(self, run: Run, tenant: str, limits: Limits) -> None:
        self._run = run
        self._tenant = tenant
        self._limits = limits

    async def receive(self, reference: str, timeout: Seconds | None) -> Any:
        with as_misuse():
            name = reference_digest(self._tenant, check_text(reference, "A reference"))
            until = None if timeout is None else _duration(timeout, "The timeout of receive")
        recorded = await self._wait("receive", name, until)
        if recorded.timed_out:
            raise TimeoutError(f"No message came in {until}.")
        return copy(recorded.value)

    async def sleep(self, duration: Seconds) -> None:
        with as_misuse():
            until = _duration(duration, "The duration of sleep")
        await self._wait("sleep", digest(last_call.get()), until)

    async def ask(
        self,
        title: str,
        *,
        shows: object,
        outcomes: Iterable[str],
        form: object,
        groups: Iterable[str],
        users: Iterable[str],
        exclude: Iterable[str],
        due: Seconds | datetime | str | None,
        priority: float,
    ) -> dict[str, Any]:
        with as_misuse():
            what = f'The question "{check_text(title, "The title of a question"):.80}"'
            if title.isspace():
                raise InvalidInput("The title of a question is blank. It is what people see.")
            choices = _names(outcomes, "outcomes")
            offer = Offer(
                definition="",
                title=admit(title, "The title of a question", self._limits)[0],
                input_digest="",
                outcomes=choices,
                form=self._form(form, choices, what),
                groups=_names(groups, "groups"),
                users=_names(users, "users"),
                priority=_number(priority, f"{what} has a priority that"),
                shows=admit(plain_model(shows), f"{what} shows a value that", self._limits)[0],
                excluded=_names(exclude, "exclude"),
            )
            if groups is not LEFT_OUT or users is not LEFT_OUT:
                _require_someone(offer, what)
            until = _deadline(due, f"{what} has a due time that")
        answer: dict[str, Any] = copy((await self._wait("ask", title, until, offer)).value)
        return answer

    def _form(self, form: object, outcomes: tuple[str, ...], what: str) -> Json:
        if form is None:
            return None
        schema_of = getattr(form, "model_json_schema", None)
        schema, _ = admit(
            schema_of() if schema_of else form, f"{what} has a form that", self._limits
        )
        problems = (
            list(form_problems(schema, outcomes)) if type(schema) is dict else ["it is none."]
        )
        if problems:
            raise InvalidInput(
                f"{what} needs a JSON Schema or a Pydantic model as its form: {problems[0]}"
            )
        for name in overwritten_fields(schema, outcomes):
            raise InvalidInput(
                f'{what} has a field "{name}" in its form, and every answer\'s own {name} is '
                "written over it. Rename the field."
            )
        return schema

    async def _wait(
        self,
        kind: WaitKind,
        name: str,
        until: timedelta | datetime | None,
        offer: Offer | None = None,
    ) -> Recorded:
        if current_step.get():
            raise Misuse(f"work.{kind} cannot be called inside a step. Call it from the worker.")
        recorded = await self._run.wait(kind, name, until, offer)
        if self._run.recorded_bytes > (most := self._limits.context_bytes):
            limit = f"the limit context_bytes of {most:,}"
            raise Misuse(f"With its messages and answers, the item has recorded more than {limit}.")
        last_call.set(recorded.key)
        return recorded


def _require_someone(offer: Offer, what: str) -> None:
    if not (offer.groups or offer.users):
        raise InvalidInput(
            f"{what} is for an empty list of people. To ask anyone, leave out groups and users."
        )
    excluded = set(map(person_key, offer.excluded))
    if not offer.groups and excluded.issuperset(map(person_key, offer.users)):
        raise InvalidInput(f"{what} excludes all of its users. Name someone else, or a group.")


def _duration(value: Seconds, what: str) -> timedelta:
    return timedelta(seconds=seconds(value, what))


def _deadline(due: Seconds | datetime | str | None, what: str) -> timedelta | datetime | None:
    if isinstance(due, str):
        if (time := read_time(due)) is None:
            raise InvalidInput(f"{what} is not a time such as 2026-01-31T09:00:00Z: {due!r:.80}.")
        due = time
    if not isinstance(due, datetime):
        return None if due is None else _duration(due, what)
    if due.utcoffset() is None:
        raise InvalidInput(f"{what} needs a time zone.")
    return due


def _number(value: float, what: str) -> float:
    if not is_priority(value):
        raise InvalidInput(f"{what} must be a number, not {value!r:.80}.")
    return value


def _names(names: Iterable[str], what: str) -> tuple[str, ...]:
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(check_name(name, f"each of a question's {what}") for name in listed))
