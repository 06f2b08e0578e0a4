"""Which rows a list or a map has.

That is typed like all else, as their numbers: `0 -1 2`. A row keeps its number, and so the names
of its controls. One with a minus has been removed, and what it held can be brought back.
"""

import re
from dataclasses import dataclass

from casehub.forms.fields import Edit, Typed
from casehub.forms.words import inside_a_sentence

_NONE = "none"


@dataclass(frozen=True, slots=True)
class Rows:
    name: str
    words: list[str]

    @classmethod
    def at(cls, place_name: str, typed: Typed, initial: range | None) -> "Rows":
        """`initial` is None where it begins as an empty list, and not as a missing one."""
        name = f"{place_name}:rows"
        text = typed.get(name, _NONE if initial is None else " ".join(map(str, initial)))
        words = re.findall(rf"-?[0-9]{{1,6}}|{_NONE}", text)
        return cls(name, list(dict.fromkeys(words)))

    @property
    def numbers(self) -> list[int]:
        return [int(word) for word in self.words if word.isdigit()]

    @property
    def says_none(self) -> bool:
        return _NONE in self.words

    def adding(self, noun: str) -> Edit:
        used = [abs(int(word)) for word in self._numbered]
        words = [*self._numbered, str(max(used, default=-1) + 1)]
        return Edit("add", f"Add {inside_a_sentence(noun)}", self.name, " ".join(words))

    def removing(self, number: int, label: str) -> Edit:
        words = [f"-{word}" if word == str(number) else word for word in self.words]
        return Edit("remove", f"Remove {inside_a_sentence(label)}", self.name, " ".join(words))

    def restoring(self) -> list[Edit]:
        words = [word.removeprefix("-") for word in self._numbered]
        if words == self._numbered:
            return []
        return [Edit("restore", "Bring back what was removed", self.name, " ".join(words))]

    def emptying(self) -> Edit:
        """Between saying that there are none, and saying nothing."""
        if self.says_none:
            return Edit("restore", "There are none. Take that back", self.name, self._text)
        return Edit("empty", "Say that there are none", self.name, f"{self._text} {_NONE}")

    @property
    def _numbered(self) -> list[str]:
        return [word for word in self.words if word != _NONE]

    @property
    def _text(self) -> str:
        return " ".join(self._numbered)
