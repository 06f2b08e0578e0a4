"""The shapes that a value in a definition can have.

Each reads a node and describes itself as JSON Schema, so the loader and an editor agree. A value
of the wrong shape is reported and read as absent, which lets the rest of the file be checked.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Protocol

from casehub.definition.report import Report, listing, one_line, one_slip_apart
from casehub.definition.syntax.later_keys import KeyPath, LaterKeys
from casehub.definition.syntax.nodes import ListNode, MapNode, Node, ScalarNode, describe, to_json
from casehub.values import Json, show


@dataclass(frozen=True)
class Place:
    """Where a value stands, in its author's terms: `binding "x", humanTask.title`."""

    report: Report
    later: LaterKeys
    path: KeyPath = ()
    owner: str = ""
    keys: tuple[str, ...] = ()
    name_of: Callable[[KeyPath], str] | None = None
    """For an author who wrote no YAML, and so has other terms."""
    file_of: Callable[[KeyPath], str] | None = None
    """For one who wrote several files."""

    @property
    def file(self) -> str:
        return one_line(self.file_of(self.path)) if self.file_of else self.report.file

    def at(self, key: str, *, written: str | None = None) -> "Place":
        return replace(self, path=(*self.path, key), keys=(*self.keys, f"{written or key:.60}"))

    def element(self, position: int) -> "Place":
        return replace(self, path=(*self.path, position))

    def error(self, line: int, message: str) -> None:
        self.report.error(line, message)
        self.later.blame(self.path, message)

    def expected(self, what: str, node: Node) -> None:
        self.error(node.line, f"{self} must be {what}, not {describe(node)}.")

    def __str__(self) -> str:
        if self.name_of:
            return self.name_of(self.path)
        return ", ".join(filter(None, (self.owner, ".".join(self.keys)))) or "the definition"


class Shape(Protocol):
    def read(self, node: Node, place: Place) -> Any:
        """The value, or None once its problem is reported."""

    def schema(self) -> dict[str, Json]: ...


@dataclass(frozen=True)
class Scalar:
    expected: str
    json_schema: dict[str, Json]
    convert: Callable[[ScalarNode], Any]
    """Returns None for what is not as expected, or raises ValueError to say more."""

    def read(self, node: Node, place: Place) -> Any:
        try:
            usable = isinstance(node, ScalarNode) and not node.is_null
            value = self.convert(node) if usable and isinstance(node, ScalarNode) else None
        except ValueError as error:
            place.error(node.line, f"{place}: {error}")
            return None
        if value is None:
            place.expected(self.expected, node)
        return value

    def schema(self) -> dict[str, Json]:
        return self.json_schema


@dataclass(frozen=True)
class Code:
    """An expression's text, not yet compiled."""

    text: str
    line: int
    place: Place


class Jq:
    """An expression. Unquoted, `{a: .b}` is a map to YAML, so its source is taken instead."""

    def read(self, node: Node, place: Place) -> Code | None:
        if isinstance(node, ScalarNode) and not node.text.strip():
            place.expected("a jq expression", node)
        elif not node.text or _quotes_a_path(node):
            place.expected('a jq expression in one piece of text, such as "{a: .b}"', node)
        else:
            return Code(node.text, node.line, place)
        return None

    def schema(self) -> dict[str, Json]:
        return {"type": ["string", "boolean", "number", "object", "array"], "minLength": 1}


class NumberOrJq(Jq):
    """A number becomes an expression too, in jq's spelling: YAML's `+3` is no jq."""

    def read(self, node: Node, place: Place) -> Code | None:
        if not isinstance(node, ScalarNode) or not node.text.strip():
            place.expected("a number or a jq expression", node)
            return None
        try:
            value = node.value()
        except ValueError as error:
            place.error(node.line, f"{place}: {error}")
            return None
        return Code(str(value) if type(value) in (int, float) else node.text, node.line, place)

    def schema(self) -> dict[str, Json]:
        return {"type": ["string", "number"], "minLength": 1}


def _quotes_a_path(node: Node) -> bool:
    """In `{a: ".b"}` the author means a path, and jq would see text."""
    inner = node.members.values() if isinstance(node, MapNode) else getattr(node, "elements", ())
    return any(
        each.quoted and each.text.startswith((".", "$item"))
        if isinstance(each, ScalarNode)
        else _quotes_a_path(each)
        for each in inner
    )


