"""From a schema and what has been typed to the tree of fields, and to their value."""

from collections.abc import Callable
from dataclasses import replace

from casehub.case.model.panels import ABSENT
from casehub.definition.forms import SchemaDocument
from casehub.errors import InvalidInput
from casehub.forms import controls
from casehub.forms.fields import Control, Edit, Field, Form, Group, Option, Typed
from casehub.forms.places import NAME_PREFIX, Place, safe_name
from casehub.forms.problems import problem_with
from casehub.forms.rows import Rows
from casehub.forms.schema import Schema
from casehub.forms.variants import Alternatives
from casehub.forms.words import in_words, inside_a_sentence
from casehub.values import Json, same

MOST_FIELDS = 10_000
_DEEPEST = 50
_MOST_OPTIONS = 100_000
"""In all its choices together. Each row of a list has its own."""
# A schema can require itself, or double at every level. Past these, a group waits to be opened.
_FIELDS_UNASKED = 1000
_DEPTH_UNASKED = 12
_ROUNDS_OF_CONDITIONS = 20


def fill(schema: Json, typed: Typed, *, name: str = "", preset: Json = ABSENT) -> Form:
    """The form for an object. Forms that share one `typed` each need a `name` of their own."""
    root = Schema(SchemaDocument(schema)).meeting(schema, {"type": "object"})
    return Form(
        _Builder(typed).field(root, Place(name=NAME_PREFIX + safe_name(name), preset=preset))
    )


