"""A form at a terminal: one question at a time, each checked at once."""

from collections.abc import Awaitable, Callable, Iterator

from casehub.forms import Control, Edit, Field, Form, Group, Option, Typed
from casehub.values import Json

_CLEAR = "-"
_WHAT_TO_TYPE = {
    "integer": "whole number",
    "number": "number",
    "decimal": "number",
    "date": "YYYY-MM-DD",
    "time": "HH:MM",
    "date-time": "YYYY-MM-DD HH:MM",
    "duration": "such as 1 h 30 min",
    "email": "email",
}


class Interview:
    def __init__(
        self,
        fill: Callable[[Typed], Form],
        typed: dict[str, str],
        ask: Callable[[str], Awaitable[str]],
        say: Callable[[str], None],
        ask_secretly: Callable[[str], Awaitable[str]],
    ) -> None:
        self._fill = fill
        self._typed = typed
        self._ask = ask
        self._say = say
        self._ask_secretly = ask_secretly
        self._passed: set[tuple[str, str]] = set()
        """What this round has asked, and about which name."""

    async def hold(self) -> Json:
        """Ask until the form has no problem. In a further round, Enter keeps each answer."""
        while True:
            await self._round()
            form = self._fill(self._typed)
            if not form.problems:
                return form.value
            for trail, field in form.problems:
                self._say(f"  {trail}: {field.problem}" if trail else f"  {field.problem}")

    async def agrees(self, question: str, *, usually: bool = True) -> bool:
        while True:
            answer = (await self._ask(f"  {question} [{'Y/n' if usually else 'y/N'}]")).lower()
            if answer in ("", "y", "yes", "n", "no"):
                return answer.startswith("y") if answer else usually

    async def _round(self) -> None:
        self._passed.clear()
        while step := next(self._steps(self._fill(self._typed).root), None):
            field, edit = step
            trail = self._fields()[field.name][0]
            if edit and edit.kind == "remove":
                await self._offer_removal(trail, field, edit)
            elif edit:
                await self._offer(trail, field, edit)
            elif isinstance(field, Control):
                await self._question(trail, field)

    def _fields(self) -> dict[str, tuple[str, Field]]:
        return {field.name: (trail, field) for trail, field in self._fill(self._typed).walk()}

    def _steps(self, field: Field) -> Iterator[tuple[Field, Edit | None]]:
        if field.removal and ("keep", field.name) not in self._passed:
            yield field, field.removal
        if isinstance(field, Group):
            for each in field.fields[: 1 if _needs_no_zone(field) else None]:
                yield from self._steps(each)
            for edit in field.edits:
                if edit.kind != "restore" and (edit.kind, edit.name) not in self._passed:
                    yield field, edit
        elif ("answer", field.name) not in self._passed:
            yield field, None

    async def _offer_removal(self, trail: str, field: Field, removal: Edit) -> None:
        self._passed.add(("keep", field.name))
        if not await self.agrees(f"Keep {trail}?"):
            self._typed[removal.name] = removal.text

    async def _offer(self, trail: str, field: Field, edit: Edit) -> None:
        question = f"{trail}: {edit.label}?" if trail else f"{edit.label}?"
        if not await self.agrees(question, usually=edit.kind == "add" and _lacks(field)):
            self._passed.add((edit.kind, edit.name))
            return
        removable = {name for name, (_, each) in self._fields().items() if each.removal}
        self._typed[edit.name] = edit.text
        self._passed |= {("keep", name) for name in self._fields().keys() - removable}

    async def _question(self, trail: str, control: Control) -> None:
        answer = await self._lines(_prompt(trail, control), control)
        if answer == ("" if control.problem else _CLEAR) and control.text:
            self._typed[control.name] = ""
        elif answer and control.options:
            if not (meant := _option_meant(answer, control.options)):
                self._say("    That is not one of them.")
                return
            self._typed[control.name] = meant.text
        elif answer:
            self._typed[control.name] = answer
        await self._check(control.name)

    async def _check(self, name: str) -> None:
        self._passed.discard(("answer", name))
        _, control = self._fields().get(name, ("", None))
        if not isinstance(control, Control):
            return  # Its own answer has made a condition take it away.
        if control.meanings:
            answer = await self._ask(f"    {control.problem} ({_menu(control.meanings)}):")
            if meant := _option_meant(answer, control.meanings):
                self._typed[name] = meant.text
                await self._check(name)
        elif control.problem:
            self._say(f"    {control.problem}")
        else:
            self._passed.add(("answer", name))
            await self._read_back(control)

    async def _read_back(self, control: Control) -> None:
        """A date and time is read back once its zone is known."""
        for _, group in self._fields().values():
            if isinstance(group, Group) and group.kind == "moment":
                when, zone = (each.name for each in group.fields)
                if control.name == zone:
                    await self._check(when)
                elif control.name == when and ("answer", zone) not in self._passed:
                    return
        if control.reading not in ("", control.text):
            self._say(f"    = {control.reading}")

    async def _lines(self, prompt: str, control: Control) -> str:
        """A line that ends in a backslash goes on in the next."""
        ask = self._ask_secretly if control.kind == "password" else self._ask
        text = await ask(f"  {prompt}:")
        while control.kind == "text" and text.endswith("\\"):
            text = text[:-1] + "\n" + await self._ask("  …")
        return text


def _prompt(trail: str, control: Control) -> str:
    wanted = _menu(control.options) or _WHAT_TO_TYPE.get(control.kind, "")
    if control.text and not control.problem:
        if_blank = f"Enter keeps {control.answer}" + (
            "" if control.required else f", {_CLEAR} clears"
        )
    else:
        if_blank = "" if control.required else "optional"
    hints = "; ".join(filter(None, [control.hint.rstrip("."), wanted, if_blank]))
    return trail + (f" ({hints})" if hints else "")


def _menu(options: list[Option]) -> str:
    """Numbered, unless a number could be taken for one of them."""
    if any(each.label[:1].isdigit() for each in options):
        return " / ".join(each.label for each in options)
    return ", ".join(f"{number} {each.label}" for number, each in enumerate(options, 1))


def _option_meant(answer: str, options: list[Option]) -> Option | None:
    """By its label, its number or its first letters."""
    is_numbered = not any(each.label[:1].isdigit() for each in options)
    for found in (
        [each for each in options if answer in (each.label, each.label.replace("\u202f", ""))],
        [each for n, each in enumerate(options, 1) if is_numbered and answer == str(n)],
        [each for each in options if each.label.casefold() == answer.casefold()],
        [each for each in options if each.label.casefold().startswith(answer.casefold())],
        [each for each in options if each.text == answer],
    ):
        if answer and len(found) == 1:
            return found[0]
    return None


def _lacks(field: Field) -> bool:
    return bool(field.problem) and isinstance(field, Group) and not field.fields


def _needs_no_zone(group: Group) -> bool:
    return group.kind == "moment" and not (isinstance(group.value, str) or group.fields[0].problem)
