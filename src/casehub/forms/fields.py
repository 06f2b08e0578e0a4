"""The tree that a renderer shows: groups, and the controls in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from casehub.case.model.panels import ABSENT
from casehub.values import Json

Typed: TypeAlias = Mapping[str, str]
ControlKind: TypeAlias = Literal[
    "choice",
    "text",
    "line",
    "email",
    "password",
    "integer",
    "number",
    "decimal",
    "date",
    "time",
    "date-time",
    "zone",
    "duration",
]
GroupKind: TypeAlias = Literal["object", "list", "entry", "union", "moment"]
"""An `entry` is a map's key and value, and a `moment` is a time and its zone."""


@dataclass(frozen=True, slots=True)
class Option:
    text: str
    label: str


@dataclass(frozen=True, slots=True)
class Edit:
    """A change to the form's shape, which is made by typing `text` under `name`."""

    kind: Literal["add", "remove", "restore", "empty"]
    label: str
    name: str
    text: str


@dataclass(slots=True, kw_only=True)
class Field:
    name: str
    """Made of its place in the value, in characters that no browser rewrites."""
    label: str
    hint: str = ""
    required: bool = False
    problem: str = ""
    value: Json = ABSENT
    removal: Edit | None = None


@dataclass(slots=True, kw_only=True)
class Control(Field):
    kind: ControlKind
    text: str
    options: list[Option] = field(default_factory=list)
    """The texts that a choice may have."""
    meanings: list[Option] = field(default_factory=list)
    """Where the text can be read in several ways, a plain spelling of each."""
    reading: str = ""
    """How the text was understood, where that is worth reading back."""
    may_be_negative: bool = False

    @property
    def answer(self) -> str:
        """As it is read back to whoever gave it."""
        if self.kind == "password" and self.text:
            return "••••••"
        chosen = (option.label for option in self.options if option.text == self.text)
        return self.reading or next(chosen, self.text)


@dataclass(slots=True, kw_only=True)
class Group(Field):
    kind: GroupKind
    fields: list[Field] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Form:
    root: Field

    @property
    def value(self) -> Json:
        """It is whole only if there are no `problems`."""
        return {} if self.root.value is ABSENT else self.root.value

    @property
    def controls(self) -> list[Control]:
        return [each for _, each in self.walk() if isinstance(each, Control)]

    @property
    def problems(self) -> list[tuple[str, Field]]:
        return [(trail, each) for trail, each in self.walk() if each.problem]

    @property
    def answers(self) -> list[tuple[str, str]]:
        """What was given, by the labels that lead to it."""
        return [
            (trail, each.answer)
            for trail, each in self.walk()
            if isinstance(each, Control) and each.kind != "zone" and each.text.strip()
        ]

    def walk(self) -> Iterator[tuple[str, Field]]:
        """Each field from the top down, with the labels that lead to it."""
        return _walk(self.root, ())


def _walk(at: Field, above: tuple[str, ...]) -> Iterator[tuple[str, Field]]:
    labels = above if not at.label or above[-1:] == (at.label,) else (*above, at.label)
    yield " › ".join(labels), at
    for each in at.fields if isinstance(at, Group) else ():
        yield from _walk(each, labels)