class Data:
    """A map of any JSON."""

    def read(self, node: Node, place: Place) -> Json:
        if isinstance(node, MapNode):
            known = len(place.report)
            data = to_json(node, str(place), place.report)
            return data if len(place.report) == known else None
        place.expected("a map", node)
        return None

    def schema(self) -> dict[str, Json]:
        return {"type": "object"}


@dataclass(frozen=True)
class ListOf:
    element: Shape
    or_one: bool = False
    """Whether a lone value may stand for a list of one."""

    def read(self, node: Node, place: Place) -> tuple[Any, ...] | None:
        if not isinstance(node, ListNode) and not self.or_one:
            place.expected("a list", node)
            return None
        elements = node.elements if isinstance(node, ListNode) else [node]
        values = (self.element.read(each, place.element(at)) for at, each in enumerate(elements))
        return tuple(value for value in values if value is not None)

    def schema(self) -> dict[str, Json]:
        many = {"type": "array", "items": self.element.schema()}
        return {"anyOf": [many, self.element.schema()]} if self.or_one else many


@dataclass(frozen=True)
class MapOf:
    member: Shape

    def read(self, node: Node, place: Place) -> dict[str, Any] | None:
        if not isinstance(node, MapNode):
            place.expected("a map", node)
            return None
        return {key: self.member.read(value, place.at(key)) for key, value in node.members.items()}

    def schema(self) -> dict[str, Json]:
        return {"type": "object", "additionalProperties": self.member.schema()}


@dataclass(frozen=True)
class Key:
    shape: Shape
    description: str
    _: KW_ONLY
    default: Any = None
    required: bool = False
    alias: str | None = None
    later: bool = False
    """Added after the first release, which ignored it. See `definition/reader.py`."""

    def is_default(self, value: object) -> bool:
        return value is not None and value == self.default

    def schema(self) -> dict[str, Json]:
        schema = self.shape.schema()
        if not self.required:
            schema = {"anyOf": [schema, {"type": "null"}]}
        default = {} if self.default in (None, ()) else {"default": self.default}
        return {"description": self.description, **schema, **default}


@dataclass(frozen=True)
class Section:
    """A record as it was read. A key that is absent or was refused gives its default."""

    record: "Record"
    place: Place
    line: int
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        value = self.values.get(key)
        return self.record.keys[key].default if value is None else value

    def __contains__(self, key: str) -> bool:
        """Whether the author wrote it, well or not."""
        return key in self.values

    def part(self, key: str) -> "Section":
        """The section under `key`, or an empty one."""
        record = self.record.keys[key].shape
        assert isinstance(record, Record)
        return self.values.get(key) or Section(record, self.place.at(key), self.line)

    def refuse(self, key: str, message: str) -> None:
        place = self.place.at(key)
        place.error(self.lines.get(key, self.line), f"{place}: {message}")

    def warn(self, key: str, message: str, code: str) -> None:
        place = self.place.at(key)
        place.report.warn(self.lines.get(key, self.line), f"{place}: {message}", code)


