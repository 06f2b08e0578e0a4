"""Where a field stands in a form, and what that asks of it."""

import re
from dataclasses import dataclass, replace
from typing import Any

from casehub.case.model.panels import ABSENT
from casehub.values import Json

NAME_PREFIX = "in:"
"""Every name in a form begins so, which leaves all others to its renderer."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    name: str
    label: str = ""
    hint: str = ""
    required: bool = True
    """Whether what holds it needs a value here, though that may be null."""
    nullable: bool = False
    preset: Json = ABSENT
    """What it holds until something is typed: its default, or a part of its holder's."""
    default: Json = ABSENT
    """What a reader of the answer assumes if it is left out."""

    @property
    def needs_answer(self) -> bool:
        return self.required and not self.nullable

    @property
    def has_preset(self) -> bool:
        return self.preset is not ABSENT and self.preset is not None

    @property
    def has_default(self) -> bool:
        return self.default is not ABSENT and self.default is not None

    @property
    def when_blank(self) -> Json:
        """A blank is left out, unless that would be refused or would bring a default back."""
        return None if self.nullable and (self.required or self.has_default) else ABSENT

    @property
    def heading(self) -> dict[str, Any]:
        """The arguments that every `Field` takes."""
        return {"label": self.label, "hint": self.hint, "required": self.needs_answer}

    def inside(self, step: str | int, label: str, *, required: bool = True) -> "Place":
        """The place of a member, or of a row."""
        preset = ABSENT
        if isinstance(self.preset, dict) and isinstance(step, str):
            preset = self.preset.get(step, ABSENT)
        elif isinstance(self.preset, list) and isinstance(step, int) and step < len(self.preset):
            preset = self.preset[step]
        name = f"{self.name}.{safe_name(step)}" if isinstance(step, str) else f"{self.name}~{step}"
        return Place(name=name, label=label, required=required, preset=preset)

    def answered(self) -> "Place":
        """The same place, once a person has said that it holds something."""
        return replace(self, required=True, nullable=False)


def safe_name(key: str) -> str:
    """Browsers rewrite some characters in names, and others part the steps of one."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", key)
