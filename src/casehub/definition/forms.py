"""A task's form: a JSON Schema for its data, or a map from outcome to one.

jsonschema is slow to import, so only a definition that has a form loads it.
"""

from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from casehub.budget.meter import METER, STEPS, OverBudget, breadth, spend
from casehub.definition.report import advice, listing, one_line, one_slip_apart
from casehub.errors import InvalidInput
from casehub.values import Json, show, show_path

if TYPE_CHECKING:
    from jsonschema import SchemaError, ValidationError

# The keywords whose value can be a map or a boolean. Any other key that has one is an outcome.
_KEYWORDS = frozenset(
    """additionalItems additionalProperties const contains contentSchema default definitions
    dependencies dependentRequired dependentSchemas deprecated else if items not patternProperties
    properties propertyNames readOnly then unevaluatedItems unevaluatedProperties uniqueItems
    writeOnly""".split()  # noqa: SIM905
)
_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_DEMANDS = {
    "const": "be {}",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "minItems": "list at least {}",
    "maxItems": "list at most {}",
    "pattern": "match the pattern {}",
    "format": "have the format {}",
}
_MOST_FAULTS = 20
_STEPS_A_FAULT = 100
_TOO_COSTLY = (
    f"even an empty answer takes more than the budget of {STEPS:,} steps to check. "
    "Look for a $ref that is reached in very many ways."
)


def form_for(form: Json, outcome: str | None) -> Json | None:
    """The schema that an answer with this outcome must meet, if any."""
    return form.get(outcome) if _is_by_outcome(form) else form


def check_form(form: Json, outcome: str | None, data: Json) -> None:
    """Raise InvalidInput, naming every field at fault. No data counts as an empty object."""
    schema = form_for(form, outcome)
    if schema is not None:
        which = f" for {outcome}" if _is_by_outcome(form) else ""
        check_value(schema, {} if data is None else data, "The data", f"the form{which}")


def check_value(schema: Json, value: Json, what: str, against: str) -> None:
    """Raise InvalidInput, naming every field at fault. It calls the two `what` and `against`."""
    faults, is_whole = _all_faults(schema, value)
    if faults:
        more = f"; and {len(faults) - _MOST_FAULTS} more" if len(faults) > _MOST_FAULTS else ""
        listed = "; ".join(faults[:_MOST_FAULTS]) + (more if is_whole else "; and perhaps more")
        raise InvalidInput(one_line(f"{what} does not fit {against}: {listed}."))


def _all_faults(schema: Json, data: Json) -> tuple[list[str], bool]:
    """And whether those are all. Data that cannot be checked is refused."""
    faults: dict[str, None] = {}
    try:
        for error in _validator(schema).iter_errors(data):
            for fault in _faults(error):
                faults[fault] = None
                spend(_STEPS_A_FAULT + breadth(fault))
    except RecursionError:
        raise InvalidInput(
            "The data cannot be checked: the form refers to itself too deeply."
        ) from None
    except OverBudget as cause:
        if not faults:
            raise InvalidInput(f"The data cannot be checked against its schema: {cause}.") from None
        return list(faults), False
    return list(faults), True


class SchemaDocument:
    """A whole schema, to ask about its parts by. All the questions share one budget."""

    def __init__(self, root: Json) -> None:
        self.referent = cache(partial(referent, root))
        self._validator = _validator(root)

    def fits(self, part: Json, value: Json) -> bool:
        return not self.broken_keyword(part, value)

    def broken_keyword(self, part: Json, value: Json) -> str | None:
        """The first one. What cannot be checked passes here, and `check_value` refuses it."""
        try:
            error = next(self._validator.evolve(schema=part).iter_errors(value), None)
        except (OverBudget, RecursionError):
            return None
        return error and str(error.validator)


def referent(root: Json, reference: str) -> Json:
    # referencing comes with jsonschema, and is as slow to import.
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
        return resolver.lookup(reference).contents
    except Unresolvable:
        return {}  # It is relative to an inner $id. An empty schema says nothing.


def schema_problems(schema: dict[str, Json]) -> Iterator[str]:
    """Why a JSON Schema that is no form cannot be used."""
    all_maps = all(isinstance(value, dict) for value in schema.values())
    if all_maps and _is_by_outcome(schema) and "properties" not in schema:
        yield "this is a JSON Schema, so its fields go under properties."
    else:
        yield from _schema_problems(schema)


def form_problems(
    form: dict[str, Json], outcomes: Collection[str], *, is_stored: bool = False
) -> Iterator[str]:
    """Why a form, as its author wrote it, cannot be used.

    One that `is_stored` has cases, which must still open, however costly it is.
    """
    for problem in _form_problems(form, outcomes):
        if not (is_stored and problem.endswith(_TOO_COSTLY)):
            yield problem


def _form_problems(form: dict[str, Json], outcomes: Collection[str]) -> Iterator[str]:
    if not _is_by_outcome(form):
        if form and all(key in outcomes for key in form):
            yield "its keys are both outcomes and keywords of JSON Schema. Rename the outcomes."
        yield from _schema_problems(form)
        return
    for outcome, schema in form.items():
        if outcome not in outcomes:
            yield (
                f"{show(outcome)} is not one of the outcomes. {advice(outcome, outcomes)} "
                'If the form is one JSON Schema, give it "type: object".'
            )
        elif schema is not None:
            yield from (f"under {outcome}, {problem}" for problem in _schema_problems(schema))


def schemas_of(form: dict[str, Json]) -> list[Json]:
    return list(form.values()) if _is_by_outcome(form) else [form]


