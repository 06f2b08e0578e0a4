"""Asks a case's open tasks at the terminal, forms included."""

import os
import sys
from collections.abc import AsyncIterator

from casehub import Case, Conflict, Hub, InvalidInput, NotFound, PermissionDenied, Task
from casehub.cli.fields import fields_to_ask, prompt_for, read_answer
from casehub.cli.inputs.arguments import parse_value
from casehub.cli.output import phrases, terminal
from casehub.definition.forms import check_form, form_for
from casehub.forms import Field
from casehub.threads import in_thread
from casehub.values import Json, show


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


class TaskPrompter:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._asked: set[str] = set()
        self._gone = False

    async def ask_one(self, case: Case) -> bool:
        """Ask the next task of a case or its sub-cases. False if there is none left to ask."""
        async for task in self._open_tasks(case):
            if task.id not in self._asked and not self._gone:
                self._asked.add(task.id)
                try:
                    await self._ask(task)
                except EOFError:
                    self._gone = True
                    terminal.note("")
                return True
        return False

    async def _open_tasks(self, case: Case) -> AsyncIterator[Task]:
        for task in await self._hub.tasks(case_id=case.id, limit=None):
            yield task
        for wait in (await case.explain()).waits:
            if wait.kind == "child" and wait.id and await self._has_started(wait.id):
                async for task in self._open_tasks(self._hub.case(wait.id)):
                    yield task

    async def _has_started(self, case_id: str) -> bool:
        try:
            await self._hub.case(case_id).view()
        except NotFound:
            return False
        return True

    async def _ask(self, task: Task) -> None:
        _introduce(task)
        outcome = None
        if task.outcomes:
            outcome = await _choose(task.outcomes)
            if outcome is None:
                return
        elif (await _line("Answer it now? [y/N]")).lower() not in ("y", "yes"):
            return
        while True:
            try:
                data = await _fill(task, outcome)
                await self._hub.complete_task(task.id, outcome, data=data)
            except InvalidInput as error:
                terminal.note(f"  {error}")
            except (Conflict, PermissionDenied) as error:
                terminal.note(f"  {error}")
                return
            else:
                return


def _introduce(task: Task) -> None:
    due = f", due {phrases.time_of(task.due)} UTC" if task.due else ""
    terminal.note(f"\n{terminal.one_line(task.title)}")
    terminal.note(f"  (task {task.id[:8]}, for {phrases.audience_of(task)}{due})")
    if task.input is not None:
        shown = task.input if isinstance(task.input, dict) else {"input": task.input}
        for line in phrases.members(shown):
            terminal.note(line)
    if task.suggestion:
        terminal.note(f"  Precedents suggest {phrases.suggestion_of(task)}")


async def _choose(outcomes: list[str]) -> str | None:
    menu = ", ".join(f"{number} {outcome}" for number, outcome in enumerate(outcomes, 1))
    while answer := await _line(f"{menu}, or Enter to leave it open:"):
        if answer in outcomes:
            return answer
        numbered = [each for number, each in enumerate(outcomes, 1) if answer == str(number)]
        begun = [each for each in outcomes if each.casefold().startswith(answer.casefold())]
        if len(meant := numbered or begun) == 1:
            return meant[0]
        terminal.note(f"  {show(answer)} is not one of them.")
    return None


async def _fill(task: Task, outcome: str | None) -> Json:
    schema = form_for(task.form, outcome)
    fields = fields_to_ask(schema)
    if not fields:
        # With neither a form nor an outcome, the data is all that the answer can say.
        if schema is None and outcome is not None:
            return {}
        text = await _line("  Data, as a JSON object (optional):")
        return parse_value(text or "{}", "The data")
    data: dict[str, Json] = {}
    for field in fields:
        data |= await _fill_field(field)
    return data


async def _fill_field(field: Field) -> dict[str, Json]:
    while True:
        try:
            answer = read_answer(field, await _line(f"  {prompt_for(field)}:"))
            check_form(field.schema_alone(), None, answer)
        except InvalidInput as error:
            terminal.note(f"    {error}")
        else:
            return answer


async def _line(prompt: str) -> str:
    """Work and timers go on while a person thinks."""
    terminal.note(f"{terminal.one_line(prompt)} ", end="")
    # A thread that is left waiting in `input` holds a lock that Python needs in order to exit.
    typed: bytes = await in_thread(os.read, sys.stdin.fileno(), 65536)
    if not typed:
        raise EOFError
    return typed.decode(sys.stdin.encoding, errors="replace").strip()