class _Builder:
    def __init__(self, typed: Typed) -> None:
        self._typed = typed
        self._count = 0
        self._options = 0
        self._depth = 0

    def field(self, schema: Schema, place: Place) -> Field:
        self._count += 1
        if self._count > MOST_FIELDS or self._depth > _DEEPEST:
            raise InvalidInput(
                f"A form can have {MOST_FIELDS:,} fields, nested {_DEEPEST} deep, and no more."
            )
        alternatives, default = Alternatives.of(schema), schema.default
        may_unfold = self._has_room or not isinstance(default, dict | list)
        place = replace(
            place,
            hint=str(schema.get("description", "")),
            nullable=alternatives.nullable,
            preset=default if place.preset is ABSENT and may_unfold else place.preset,
            default=default,
        )
        self._depth += 1
        field = self._one_of(alternatives, place)
        self._depth -= 1
        return field

    def _one_of(self, alternatives: Alternatives, place: Place) -> Field:
        if (choices := alternatives.choices) is not None:
            return self._choice(choices or [(None, "")] * place.nullable, place)
        if alternatives.is_decimal:
            number, text = alternatives.variants
            return controls.decimal(number, text, place, self._typed)
        if len(alternatives.variants) == 1:
            return self._variant(alternatives.variants[0], place)
        return self._union(alternatives, place)

    def _variant(self, schema: Schema, place: Place) -> Field:
        if schema.choices is not None:
            return self._choice([(each, "") for each in schema.choices], place)
        if schema.type == "object":
            is_map = schema.invites_other_keys and not (schema.described or schema.required)
            return self._object(schema, place) if is_map else self._optional(schema, place)
        if schema.type == "array":
            return self._optional(schema, place) if schema.positions else self._list(schema, place)
        if schema.type == "string" and schema.get("format") == "date-time":
            return controls.moment(schema, place, self._typed)
        return controls.scalar(schema, place, self._typed)

    def _choice(self, values: list[tuple[Json, str]], place: Place) -> Control:
        self._offer(len(values))
        return controls.choice(values, place, self._typed)

    def _offer(self, options: int) -> None:
        self._options += options
        if self._options > _MOST_OPTIONS:
            raise InvalidInput(f"A form can offer {_MOST_OPTIONS:,} options in all, and no more.")

    def _union(self, alternatives: Alternatives, place: Place) -> Group:
        selector = self._selector(alternatives, place)
        group = Group(name=f"{place.name}:union", **place.heading, kind="union", fields=[selector])
        if not selector.text:
            group.value = place.when_blank
            selector.problem = "Choose one." if place.needs_answer else ""
            return group
        number = int(selector.text)
        schema, inner = alternatives.variants[number], replace(place, hint="")
        if place.has_preset and number != alternatives.fitting(place.preset):
            inner = replace(inner, preset=ABSENT)
        is_single = schema.type not in ("object", "array")
        chosen = self._variant(schema, inner if is_single else inner.answered())
        group.fields.append(chosen)
        group.value = place.when_blank if chosen.value is ABSENT else chosen.value
        return group

    def _selector(self, alternatives: Alternatives, place: Place) -> Control:
        """Variants share the names of their controls, so a change of mind keeps what fits both."""
        self._offer(len(alternatives.variants))
        options = [Option(str(n), label) for n, label in enumerate(alternatives.labels)]
        first = alternatives.variants[0]
        initial = None if first.type in ("object", "array") else 0
        if place.has_preset:
            initial = alternatives.fitting(place.preset)
        name = f"{place.name}:as"
        text = self._typed.get(name, str(initial))
        text = text if any(text == each.text for each in options) else ""
        return Control(
            name=name,
            label="Kind",
            required=place.needs_answer,
            kind="choice",
            text=text,
            options=options,
        )

    def _optional(self, schema: Schema, place: Place) -> Group:
        """An object or a tuple, which is asked for only once it is wanted, unless it is needed."""
        build = self._object if schema.type == "object" else self._list
        if place.needs_answer and self._has_room:
            return build(schema, place)
        name, noun = f"{place.name}:given", inside_a_sentence(place.label)
        if self._typed.get(name, "yes" if place.has_preset else ""):
            group = build(schema, place.answered())
            group.required = place.needs_answer
            group.removal = Edit("remove", f"Remove {noun}", name, "")
            return group
        return Group(
            name=f"{place.name}:group",
            **place.heading,
            kind="object",
            edits=[Edit("add", f"Add {noun}", name, "yes")],
            value=place.when_blank,
            problem="Add this." if place.needs_answer else "",
        )

    @property
    def _has_room(self) -> bool:
        return self._count < _FIELDS_UNASKED and self._depth < _DEPTH_UNASKED

    def _object(self, schema: Schema, place: Place) -> Group:
        schema, members = self._settled(schema, place)
        group = Group(name=f"{place.name}:group", **place.heading, kind="object")
        group.fields = [each for each in members.values() if type(each) is not Field]
        group.value = _values(members)
        if schema.invites_other_keys:
            self._add_entries(group, schema, place, set(members))
        return _checked(group, schema, {key: each.label for key, each in members.items()})

    def _settled(self, plain: Schema, place: Place) -> tuple[Schema, dict[str, Field]]:
        """Conditions bring in members, which go last and can decide further conditions."""
        built: dict[tuple[object, ...], Field] = {}
        schema, members = plain, self._members(plain, place, built)
        for _ in range(_ROUNDS_OF_CONDITIONS):
            following = _under_conditions(plain, members)
            if following.parts == schema.parts:
                break
            schema, now = following, self._members(following, place, built)
            members = {key: now[key] for key in (*members, *now) if key in now}
        return schema, members

    def _members(
        self, schema: Schema, place: Place, built: dict[tuple[object, ...], Field]
    ) -> dict[str, Field]:
        members, required = {}, schema.required
        for key in dict.fromkeys([*schema.described, *required]):
            member = schema.member(key)
            if not member.variants:
                continue
            demands = (key, key in required, *map(id, member.parts))
            if demands not in built:
                label = member.own_title or in_words(key)
                inner = place.inside(key, label, required=key in required)
                built[demands] = _tag(schema, member, inner) or self.field(member, inner)
            members[key] = built[demands]
        return members

    def _add_entries(self, group: Group, schema: Schema, place: Place, taken: set[str]) -> None:
        preset = place.preset if isinstance(place.preset, dict) else {}
        pairs = [{"key": k, "value": v} for k, v in preset.items() if k not in taken]
        rows_place = replace(place, preset=pairs) if place.has_preset else place

        def entry(at: Place) -> Field:
            key = self.field(schema.other_key, at.inside("key", "Name"))
            value = self.field(schema.other_value(key.value), at.inside("value", "Value"))
            if isinstance(key.value, str) and key.value in taken:
                key.problem = "This name is already used."
            elif isinstance(key.value, str) and value.value is not ABSENT:
                group.value[key.value] = value.value
            taken.add(str(key.value))
            return Group(name=f"{at.name}:entry", **at.heading, kind="entry", fields=[key, value])

        most = int(schema.get("maxProperties", MOST_FIELDS)) - len(group.value)
        self._add_rows(group, rows_place, entry, "Entry", range(most + 1))

    def _list(self, schema: Schema, place: Place) -> Group:
        group = Group(name=f"{place.name}:group", **place.heading, kind="list")
        positions, element = schema.positions, schema.element
        least = int(schema.get("minItems", 0))
        preset = place.preset if isinstance(place.preset, list) else []
        by_position = replace(place, preset={str(n): each for n, each in enumerate(preset)})
        for n, each in enumerate(positions):
            at = by_position.inside(str(n), each.own_title or f"Part {n + 1}", required=n < least)
            group.fields.append(self.field(each, at))
        if element.variants and (element.parts or not positions):
            rest = replace(place, preset=preset[len(positions) :]) if place.has_preset else place
            most = int(schema.get("maxItems", MOST_FIELDS)) - len(positions)
            noun = str(element.get("title", "Item"))
            allowed = range(max(least - len(positions), 0), most + 1)
            self._add_rows(group, rest, lambda at: self.field(element, at), noun, allowed)
        values = [each.value for each in group.fields]
        if group.value is not None and (values or group.value == []):
            group.value = [each for each in values if each is not ABSENT]
        _refuse_gaps(group.fields[: len(positions)], values)
        return _checked(group, schema, {})

    def _add_rows(
        self, group: Group, place: Place, row: Callable[[Place], Field], noun: str, allowed: range
    ) -> None:
        """With nothing in it, `group` is given the value of a blank, or else is left empty."""
        at_first = self._first_rows(place, allowed.start)
        rows = Rows(place.name, self._typed, at_first, none_at_first=place.preset == [])
        for position, number in enumerate(rows.numbers, 1):
            label = f"{noun} {position}"
            field = row(place.inside(number, label))
            field.removal = rows.removing(number, label)
            group.fields.append(field)
        if len(rows.numbers) + 1 < allowed.stop:
            group.edits.append(rows.adding(noun))
        group.edits += rows.restoring()
        if not group.fields and place.nullable and not allowed.start:
            group.edits.append(rows.emptying())
        is_meant = place.needs_answer or (rows.says_none if place.nullable else place.has_default)
        if not group.fields and not is_meant:
            group.value = place.when_blank
        elif group.value is ABSENT:
            group.value = []

    def _first_rows(self, place: Place, least: int) -> int:
        if isinstance(place.preset, list):
            return len(place.preset)
        return min(least, _FIELDS_UNASKED) if place.needs_answer and self._has_room else 0


