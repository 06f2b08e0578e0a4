"""All that a task's card shows to one person."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from casehub import Task
from casehub.forms import Section, sections_of
from casehub.server.pages.forms.entries import Entries
from casehub.server.pages.forms.sheets import Sheet, out_of_sight
from casehub.values import digest

_SAYS_NO = re.compile(
    r"(no|not|nack|against|deny|denied)($|[\W_])|reject|declin|refus|disapprov|dismiss|cancel|fail",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Button:
    outcome: str | None
    label: str
    look: Literal["primary", "danger", "plain"]


@dataclass(frozen=True, slots=True)
class Part:
    """A form, and the buttons that send it."""

    sheet: Sheet
    buttons: list[Button]


@dataclass(frozen=True)
class Card:
    task: Task
    entries: Entries
    parts: list[Part]
    error: str

    @cached_property
    def question(self) -> str:
        return question_of(self.task)

    @property
    def seen(self) -> str:
        """The question that the person was looking at."""
        return self.entries.get("seen") or self.question

    @property
    def standing(self) -> str:
        """Differs whenever the card around the form does."""
        task = self.task
        return digest([self.question, task.assignee, task.refusal, task.overdue])

    @property
    def out_of_sight(self) -> dict[str, str]:
        return out_of_sight(self.entries.typed, [part.sheet for part in self.parts])


def card_of(
    task: Task, entries: Entries | None = None, *, error: str = "", refused: bool = False
) -> Card:
    """`refused` says that the person has just tried to answer, and should be led to the cause."""
    entries = entries or Entries()

    def part(section: Section) -> Part:
        was_tried = entries.get("tried") == tried(section)
        sheet = Sheet(section.fill(entries.typed), task.id, was_tried, was_tried and refused)
        outcomes: list[str | None] = [*section.outcomes] or [None]
        return Part(sheet, [button_for(task, outcome) for outcome in outcomes])

    # Someone who loses a task while they write keeps their text in sight.
    shows_form = entries.typed or not task.refusal
    return Card(task, entries, list(map(part, sections_of(task))) if shows_form else [], error)


def question_of(task: Task) -> str:
    """It is equal for two tasks that ask the same, as the seats of a vote do."""
    return digest([task.title, task.input, task.outcomes, task.form])


def tried(section: Section) -> str:
    return digest(section.outcomes)


def button_for(task: Task, outcome: str | None) -> Button:
    if outcome is None:
        return Button(None, "Complete", "primary")
    label = outcome.replace("_", " ").capitalize() if outcome.isupper() else outcome
    if _SAYS_NO.match(outcome):
        return Button(outcome, label, "danger")
    usual = next(each for each in task.outcomes if not _SAYS_NO.match(each))
    return Button(outcome, label, "primary" if outcome == usual else "plain")
