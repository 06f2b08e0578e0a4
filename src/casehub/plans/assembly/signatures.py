"""The parameters and the result of a function in a plan."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from casehub.errors import InvalidInput
from casehub.jobs.conversion import resolved_annotation
from casehub.plans.conditions.source import Source
from casehub.plans.mistakes import Mistake

REQUIRED: Any = inspect.Parameter.empty
"""The default of a parameter that has none."""
WORK = "work"


class Parameter(NamedTuple):
    name: str
    annotation: Any = Any
    default: Any = REQUIRED


def parameters_of(source: Source, local_names: Mapping[str, Any] | None = None) -> list[Parameter]:
    """Those that a `partial` has given a value are the function's own business."""
    function, found = source.function, []
    given = function.keywords if isinstance(function, partial) else {}
    for name, each in _signature(source).parameters.items():
        with source.blaming(name):
            if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise Mistake(f'"{each}" cannot name a fact. Give each a plain parameter.')
            if name == WORK:
                # Its annotation may name what only a type checker imports.
                found.append(Parameter(name))
            elif name not in given:
                annotation = _resolved(source, each.annotation, local_names)
                # By its name, since the class lies in a layer above plans.
                if getattr(annotation, "__name__", None) == "WorkContext":
                    raise Mistake(
                        f'in a plan, the WorkContext is called "{WORK}". Rename "{name}".'
                    )
                found.append(Parameter(name, annotation, each.default))
    return found


def result_of(source: Source, local_names: Mapping[str, Any]) -> Any:
    return _resolved(source, _signature(source).return_annotation, local_names)


def _signature(source: Source) -> inspect.Signature:
    try:
        return inspect.signature(source.function)
    except ValueError:
        raise Mistake(f"{source.function!r:.60} has no signature. Wrap it in a def.") from None


def _resolved(source: Source, annotation: Any, local_names: Mapping[str, Any] | None) -> Any:
    try:
        return resolved_annotation(annotation, source.function, local_names)
    except InvalidInput as error:
        raise Mistake(str(error)) from None