def _tag(holder: Schema, member: Schema, place: Place) -> Field | None:
    """A constant that says which variant this is has no control. "I agree" is no such constant."""
    choices = member.choices or []
    if len(choices) != 1:
        return None
    is_tag = holder.branch and holder.branch.described and not isinstance(choices[0], bool)
    if is_tag or (member.default is not ABSENT and same(member.default, choices[0])):
        return Field(name=place.name, label=place.label, value=choices[0])
    return None


def _values(members: dict[str, Field]) -> dict[str, Json]:
    return {key: each.value for key, each in members.items() if each.value is not ABSENT}


def _under_conditions(schema: Schema, members: dict[str, Field]) -> Schema:
    """An `if` holds for a member that is missing, so it waits for one that is sure to come."""
    value, decided = _values(members), 0
    awaited = {key for key, each in members.items() if each.required and key not in value}
    while decided < len(conditions := list(schema.conditions)):
        condition, then, otherwise = conditions[decided]
        decided += 1
        if awaited.isdisjoint(Schema(schema.document).meeting(condition).described):
            schema = schema.meeting(then if schema.document.fits(condition, value) else otherwise)
    return schema


def _refuse_gaps(positions: list[Field], values: list[Json]) -> None:
    for number, each in enumerate(positions):
        if each.value is ABSENT and any(later is not ABSENT for later in values[number:]):
            each.problem = each.problem or "Fill this in, since a later part is."


def _checked(group: Group, schema: Schema, labels: dict[str, str]) -> Group:
    if isinstance(group.value, dict | list) and not Form(group).problems:
        group.problem = problem_with(schema, group.value, labels)
    return group
