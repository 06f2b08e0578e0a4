"""What a JSON Schema says about one place in a value, with references and `allOf` followed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from casehub.case.model.panels import ABSENT
from casehub.definition.forms import SchemaDocument
from casehub.values import Json, same

_MOST_VARIANTS = 200
_FORKS = ("oneOf", "anyOf")
_FEW_VALUES: dict[str, list[Json]] = {"boolean": [True, False], "null": [None]}
_TEXT = {"type": "string"}
_ALL_TYPES = ("string", "number", "boolean", "array", "object", "null")
_IMPLYING = {
    "object": ("properties", "required", "additionalProperties", "patternProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "string": ("pattern", "format", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


@dataclass(frozen=True)
class Schema:
    document: SchemaDocument
    parts: tuple[dict[str, Json], ...] = ()
    """All of them hold. Where two have a title or a default, the earlier one's counts."""
    branch: "Schema | None" = None
    """For a variant, the branch that sets it apart from the others."""
    taken: frozenset[tuple[int, str]] = frozenset()
    """The forks at which it has taken a branch: the id of a part, and its keyword."""

    def meeting(self, *schemas: Json) -> "Schema":
        """A part is taken once, so references that double or go in circles cost nothing more."""
        parts, pending = {id(part): part for part in self.parts}, list(schemas)
        for each in pending:
            part = {"enum": []} if each is False else each
            if isinstance(part, dict) and id(part) not in parts:
                parts[id(part)] = part
                references = (part[word] for word in ("$ref", "$dynamicRef") if word in part)
                pending += [*map(self.document.referent, references), *part.get("allOf", ())]
        return replace(self, parts=tuple(parts.values()))

    def _of(self, *schemas: Json) -> "Schema":
        return Schema(self.document).meeting(*schemas)

    def every(self, keyword: str) -> list[Json]:
        return [part[keyword] for part in self.parts if keyword in part]

    def get(self, keyword: str, otherwise: Json = None) -> Json:
        return next(iter(self.every(keyword)), otherwise)

    @property
    def default(self) -> Json:
        return self.get("default", ABSENT)

    @property
    def own_title(self) -> str:
        """Pydantic titles a model or an enum by its class, which two fields may share."""
        is_shared = self.get("$ref") and (self.type == "object" or self.choices is not None)
        return str(self.parts[0].get("title", "") if is_shared else self.get("title", ""))

    @cached_property
    def _stated_types(self) -> list[str] | None:
        stated = [[each] if isinstance(each, str) else each for each in self.every("type")]
        if not stated:
            return None
        named = dict.fromkeys(name for names in stated for name in names)
        allowed = [name for name in named if all(_is_among(name, names) for names in stated)]
        return [name for name in allowed if name != "integer" or "number" not in allowed]

    @cached_property
    def types(self) -> list[str]:
        if self._stated_types is not None:
            return self._stated_types
        implied = [name for name, words in _IMPLYING.items() if any(map(self.every, words))]
        return implied[:1] or list(_ALL_TYPES)

    @property
    def type(self) -> str:
        return self.types[0] if len(self.types) == 1 else ""

    @cached_property
    def choices(self) -> list[Json] | None:
        """The only values allowed, where they are listed."""
        lists = [*([each] for each in self.every("const")), *self.every("enum")]
        if not lists:
            return _FEW_VALUES.get(self.type)
        first, *others = lists
        return [
            value
            for value in first
            if all(any(same(value, each) for each in other) for other in others)
            and (value is not None or "null" in self.types)
        ]

    @cached_property
    def variants(self) -> list["Schema"]:
        """The forms that the value can take. Each lists its choices, or has one type."""
        return list(islice(self._variants(), _MOST_VARIANTS))

    def _variants(self) -> Iterator["Schema"]:
        for part, keyword in self.forks:
            if not self._only_constrains(part[keyword]):
                fork = replace(self, taken=self.taken | {(id(part), keyword)})
                for each in part[keyword]:
                    yield from replace(fork, branch=self._of(each)).meeting(each)._variants()
                return
        if self.choices is None and not self.type:
            yield from (self.meeting({"type": name}) for name in self.types)
        elif self.choices != []:
            yield self

    @property
    def forks(self) -> list[tuple[dict[str, Json], str]]:
        """Those at which no branch has been taken."""
        forks = [(part, word) for part in self.parts for word in _FORKS if word in part]
        return [(part, word) for part, word in forks if (id(part), word) not in self.taken]

    def _only_constrains(self, branches: list[Json]) -> bool:
        """Whether every branch would have the same fields, as in "give an email or a phone"."""
        if self.type not in _IMPLYING and self.type != "integer":
            return False
        views = [self._of(each) for each in branches]
        words = ("properties", "items", "prefixItems", "const", "enum", *_FORKS)
        return not any(any(map(view.every, words)) for view in views) and all(
            set(view.required) <= set(self.described) for view in views
        )

    @property
    def described(self) -> list[str]:
        return _distinct(self.every("properties"))

    @property
    def required(self) -> list[str]:
        return _distinct(each for each in self.every("required") if isinstance(each, list))

    def member(self, key: str) -> "Schema":
        found = [each for part in self.parts for each in self._said_of(key, part)]
        return self._of(*found) if found or key not in self.required else self._of(_TEXT)

    def _said_of(self, key: str, part: dict[str, Json]) -> list[Json]:
        found = [part["properties"][key]] if key in part.get("properties", ()) else []
        for pattern, schema in part.get("patternProperties", {}).items():
            if self.document.fits({"pattern": pattern}, key):
                found.append(schema)
        others = part.get("additionalProperties")
        return found or ([others] if isinstance(others, dict) else [])

    @property
    def invites_other_keys(self) -> bool:
        """JSON Schema allows other keys unless told not to, and few authors mean that."""
        others = self.every("additionalProperties")
        if self.every("patternProperties") or False in others:
            return bool(self.every("patternProperties"))
        return bool(others) or not (self.every("properties") or self.required)

    @property
    def other_key(self) -> "Schema":
        patterns = _distinct(self.every("patternProperties"))
        is_closed = patterns and False in self.every("additionalProperties")
        matching = {"anyOf": [{"pattern": each} for each in patterns]} if is_closed else True
        return self._of(_TEXT, *self.every("propertyNames"), matching)

    def other_value(self, key: Json) -> "Schema":
        """Until its key is typed, a value is asked for as the first pattern has it."""
        if isinstance(key, str) and (said := self.member(key)).parts:
            return said
        others = [each for each in self.every("additionalProperties") if each is not False]
        patterned = [each for rules in self.every("patternProperties") for each in rules.values()]
        return self._of(*(others or patterned[:1]))

    @property
    def conditions(self) -> Iterator[tuple[Json, Json, Json]]:
        """Each as its `if`, `then` and `else`."""
        for part in self.parts:
            if "if" in part:
                yield part["if"], part.get("then"), part.get("else")
            for word in ("dependentRequired", "dependentSchemas", "dependencies"):
                for key, then in part.get(word, {}).items():
                    schema = {"required": then} if isinstance(then, list) else then
                    yield {"required": [key]}, schema, None

    @property
    def positions(self) -> list["Schema"]:
        """A tuple's members, in either spelling."""
        listed = [*self.every("prefixItems"), *self.every("items")]
        return [self._of(each) for each in next((e for e in listed if isinstance(e, list)), [])]

    @property
    def element(self) -> "Schema":
        """What a list holds after its `positions`."""
        is_old_tuple = isinstance(self.get("items"), list)
        return self._of(*self.every("additionalItems" if is_old_tuple else "items"))


def _is_among(name: str, names: list[str]) -> bool:
    return name in names or (name == "integer" and "number" in names)


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))
