"""The model of a form: what a JSON Schema asks of a person. The page and the terminal render it.

A form is a tree of one kind of node. The root is a `Field` for the whole answer, an object has
`members`, and a list has an `element`. Children are read on use, so a schema may refer to itself.
Whether an answer fits is for `casehub.definition.forms.check_form` to say.
"""

from dataclasses import dataclass

from casehub.values import Json

_BRANCHES = ("allOf", "anyOf", "oneOf")
_DEEPEST_REFERENCE = 20
_FOR_REFERENCES = ("$schema", "$defs", "definitions")


def form_of(schema: Json) -> "Field":
    """The root of a form. No schema at all gives a root that has no members."""
    root = schema if isinstance(schema, dict) else {}
    return Field(key="", schema=_resolved(root, root), required=True, root=root)


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    key: str
    """Its key in the object that holds it. The root and a list's element have none."""
    schema: dict[str, Json]
    """Its own keywords, over those that its `$ref` points to."""
    required: bool
    root: dict[str, Json]
    """The schema of the whole form, into which references point."""

    @property
    def title(self) -> str:
        return str(self.schema.get("title", ""))

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def format(self) -> str:
        return str(self.schema.get("format", ""))

    @property
    def type(self) -> str:
        """The one JSON Schema type that it allows besides null, or "" if there is no such one."""
        stated = self.schema.get("type", [])
        types = [stated] if isinstance(stated, str) else [each for each in stated if each != "null"]
        return types[0] if len(types) == 1 else ""

    @property
    def choices(self) -> list[Json]:
        """The only values allowed, where the schema lists them."""
        return self.schema.get("enum") or ([self.schema["const"]] if "const" in self.schema else [])

    @property
    def has_default(self) -> bool:
        return "default" in self.schema

    @property
    def default(self) -> Json:
        return self.schema.get("default")

    @property
    def takes_anything(self) -> bool:
        return self.schema.keys() <= {"title", "description"}

    @property
    def members(self) -> list["Field"]:
        """An object's fields: those that it describes, and then those that it only requires."""
        properties, required = self.schema.get("properties", {}), self.schema.get("required", [])
        return [
            self._child(key, properties.get(key), required=key in required)
            for key in dict.fromkeys([*properties, *required])
        ]

    @property
    def element(self) -> "Field":
        """What a list holds."""
        return self._child("", self.schema.get("items"), required=True)

    @property
    def has_branches(self) -> bool:
        """Whether what one member may hold can depend on the others."""
        return any(word in self.schema for word in (*_BRANCHES, "if"))

    @property
    def asks_beyond_members(self) -> bool:
        """Whether some branch may want a key that the object does not describe."""
        is_composed = self.has_branches or "$ref" in self.schema
        return is_composed and _asks_beyond(self.schema, set(self.schema.get("properties", {})))

    def schema_alone(self) -> dict[str, Json]:
        """The schema of an object with only this member, to check one answer by."""
        # A reference that is left points at the whole form, which this schema is not.
        own = {word: value for word, value in self.schema.items() if word != "$ref"}
        return {
            "type": "object",
            "properties": {self.key: own},
            **({"required": [self.key]} if self.required else {}),
            **{word: self.root[word] for word in _FOR_REFERENCES if word in self.root},
        }

    def _child(self, key: str, schema: Json, *, required: bool) -> "Field":
        resolved = _resolved(schema, self.root)
        return Field(key=key, schema=resolved, required=required, root=self.root)


def _asks_beyond(schema: Json, known: set[str]) -> bool:
    if not isinstance(schema, dict):
        return False
    branches = [each for word in _BRANCHES for each in schema.get(word, [])]
    branches += [schema.get("then"), schema.get("else")]
    named = {*schema.get("properties", {}), *schema.get("required", [])}
    return "$ref" in schema or bool(named - known) or any(_asks_beyond(b, known) for b in branches)


def _resolved(schema: Json, root: Json) -> dict[str, Json]:
    """With what its `$ref` points to. A reference that cannot be followed stays as it is."""
    resolved = dict(schema) if isinstance(schema, dict) else {}
    for _ in range(_DEEPEST_REFERENCE):
        target = _target(resolved.get("$ref", ""), root)
        if not isinstance(target, dict):
            break
        del resolved["$ref"]
        resolved = {**target, **resolved}
    return resolved


def _target(reference: str, root: Json) -> Json:
    if not reference.startswith("#/"):
        return None
    target = root
    for step in reference[2:].split("/"):
        key = step.replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    return target
