"""The alternatives that a person is offered where a value can take several forms."""

from dataclasses import dataclass

from casehub.forms.schema import Schema
from casehub.forms.words import in_words, label_of, told_apart
from casehub.values import Json

_TYPES = {
    "string": "Text",
    "integer": "Whole number",
    "number": "Number",
    "boolean": "Yes or no",
    "array": "List",
    "object": "Named values",
}
_FORMATS = {"date-time": "Date and time", "uuid": "UUID", "uri": "Web address"}


@dataclass(frozen=True, slots=True)
class Alternatives:
    variants: list[Schema]
    """Without null, which is a blank and needs no choosing."""
    nullable: bool

    @classmethod
    def of(cls, schema: Schema) -> "Alternatives":
        variants = [each for each in schema.variants if each.choices != [None]]
        return cls(variants, any(None in (each.choices or ()) for each in schema.variants))

    @property
    def choices(self) -> list[tuple[Json, str]] | None:
        """All its values and their titles, if every variant lists its own."""
        if any(each.choices is None for each in self.variants):
            return None
        return [
            (value, _title(each) if len(self.variants) > 1 and len(each.choices or ()) == 1 else "")
            for each in self.variants
            for value in each.choices or ()
        ]

    @property
    def is_decimal(self) -> bool:
        types = [each.type for each in self.variants if each.choices is None]
        return (
            types == ["number", "string"] == [each.type for each in self.variants]
            and not any(each.branch is None or _title(each) for each in self.variants)
            and not self.variants[1].every("format")
            and not self.variants[1].every("maxLength")
        )

    @property
    def labels(self) -> list[str]:
        labels = [_label(each) for each in self.variants]
        return told_apart(labels, [f"{each} ({n})" for n, each in enumerate(labels, 1)])

    def fitting(self, value: Json) -> int | None:
        """The first variant that a value is of."""
        for number, each in enumerate(self.variants):
            if all(each.document.fits(part, value) for part in each.parts):
                return number
        return None


def _title(variant: Schema) -> str:
    return str(variant.branch.get("title", "")) if variant.branch else ""


def _label(variant: Schema) -> str:
    if title := _title(variant):
        return title
    if variant.choices is not None and variant.type != "boolean":
        return " / ".join(map(label_of, variant.choices[:5])) + " / …" * (len(variant.choices) > 5)
    if variant.type == "object" and (branch := variant.branch):
        tags = (branch.member(key).choices or () for key in branch.described)
        if tag := next((each for each in tags if len(each) == 1), None):
            return label_of(tag[0])
        if keys := branch.required or branch.described:
            return ", ".join(map(in_words, keys[:3]))
    if written_as := variant.get("format"):
        return _FORMATS.get(written_as) or in_words(written_as)
    return _TYPES[variant.type]