@dataclass(frozen=True)
class Record:
    """A map with known keys."""

    keys: Mapping[str, Key]
    _: KW_ONLY
    noun: str | None = None
    """What messages call one, before its name."""
    one_of: tuple[str, ...] = ()
    """Exactly one of these keys is needed."""
    exclusive: tuple[tuple[str, str], ...] = ()
    short_for: str | None = None
    """The key whose value may stand for the whole record."""

    def read(self, node: Node, place: Place) -> Section | None:
        if isinstance(node, ScalarNode) and node.is_null and not node.text:
            node = MapNode(node.line)
        elif isinstance(node, ScalarNode) and self.short_for:
            key = self.short_for
            node = MapNode(node.line, members={key: node}, key_lines={key: node.line})
        if not isinstance(node, MapNode):
            place.expected(f"a map with keys such as {listing(list(self.keys)[:3], 'and')}", node)
            return None
        section = Section(self, self._named(node, place), node.line)
        for written, value in node.members.items():
            self._read_member(section, written, value, node)
        self._check_presence(section)
        return section

    def _named(self, node: MapNode, place: Place) -> Place:
        if self.noun is None:
            return place
        name = node.members.get("name")
        if isinstance(name, ScalarNode) and name.text:
            return replace(place, owner=f"{self.noun} {show(name.text)}", keys=())
        return replace(place, owner=f"this {self.noun}", keys=())

    def _read_member(self, section: Section, written: str, value: Node, node: MapNode) -> None:
        line, place = node.key_lines[written], section.place
        key = self._spellings.get(written) or self._unknown(written, node, place)
        if key is None:
            return
        if self._says_nothing(value, self.keys[key]):
            if isinstance(value, ScalarNode) and value.comment.startswith("#{"):
                cause = 'is empty, since YAML reads " #{" as a comment. Put the text in quotes.'
                place.report.warn(line, f"{place.at(key)} {cause}", "unusable-key")
            return
        here = place.at(key, written=written)
        if self.keys[key].later:
            if not place.later.admits(here.path):
                return
            place.later.used[here.path] = line
        if key in section:
            both = f'"{key}" and "{self.keys[key].alias or written}"'
            here.error(line, f"{place} has both {both}, which mean the same. Keep one.")
        section.values[key] = self.keys[key].shape.read(value, here)
        section.lines[key] = line
        if self.keys[key].is_default(section.values[key]) and place.later.forget(here.path):
            del section.values[key]

    @staticmethod
    def _says_nothing(value: Node, key: Key) -> bool:
        """`gate:` or `when:` with nothing after it must not pass for no gate or no guard."""
        if not isinstance(value, ScalarNode) or not value.is_null:
            return False
        return bool(value.text) or not isinstance(key.shape, Record | Jq)

    @property
    def _spellings(self) -> dict[str, str]:
        aliases = {key.alias: name for name, key in self.keys.items() if key.alias}
        return {name: name for name in self.keys} | aliases

    def _unknown(self, written: str, node: MapNode, place: Place) -> str | None:
        """Report a key. If it is a slip for an absent one, return that, so it is checked too."""
        spellings = self._spellings
        present = {spellings.get(each) for each in spellings if each in node.members}
        absent = [each for each, key in spellings.items() if key not in present]
        line, message = node.key_lines[written], f"{place} has an unknown key {show(written)}."
        slips = [each for each in absent if one_slip_apart(written, each)]
        for spelling in slips:
            if not self.keys[spellings[spelling]].later:
                place.error(line, f'{message} Did you mean "{spelling}"?')
                return spellings[spelling]
        if slips:
            place.later.near_misses.append((line, f'{message} Did you mean "{slips[0]}"?'))
            return None
        if home := self._home_of(written):
            message += f" It is ignored here, and has a meaning under {home}."
        elif close := get_close_matches(written[:60], absent, n=1, cutoff=0.75):
            message += f' It is ignored. Did you mean "{close[0]}"?'
        else:
            message += " It is ignored."
        place.report.warn(line, message, "unknown-key")
        return None

    def _home_of(self, written: str) -> str | None:
        for name, key in self.keys.items():
            if isinstance(key.shape, Record):
                if written in key.shape.keys:
                    return name
                if deeper := key.shape._home_of(written):
                    return f"{name}.{deeper}"
        return None

    def _check_presence(self, section: Section) -> None:
        place = section.place
        for name, key in self.keys.items():
            if key.required and name not in section:
                place.error(section.line, f'{place} needs the key "{name}".')
        chosen = [name for name in self.one_of if name in section]
        if self.one_of and len(chosen) != 1:
            found = f", and has {listing(chosen, 'and')}" if chosen else ""
            place.error(
                section.line, f"{place} needs exactly one of {listing(self.one_of)}{found}."
            )
        for one, other in self.exclusive:
            if one in section and other in section:
                message = f'{place} takes "{one}" or "{other}", not both.'
                place.at(other).error(section.lines[other], message)

    def schema(self) -> dict[str, Json]:
        properties = {written: self.keys[key].schema() for written, key in self._spellings.items()}
        rules: list[Json] = [
            {"anyOf": [{"required": [each]} for each in (name, key.alias) if each]}
            for name, key in self.keys.items()
            if key.required
        ]
        if self.one_of:
            rules.append({"oneOf": [{"required": [name]} for name in self.one_of]})
        rules += [{"not": {"required": list(pair)}} for pair in self.exclusive]
        schema = {"type": "object", "properties": properties} | ({"allOf": rules} if rules else {})
        if self.short_for:
            return {"anyOf": [schema, self.keys[self.short_for].shape.schema()]}
        return schema
