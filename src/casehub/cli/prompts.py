"""Asks a case's open tasks at the terminal, forms included."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from getpass import getpass

from casehub import Case, Conflict, Hub, InvalidInput, NotFound, PermissionDenied, Task
from casehub.cli.interview import Interview
from casehub.cli.output import phrases, terminal
from casehub.forms import section_for
from casehub.threads import in_thread
from casehub.values import show

_LOCAL_MODES = 3
"""Their place among a terminal's attributes."""


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


class TaskPrompter:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._asked: set[str] = set()
        self._drafts: dict[tuple[str, str, str | None], dict[str, str]] = {}
        """What was typed for a task that closed meanwhile is offered for the next of its kind."""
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
        typed = self._drafts.setdefault((task.case_id, task.binding, task.key), {})
        interview = Interview(section_for(task, outcome).fill, typed, _line, _say, _secret_line)
        while True:
            try:
                await self._hub.complete_task(task.id, outcome, data=await interview.hold())
            except InvalidInput as error:
                terminal.note(f"  {error}")
                if not await interview.agrees("Go through it again?"):
                    return
            except (Conflict, PermissionDenied) as error:
                terminal.note(f"  {error}")
                return
            else:
                typed.clear()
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


def _say(text: str) -> None:
    terminal.note(terminal.one_line(text))


async def _line(prompt: str) -> str:
    return (await _as_typed(prompt)).strip()


async def _secret_line(prompt: str) -> str:
    """Its spaces count."""
    if sys.platform == "win32":
        return await in_thread(getpass, f"{terminal.one_line(prompt)} ")
    with _without_echo():
        return (await _as_typed(prompt)).rstrip("\r\n")


@contextmanager
def _without_echo() -> Iterator[None]:
    """`getpass` would restore the terminal in its thread, which Ctrl-C leaves waiting."""
    import termios  # Windows has none.

    usual, quiet = (termios.tcgetattr(sys.stdin) for _ in range(2))
    quiet[_LOCAL_MODES] = quiet[_LOCAL_MODES] & ~termios.ECHO | termios.ECHONL
    termios.tcsetattr(sys.stdin, termios.TCSADRAIN, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, usual)


async def _as_typed(prompt: str) -> str:
    """Work and timers go on while a person thinks."""
    terminal.note(f"{terminal.one_line(prompt)} ", end="")
    # A thread that is left waiting in `input` holds a lock that Python needs in order to exit.
    typed: bytes = await in_thread(os.read, sys.stdin.fileno(), 65536)
    if not typed:
        raise EOFError
    return typed.decode(sys.stdin.encoding, errors="replace")
