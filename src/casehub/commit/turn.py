"""One case's turn: the commands that have gathered for it, decided together for one commit."""

from dataclasses import dataclass, field

from casehub.case.model import commands
from casehub.case.rules.decide import decide
from casehub.case.rules.draft import Draft
from casehub.commit.cache import OpenCase
from casehub.commit.requests import Answer, NewCase, Request
from casehub.errors import CasehubError, Conflict, NotFound, StorageError
from casehub.values import fingerprint

_MOST_IN_A_COMMIT = 200
_ALONE = (commands.Migrate, commands.Erase)
"""A migration's caller is told what it caused, and nothing may follow an erasure."""


@dataclass(slots=True, eq=False)
class Turn:
    case: OpenCase
    requests: list[Request] = field(default_factory=list)
    new_case: NewCase | None = None
    keys: dict[str, str | None] = field(default_factory=dict)
    """Each caller's key, and what it has been used with according to the log."""
    reroutes: bool = False
    """A worker has given up, and who is present to take over decides whether the case faults."""
    reloaded: bool = False
    """The case has been read since these requests were made."""

    def decide(self, draft: Draft) -> tuple[list[Answer], list[tuple[str, str]]]:
        """An answer for each request, and the keys that these have used for the first time."""
        answers: list[Answer] = []
        newly_used: dict[str, str] = {}
        for request in self.requests:
            key = request.key
            if key and (used_with := newly_used.get(key[0]) or self.keys[key[0]]):
                repeated = used_with == fingerprint(key[1], used_with)
                answers.append(None if repeated else self._key_conflict())
                continue
            refusal = self._refusal_of(request.command, draft)
            if key and not refusal:
                newly_used[key[0]] = fingerprint(key[1])
            answers.append(refusal or draft)
        return answers, list(newly_used.items())

    def _refusal_of(self, command: commands.Command, draft: Draft) -> CasehubError | None:
        seq = draft.state.seq
        if not seq and type(command) is not commands.Start:
            return NotFound(f'There is no case "{self.case.id}".')
        try:
            decide(draft, command)
        except CasehubError as refusal:
            if draft.state.seq != seq:
                problem = f"A command on case {self.case.id} was cut short: {refusal}"
                raise StorageError(problem) from refusal
            return refusal
        return None

    def _key_conflict(self) -> Conflict:
        return Conflict(f"This key was already used on case {self.case.id}, for something else.")


def next_turn(case: OpenCase) -> Turn:
    """Takes as many of the case's waiting requests as can share a commit."""
    turn = Turn(case)
    for request in case.requests[:_MOST_IN_A_COMMIT]:
        command = request.command
        alone = type(command) in _ALONE
        if alone and turn.requests:
            break
        turn.requests.append(request)
        turn.new_case = turn.new_case or request.new_case
        if request.key:
            turn.keys[request.key[0]] = None
        if type(command) is commands.Fail and command.retry_in is None:
            turn.reroutes = True
        if alone:
            break
    del case.requests[: len(turn.requests)]
    return turn
