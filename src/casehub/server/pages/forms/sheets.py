"""A form as its template needs it: which problems show, where the focus goes, which input fits."""

import re
from dataclasses import dataclass
from functools import cached_property

from casehub.forms import Control, Field, Form, Typed

_MINUTE = r"\d\d:\d\d(:\d\d(\.\d{1,3})?)?"
_DAY = r"\d{4}-\d\d-\d\d"
_NATIVE = {
    "date": ("date", _DAY),
    "time": ("time", _MINUTE),
    "date-time": ("datetime-local", f"{_DAY}T{_MINUTE}"),
}


@dataclass(frozen=True)
class Sheet:
    form: Form
    id: str
    """Tells its elements from those of other forms on the page."""
    was_tried: bool = False
    """Nobody is told of a blank that they have not come to yet."""
    takes_focus: bool = False

    def problem(self, field: Field) -> str:
        asks_back = isinstance(field, Control) and field.meanings
        return field.problem if self.was_tried or asks_back else ""

    def has_focus(self, field: Field) -> bool:
        return bool(self.takes_focus and field.problem and field is self._first_mistake)

    @cached_property
    def _first_mistake(self) -> Field:
        return self.form.problems[0][1]

    def input_type(self, control: Control) -> str:
        """A browser's own control drops a text that it cannot show. "" is a textarea."""
        if control.kind == "text" or "\n" in control.text:
            return ""
        if control.kind == "password":
            return "password"
        native, pattern = _NATIVE.get(control.kind, ("text", ""))
        is_read = control.reading or control.meanings or not control.problem
        fits = not control.text or (is_read and re.fullmatch(pattern, control.text))
        return native if fits else "text"


def out_of_sight(typed: Typed, sheets: list[Sheet]) -> dict[str, str]:
    """What no control shows, such as the text of a removed row. It goes along in hidden fields."""
    shown = {control.name for sheet in sheets for control in sheet.form.controls}
    return {name: text for name, text in typed.items() if name not in shown}
