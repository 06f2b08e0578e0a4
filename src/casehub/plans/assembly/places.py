"""What a plan's author calls a place in its definition, for mistakes and faults that lie there."""

from collections.abc import Iterator
from itertools import accumulate

from casehub.definition.syntax.later_keys import KeyPath
from casehub.plans.assembly.document import Located
from casehub.values import Json

_OPTIONS = {
    "candidateGroups": "groups",
    "candidateUsers": "users",
    "candidateUsersExpression": "users",
    "caseType": "case_type",
    "cron": "every",
    "entityId": "about",
    "escalateTo": "escalate_to",
    "expiresIn": "due",
    "expiresInExpression": "due",
    "forEach": "each",
    "form": "answer",
    "inputMapping": "shows",
    "inputProjection": "arguments",
    "itemKey": "key",
    "minSimilarity": "min_similarity",
    "notBy": "not_by",
    "outputMapping": "result",
    "outputProjection": "result",
    "schema": "type",
    "semanticData": "semantic",
    "topK": "top_k",
    "vectorWeight": "vector_weight",
}


def name_of(document: Located, path: KeyPath) -> str:
    """The declaration and its option, as in `task "review", due`."""
    part: Json = document
    subject, keys = str(document.subject), list[str]()
    for step in path:
        part = _at(part, step)
        if isinstance(part, Located) and part.subject:
            subject, keys = part.subject, []
        elif isinstance(step, str):
            keys.append(step)
    option = ".".join(_as_option(keys))
    return f"{subject}, {option}" if option else subject


def file_of(document: Located, path: KeyPath) -> str:
    """That of the innermost declaration, since a plan may be declared in several files."""
    parts: Iterator[Json] = accumulate(path, _at, initial=document)
    return [each.site.file for each in parts if isinstance(each, Located)][-1]


def _at(part: Json, step: str | int) -> Json:
    """A path may lead to a key that the plan has left out."""
    if isinstance(part, dict):
        return part.get(step)
    return part[step] if isinstance(part, list) and isinstance(step, int) else None


def _as_option(keys: list[str]) -> list[str]:
    match keys:
        case ["subCase", "inputMapping"]:
            return ["input"]
        case ["spec" | "humanTask" | "subCase", *rest] | ["on", "schedule", *rest]:
            return _as_option(rest)
        case ["gate", *rest]:
            return ["gate", *_as_option(rest)]
        case [key, *rest]:
            return [_OPTIONS.get(key, key), *rest]
    return []