def misspelt_keywords(schema: Json) -> Iterator[str]:
    """JSON Schema ignores a keyword that it does not know, so a slip turns a check off.

    For a schema that has no problems.
    """
    from referencing import Resource
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema, dict):
        return
    known = _validator(schema).VALIDATORS
    # Sound words such as `id` and `note` are one slip from `if` and `not`.
    checks = [keyword for keyword in known if len(keyword) > len("not")]
    parts = [Resource.from_contents(schema, default_specification=DRAFT202012)]
    for part in parts:
        if isinstance(part.contents, dict):
            parts += part.subresources()
            for key in (key for key in part.contents if key not in known):
                for meant in (each for each in checks if one_slip_apart(key, each)):
                    yield f'the keyword {show(key)} checks nothing. Did you mean "{meant}"?'


def _is_by_outcome(form: Json) -> bool:
    return (
        isinstance(form, dict)
        and all(isinstance(value, dict | bool | None) for value in form.values())
        and any(key not in _KEYWORDS and not key.startswith(("$", "x-")) for key in form)
    )


def _validator(schema: Json) -> Any:
    """With a full budget, for one check."""
    from casehub.definition.validators import validator_of

    METER.left = STEPS
    return validator_of(schema)


def _schema_problems(schema: Json) -> Iterator[str]:
    from jsonschema import SchemaError
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    try:
        validator = _validator(schema)
        validator.check_schema(schema)
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        resolver = Registry().resolver_with_root(root)
        problems = list(_reference_problems(root, resolver, validator, set()))
        if not problems:
            list(validator.iter_errors({}))
    except SchemaError as error:
        cause = "; ".join(_faults(error.context[0] if error.context else error))
        problems = [f"this is not valid JSON Schema: {cause}."]
    except OverBudget:
        problems = [_TOO_COSTLY]
    except RecursionError:
        problems = ["the schema refers to itself without end, or is nested too deeply."]
    except (AttributeError, OverflowError, TypeError, ValueError):
        # jsonschema uses these keywords before it has checked them.
        problems = ["this is not valid JSON Schema: check its $schema, $id, $ref and patterns."]
    yield from problems


def _reference_problems(
    resource: Any, resolver: Any, validator: Any, seen: set[int]
) -> Iterator[str]:
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    schema = resource.contents
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    for reference in (schema[key] for key in ("$ref", "$dynamicRef") if key in schema):
        if not reference.startswith("#"):
            yield (
                f"the $ref {show(reference)} points outside the form, and nothing is ever fetched. "
                'Put that schema under $defs and write "#/$defs/name".'
            )
            continue
        try:
            target = resolver.lookup(reference)
        except Unresolvable:
            yield f"the $ref {show(reference)} points to nothing in the form."
            continue
        if id(target.contents) not in seen:
            validator.check_schema(target.contents)
            inner = DRAFT202012.create_resource(target.contents)
            yield from _reference_problems(inner, target.resolver, validator, seen)
    for inner in resource.subresources():
        yield from _reference_problems(inner, resolver.in_subresource(inner), validator, seen)


def _faults(error: "ValidationError | SchemaError") -> Iterator[str]:
    path, keyword = list(error.absolute_path), error.validator
    rule: Json = error.validator_value
    schema: Json = error.schema
    instance: Json = error.instance
    if keyword == "required" and isinstance(rule, list):
        for name in (name for name in rule if name not in instance):
            allowed = _allowed(schema.get("properties", {}).get(name))
            yield f"{_field([*path, name])} is missing" + (f" ({allowed})" if allowed else "")
    elif keyword == "additionalProperties" and "patternProperties" not in schema:
        fields = schema.get("properties", {})
        known = f"the fields are {listing(fields, 'and')}" if fields else "there are none"
        for name in (name for name in instance if name not in fields):
            yield f"{_field([*path, name])} is not a field ({known})"
    elif list(error.absolute_schema_path)[-2:] == ["propertyNames", "not"]:
        hint = f" ({schema['description']:.400})" if "description" in schema else ""
        yield f"{_field([*path, instance])} is not a field{hint}"
    elif keyword == "anyOf" and (meant := _errors_of_branch_meant(error)):
        for each in meant:
            yield from _faults(each)
    elif keyword in ("type", "enum"):
        yield f"{_field(path)} must be {_allowed({keyword: rule})}, not {show(instance)}"
    elif keyword in _DEMANDS:
        demand = _DEMANDS[str(keyword)].format(show(rule))
        yield f"{_field(path)} must {demand}, and is {show(instance)}"
    else:
        yield f"{_field(path)}: {error.message:.200}"


def _errors_of_branch_meant(union: "ValidationError | SchemaError") -> list[Any]:
    """If just one branch takes data of this type, as for an optional value. Otherwise none."""
    branches: dict[Json, list[Any]] = {}
    for error in union.context:
        # The branch `false` has no path.
        branches.setdefault(next(iter(error.relative_schema_path), None), []).append(error)
    meant = [errors for errors in branches.values() if not any(map(_is_of_other_type, errors))]
    return meant[0] if len(meant) == 1 else []


def _is_of_other_type(error: "ValidationError") -> bool:
    return not error.relative_path and list(error.relative_schema_path)[-1:] == ["type"]


def _allowed(schema: Json) -> str:
    if not isinstance(schema, dict):
        return ""
    if schema.get("enum"):
        return listing(map(show, schema["enum"]))
    types = schema.get("type")
    names = types if isinstance(types, list) else [types]
    return listing(_TYPES.get(str(name), str(name)) for name in names) if types else ""


def _field(path: list[str | int]) -> str:
    return show_path(path).removeprefix(".") or "it"
