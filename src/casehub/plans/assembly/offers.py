"""What a task or a gate asks of people, in the keys of a definition."""

import re
from collections.abc import Mapping
from typing import Any

from casehub.errors import InvalidInput
from casehub.jobs.options import seconds
from casehub.plans.assembly.facts import Facts
from casehub.plans.assembly.reading import Reading, object_of
from casehub.plans.conditions.source import Source
from casehub.plans.conditions.terms import bare
from casehub.plans.declarations import Gate, Step, TaskStep, WorkerStep
from casehub.plans.kinds import SEQUENCES, Kind
from casehub.plans.mistakes import Mistake, suggestion
from casehub.values import Json

_PLACEHOLDER = re.compile(r"\{[A-Za-z_][\w.]*\}")
_MUST_GIVE = {
    "users": ("a name or a list of names", ("text", "member", "uuid", *SEQUENCES)),
    "due": ("a time, a date or a timedelta", ("moment", "day", "duration", "text")),
    "priority": ("a number", ("int", "float", "decimal")),
}


def offer_of(
    offer: Mapping[str, Any], facts: Facts, reading: Reading, shown: Reading
) -> dict[str, Json]:
    """`shown` reads what people see. How urgent a question is, is no evidence for its answer."""
    for name in (name for name in offer if name not in Gate.__annotations__):
        raise Mistake(f'a gate has no key "{name}". {suggestion(name, Gate.__annotations__)}')
    title, users, due, priority = map(offer.get, ("title", "users", "due", "priority"))
    for name in (name for name in _MUST_GIVE if isinstance(offer.get(name), Source)):
        _check_kind(name, reading.aside().value(offer[name]).kind)
    aside = reading.aside()
    keys = {
        "title": title and shown.title(title),
        "candidateGroups": names(offer.get("groups", ())),
        "notBy": _answered(names(offer.get("not_by", ())), facts),
        "escalateTo": names(offer.get("escalate_to", ())),
        "priority": aside.measure(priority) if isinstance(priority, Source) else priority,
    }
    if isinstance(users, Source):
        keys["candidateUsersExpression"] = bare(shown.value(users).jq)
    else:
        keys["candidateUsers"] = names(users or ())
    if isinstance(due, Source):
        keys["expiresInExpression"] = aside.deadline(due)
    elif due is not None:
        keys["expiresIn"] = duration(due, "due=")
    return keys


def _check_kind(option: str, kind: Kind) -> None:
    what, sorts = _MUST_GIVE[option]
    if kind.sort not in (*sorts, "any", "opaque"):
        raise Mistake(f"{option}= must give {what}, not {kind}.")


def _answered(steps: list[str], facts: Facts) -> list[str]:
    """Any other step would exclude nobody."""
    for name in (name for name in steps if not _asks(facts.steps.get(name))):
        asked = [other for other, step in facts.steps.items() if _asks(step)]
        raise Mistake(
            f'not_by= names tasks and workers with a gate, and "{name}" is none. '
            f"{suggestion(name, asked)}"
        )
    return steps


def _asks(step: Step | None) -> bool:
    return isinstance(step, TaskStep) or (isinstance(step, WorkerStep) and step.gate is not None)


def mapping_of(shows: Any, reading: Reading) -> str | None:
    """In a fan-out, people also see their element."""
    element = {name: term.jq for name, term in reading.variables.items() if name == "item"}
    members = {**element, **reading.shown(name for name in names(shows) if name not in element)}
    return object_of(members) if members else None


def names(given: Any) -> list[str]:
    listed = list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
    for each in (each for each in listed if not isinstance(each, str)):
        raise Mistake(f"this needs a name or a list of names, not {each!r:.60}.")
    for each in (each for each in listed if _PLACEHOLDER.search(each)):
        raise Mistake(f"{each!r:.60} would be taken as it is written. users= takes a lambda.")
    return sorted(listed) if isinstance(given, set | frozenset) else listed


def duration(value: Any, what: str) -> str:
    try:
        amount = seconds(value, what)
    except InvalidInput as error:
        raise Mistake(str(error)) from None
    for unit, size in {"P{}D": 86_400, "PT{}H": 3_600, "PT{}M": 60}.items():
        if amount and amount % size == 0:
            return unit.format(int(amount // size))
    return f"PT{f'{amount:.6f}'.rstrip('0').rstrip('.')}S"
