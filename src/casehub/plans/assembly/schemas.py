"""JSON Schemas from the types of a plan: for its input, its signals and its forms.

A condition reads a value's JSON, and a worker what Pydantic makes of that. So a schema refuses the
JSON in which the two would find different values.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import AliasPath, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from referencing.jsonschema import DRAFT202012

from casehub.definition.report import listing
from casehub.jobs.shapes import Shape, shape_of
from casehub.plans.assembly.facts import ANSWERER
from casehub.plans.kinds import NO_DEFAULT, as_json, fields_of, is_plain, kind_of
from casehub.plans.mistakes import Mistake
from casehub.values import Json

_BEGINS_AS_A_TIME = r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d"
_DECIMAL = r"^-?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]*)$(?!\n)"


class _NameChecker(GenerateJsonSchema):
    """Refuses a record whose JSON has other keys than those that conditions read."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def model_schema(self, schema: Any) -> dict[str, Json]:
        return self._record(schema["cls"], super().model_schema(schema))

    def dataclass_schema(self, schema: Any) -> dict[str, Json]:
        return self._record(schema["cls"], super().dataclass_schema(schema))

    def _record(self, record: type, described: dict[str, Json]) -> dict[str, Json]:
        shape = shape_of(record)
        if shape and "properties" in described:
            self._go_through_fields(record, shape, described)
        return described

    def _go_through_fields(self, record: type, shape: Shape, described: dict[str, Json]) -> None:
        keys = described["properties"].keys()
        if keys - shape.fields.values() and not shape.writes_itself:
            for name in (name for name, key in shape.fields.items() if key not in keys):
                raise _two_names(record, name)


class _Generator(_NameChecker):
    def _go_through_fields(self, record: type, shape: Shape, described: dict[str, Json]) -> None:
        super()._go_through_fields(record, shape, described)
        for name, info in getattr(record, "__pydantic_fields__", {}).items():
            if isinstance(info.validation_alias, AliasPath):
                raise _two_names(record, name)
        _state_defaults(record, described)
        _refuse_other_names(shape, described)

    def dict_schema(self, schema: Any) -> dict[str, Json]:
        # Pydantic would also read "07" as the key 7.
        described = super().dict_schema(schema)
        if schema.get("keys_schema", {}).get("type") == "int":
            described["propertyNames"] = {"pattern": _WHOLE_NUMBER}
        return described

    def encode_default(self, dft: Any) -> Any:
        return as_json(dft)

    def datetime_schema(self, schema: Any) -> dict[str, Json]:
        # The format is not checked, and what is no time would only fault the case later.
        return {**super().datetime_schema(schema), "pattern": _BEGINS_AS_A_TIME}

    def decimal_schema(self, schema: Any) -> dict[str, Json]:
        # Likewise, since some releases of Pydantic describe a decimal as any text at all.
        described = super().decimal_schema(schema)
        forms = {each.get("type"): each for each in described.get("anyOf", [described])}
        number, text = forms.get("number", {}), forms.get("string", {})
        text.setdefault("pattern", _DECIMAL)
        if (places := schema.get("decimal_places")) is not None:
            number.setdefault("multipleOf", float(f"1e-{places}"))
        # Pydantic bounds only the number, and yet writes a decimal as text.
        if rules := {key: rule for key, rule in number.items() if key != "type"}:
            text["x-decimal"] = rules
        return described


def _two_names(record: type, field: str) -> Mistake:
    return Mistake(
        f'the field "{field}" of {record.__name__} goes by more than one name. '
        "Give it one alias=, in a Pydantic model, or none."
    )


def _refuse_other_names(shape: Shape, described: dict[str, Json]) -> None:
    """Pydantic may also read a field under its own name, or a second alias."""
    keys = [*described["properties"]]
    others = shape.read_keys - {None, *keys, *shape.fields.values()}
    if keys and others and described.get("additionalProperties") is not False:
        described["propertyNames"] = {
            "not": {"enum": sorted(map(str, others))},
            "description": f"the fields are {listing(keys, 'and')}",
        }


def _state_defaults(record: type, described: dict[str, Json]) -> None:
    """One that is computed has to come with the value, since all steps must see the same."""
    for field in fields_of(record).values():
        if field.key not in described["properties"]:
            continue
        if field.default is NO_DEFAULT:
            _require(described, field.key)
        else:
            described["properties"][field.key].setdefault("default", field.default)


def _require(record: dict[str, Json], key: str) -> None:
    """In the order of the fields, so that every process writes the same definition."""
    needed = {key, *record.get("required", ())}
    record["required"] = [each for each in record["properties"] if each in needed]


def _require_disputed_fields(schema: dict[str, Json]) -> None:
    """A condition cannot tell which record of a union it reads, and so whose default applies."""
    for part in _subschemas(schema):
        records = _records_among(part, schema.get("$defs", {}))
        for key in dict.fromkeys(key for each in records for key in each["properties"]):
            holders = [each for each in records if key in each["properties"]]
            defaults = [each["properties"][key].get("default") for each in holders]
            for record, default in zip(holders, defaults, strict=True):
                if default is not None and any(each != default for each in defaults):
                    _require(record, key)


def _subschemas(schema: dict[str, Json]) -> Iterator[dict[str, Json]]:
    yield schema
    for each in DRAFT202012.subresources_of(schema):
        if isinstance(each, dict):
            yield from _subschemas(each)


def _records_among(union: dict[str, Json], named: dict[str, Json]) -> list[dict[str, Json]]:
    """However deep its branches are nested, or named."""
    parts = [union]
    for part in parts:
        target = named.get(str(part.get("$ref")).rpartition("/")[2])
        branches = [each for key in ("anyOf", "oneOf") for each in part.get(key, ())]
        parts += [e for e in (target, *branches) if isinstance(e, dict) and e not in parts]
    return [each for each in parts[1:] if "properties" in each]


def schema_of(annotation: Any) -> dict[str, Json]:
    try:
        schema = TypeAdapter(annotation).json_schema(schema_generator=_Generator)
    except PydanticUserError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise Mistake(f"the type {kind_of(annotation)} has no JSON Schema: {cause}.") from None
    _require_disputed_fields(schema)
    return schema


def check_result(annotation: Any) -> None:
    """A result needs no schema, but it has to be written under the keys that conditions read."""
    if not is_plain(kind_of(annotation)):
        with suppress(PydanticUserError):
            TypeAdapter(annotation).json_schema(schema_generator=_NameChecker, mode="serialization")


def input_schema(record: type) -> dict[str, Json]:
    return _unfolded(schema_of(record))


def outcomes_and_form(answer: type) -> tuple[list[str], dict[str, Json]]:
    outcome = next(
        (each for each in kind_of(answer).fields.values() if each.key == "outcome"), None
    )
    outcomes = list(outcome.kind.choices or ()) if outcome else []
    if outcome and not (outcomes and all(type(each) is str for each in outcomes)):
        raise Mistake(
            'the field "outcome" gives the buttons, so it must be a Literal or an enum of text.'
        )
    form = _unfolded(schema_of(answer))
    given = ("outcome", ANSWERER)
    form["properties"] = {k: v for k, v in form.get("properties", {}).items() if k not in given}
    if required := [key for key in form.pop("required", ()) if key not in given]:
        form["required"] = required
    return outcomes, form


def _unfolded(schema: dict[str, Json]) -> dict[str, Json]:
    """The schema of a type that holds itself is only a reference."""
    if "$ref" not in schema:
        return schema
    return {**schema["$defs"][schema["$ref"].rpartition("/")[2]], "$defs": schema["$defs"]}
