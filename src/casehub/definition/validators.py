"""jsonschema's validators, made to pay for their work and to read numbers as they are written."""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry

from casehub.budget.meter import CHARACTERS, breadth, spend, spend_on_whole
from casehub.budget.ordering import sort_keys
from casehub.budget.patterns import pattern_of
from casehub.values import Json

_Errors: TypeAlias = Iterator[ValidationError]
_Keyword: TypeAlias = Callable[[Any, Json, Json, Json], _Errors | None]
"""From a validator, the keyword's value, the data and the schema to what is wrong."""

# Other formats are checked only where further packages happen to be installed.
_FORMATS = ("date", "email", "uuid")
_STEPS_A_SCHEMA = 24
_STEPS_A_KEYWORD = 6
_STEPS_AN_ERROR = 30
_STEPS_A_REFERENCE = 40
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_FOR_EACH_MEMBER = frozenset(
    """additionalItems additionalProperties contains items patternProperties propertyNames
    unevaluatedItems unevaluatedProperties""".split()  # noqa: SIM905
)


def validator_of(schema: Json) -> Any:
    """It spends from the meter, which the caller fills."""
    dialect = _metered(validator_for(schema, default=Draft202012Validator))
    # With a registry of its own, a validator never fetches a reference.
    return dialect(schema, registry=Registry(), format_checker=FormatChecker(_FORMATS))


@cache
def _metered(dialect: Any) -> Any:
    keywords = {name: _OURS.get(name, stock) for name, stock in dialect.VALIDATORS.items()}
    keywords["x-decimal"] = _decimal
    metered: Any = extend(dialect, {name: _paying(name, each) for name, each in keywords.items()})  # type: ignore[no-untyped-call]
    is_valid = metered.is_valid

    def evolve(self: Any, *, schema: Json, _resolver: Any = None) -> Any:
        """jsonschema's own goes back to its own class wherever a subschema has `$schema`."""
        spend(_STEPS_A_SCHEMA + (len(schema) if type(schema) is dict else 0))
        return _metered(validator_for(schema, default=dialect))(
            schema,
            registry=self._registry,
            format_checker=self.format_checker,
            _resolver=_resolver or self._resolver,
        )

    metered.evolve = evolve
    # For the schema `false`, jsonschema would write all of the data into an error, and drop it.
    metered.is_valid = lambda self, data: self.schema is not False and is_valid(self, data)
    return metered


def _paying(name: str, keyword: _Keyword) -> _Keyword:
    def check(validator: Any, rule: Json, data: Json, schema: Json) -> _Errors:
        _pay_ahead(name, rule, data)
        if name in ("additionalProperties", "unevaluatedProperties"):
            _pay_for_keys(validator, schema, data, name == "unevaluatedProperties")
        for error in keyword(validator, rule, data, schema) or ():
            # Most messages hold all of the data that they are about.
            is_new = not error.relative_schema_path
            spend(_STEPS_AN_ERROR + len(error.message) // 4 if is_new else _STEPS_A_KEYWORD)
            yield error

    return check


def _pay_ahead(name: str, rule: Json, data: Json) -> None:
    steps = _STEPS_A_REFERENCE if name in _REFERENCES else _STEPS_A_KEYWORD
    if type(rule) is list or type(rule) is dict:
        steps += 2 * len(rule)
        if name == "const" or (name == "enum" and type(data) in (list, dict)):
            spend_on_whole(rule, 2)
    if name in _FOR_EACH_MEMBER and type(data) in (list, dict):
        steps += 4 * len(data)
        if name.startswith("unevaluated"):
            steps += len(data) ** 2 // CHARACTERS  # Each is looked for in a list of the others.
    spend(steps + (4 * breadth(data) if name == "format" else 0))


def _pay_for_keys(validator: Any, schema: Json, data: Json, through_branches: bool) -> None:
    """These keywords hand `patternProperties` to `re` themselves."""
    if type(data) is not dict:
        return
    sources = set(schema.get("patternProperties", ()))
    if through_branches:
        sources |= _key_patterns([schema, validator._resolver.lookup("#").contents])
    for source in sorted(sources):
        for key in data:
            pattern_of(source).pay_for_search(key)


def _key_patterns(schemas: list[Json]) -> set[str]:
    sources: set[str] = set()
    while schemas:
        spend(2)
        part = schemas.pop()
        if type(part) is list:
            schemas += part
        elif type(part) is dict:
            patterns = part.get("patternProperties")
            sources.update(patterns if type(patterns) is dict else ())
            schemas += part.values()
    return sources


def _pattern(validator: Any, source: Json, data: Json, schema: Json) -> _Errors:
    if type(data) is str and not pattern_of(source).search(data):
        yield ValidationError(f"{data!r:.200} does not match {source!r}")


def _pattern_properties(validator: Any, rules: Json, data: Json, schema: Json) -> _Errors:
    for source, rule in rules.items() if type(data) is dict else ():
        for key in filter(pattern_of(source).search, data):
            yield from validator.descend(data[key], rule, path=key, schema_path=source)


def _unique_items(validator: Any, wanted: Json, data: Json, schema: Json) -> _Errors:
    """jsonschema compares each with each, unless Python can sort them."""
    keys = sorted(sort_keys(data)) if wanted and type(data) is list else []
    if any(one == other for one, other in pairwise(keys)):
        yield ValidationError(f"{data!r:.150} has non-unique elements")


def _multiple_of(validator: Any, unit: Json, data: Json, schema: Json) -> _Errors:
    """As doubles, 19.99 is no multiple of 0.01. As the decimals that were written, it is."""
    if type(data) in (int, float):
        spend(_STEPS_A_SCHEMA + breadth(data))
        if _as_written(data) % _as_written(unit):
            yield ValidationError(f"it is not a multiple of {unit}")


def _decimal(validator: Any, rules: Json, data: Json, schema: Json) -> _Errors:
    """Rules for the number that a text spells. JSON Schema's own pass over any text."""
    if type(data) is not str or type(rules) is not dict:
        return
    try:
        number = Decimal(data)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        yield ValidationError("it is no number", validator="type", validator_value="number")
        return
    # A short text such as 1e999999999 spells a very long number.
    spend(_STEPS_A_SCHEMA + (len(data) + abs(number.adjusted())) ** 2 // CHARACTERS)
    for name, holds in _RULES_FOR_A_NUMBER.items():
        rule: Json = rules.get(name)
        if type(rule) in (int, float) and not holds(Fraction(number), _as_written(rule)):
            yield ValidationError(f"it breaks {name}", validator=name, validator_value=rule)


def _as_written(number: float) -> Fraction:
    return Fraction(repr(number) if type(number) is float else number)


_RULES_FOR_A_NUMBER: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda number, unit: not (unit and number % unit),
}
_OURS: dict[str, _Keyword] = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "uniqueItems": _unique_items,
    "multipleOf": _multiple_of,
    "divisibleBy": _multiple_of,
}
