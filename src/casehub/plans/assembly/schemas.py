"""JSON Schemas from the types of a plan: for its input, its signals and its forms."""

from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from casehub.plans.assembly.facts import ANSWERER
from casehub.plans.kinds import NO_DEFAULT, as_json, kind_of
from casehub.plans.mistakes import Mistake
from casehub.values import Json

_BEGINS_AS_A_TIME = r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d"
_DECIMAL = r"^-?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"


class _Generator(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        return as_json(dft)

    def datetime_schema(self, schema: Any) -> dict[str, Json]:
        # The format is not checked, and what is no time would only fault the case later.
        return {**super().datetime_schema(schema), "pattern": _BEGINS_AS_A_TIME}

    def decimal_schema(self, schema: Any) -> dict[str, Json]:
        # Likewise, since some releases of Pydantic describe a decimal as any text at all.
        described = super().decimal_schema(schema)
        for each in described.get("anyOf", [described]):
            if each.get("type") == "string":
                each.setdefault("pattern", _DECIMAL)
        return described


def schema_of(annotation: Any) -> dict[str, Json]:
    try:
        return TypeAdapter(annotation).json_schema(schema_generator=_Generator)
    except PydanticUserError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise Mistake(f"the type {kind_of(annotation)} has no JSON Schema: {cause}.") from None


def input_schema(record: type) -> dict[str, Json]:
    """A default that is computed has to come with the input, since all steps must see one value."""
    schema = _unfolded(schema_of(record))
    fields = kind_of(record).fields.values()
    required = [each.key for each in fields if each.default is NO_DEFAULT]
    if unread := [key for key in required if key not in schema.get("properties", {})]:
        raise Mistake(f'the field "{unread[0]}" is read under another name than it is written.')
    return {**schema, "required": required} if required else schema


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
