"""What such a form sends. All of its state is in it, so the server keeps none.

A button that changes the form's shape is named `edit`, and its value is `name=text`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends

from casehub.forms import NAME_PREFIX
from casehub.server.pages.submissions import Posted


@dataclass(frozen=True, slots=True)
class Entries:
    fields: Mapping[str, str] = field(default_factory=dict)

    @property
    def typed(self) -> dict[str, str]:
        return {name: text for name, text in self.fields.items() if name.startswith(NAME_PREFIX)}

    @property
    def only_edits(self) -> bool:
        return "edit" in self.fields

    @property
    def in_place(self) -> bool:
        """Whether the script asks, and wants the form's card and not a whole page."""
        return "in_place" in self.fields

    def get(self, name: str) -> str:
        return self.fields.get(name, "")

    def but(self, **changes: str) -> "Entries":
        return Entries({**self.fields, **changes})

    def emptied(self) -> "Entries":
        """With nothing but how it was asked for."""
        kept = ("edit", "in_place", "back", "from")
        return Entries({name: self.fields[name] for name in kept if name in self.fields})


async def _entries(posted: Posted) -> Entries:
    if posted.get("edit") == "discard":
        return Entries(posted).emptied()
    name, _, text = posted.get("edit", "").partition("=")
    return Entries({**posted, name: text})


TheEntries = Annotated[Entries, Depends(_entries)]
