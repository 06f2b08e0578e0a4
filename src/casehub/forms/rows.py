"""Which rows a list or a map has. That is typed like all else.

Rows are numbered as they are added, and keep their numbers, and so the names of their controls.
A removed row is only marked, so what it held can be brought back.
"""

import re
from dataclasses import dataclass

from casehub.forms.fields import Edit, Typed
from casehub.forms.words import inside_a_sentence


@dataclass(frozen=True, slots=True)
class Rows:
    name: str
    typed: Typed
    at_first: int
    none_at_first: bool = False
    """Whether it begins as an empty list, and not as a missing one."""

    @property
    def numbers(self) -> list[int]:
        mark = self._mark
        return [n for n in range(self._added) if self.typed.get(f"{self.name}:gone{n}") != mark]

    @property
    def says_none(self) -> bool:
        return bool(self.typed.get(f"{self.name}:none", self.none_at_first))

    def adding(self, noun: str) -> Edit:
        label = f"Add {inside_a_sentence(noun)}"
        return Edit("add", label, f"{self.name}:rows", str(self._added + 1))

    def removing(self, number: int, label: str) -> Edit:
        name = f"{self.name}:gone{number}"
        return Edit("remove", f"Remove {inside_a_sentence(label)}", name, self._mark)

    def restoring(self) -> list[Edit]:
        """With a new mark, no row is marked any longer."""
        if len(self.numbers) == self._added:
            return []
        mark = str(int(self._mark) + 1)
        return [Edit("restore", "Bring back what was removed", f"{self.name}:mark", mark)]

    def emptying(self) -> Edit:
        """Between saying that there are none, and saying nothing."""
        if self.says_none:
            return Edit("restore", "There are none. Take that back", f"{self.name}:none", "")
        return Edit("empty", "Say that there are none", f"{self.name}:none", "yes")

    @property
    def _added(self) -> int:
        return self._number("rows", self.at_first)

    @property
    def _mark(self) -> str:
        return str(self._number("mark", 0))

    def _number(self, what: str, otherwise: int) -> int:
        text = self.typed.get(f"{self.name}:{what}", "")
        return int(text) if re.fullmatch("[0-9]{1,5}", text) else otherwise
