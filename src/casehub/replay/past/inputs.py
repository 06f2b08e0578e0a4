"""The commands that came to a case unasked, made again from their events."""

from collections.abc import Callable

from casehub.case.model import commands, facts
from casehub.case.model.commands import Command
from casehub.case.model.panels import ABSENT, lookup, put
from casehub.case.rules.draft import Draft
from casehub.definition import Definition
from casehub.identity import ADMIN, Principal
from casehub.values import encode


def as_it_was(command: Command, draft: Draft) -> Command:
    return command


def signal(fact: facts.Signalled, was: Callable[[], Definition], draft: Draft) -> Command:
    size = len(encode(fact.value)) + sum(map(len, fact.path))
    return commands.Signal(_sender(fact, was), fact.path, fact.value, size)


def _sender(fact: facts.Signalled, was: Callable[[], Definition]) -> Principal:
    """The log has no roles or groups. An admin is allowed all that the real sender was.

    But an admin's answer goes unsigned, so one that was signed for its sender was a candidate's.
    """
    sent = put({}, fact.path, fact.value) if fact.signatures else {}
    signed = [each for each in fact.signatures if lookup(sent, each.path) in (ABSENT, None)]
    if not signed or was().strict:
        return Principal(fact.actor, roles=[ADMIN])
    tasks = [binding.task for binding in was().bindings.values() if binding.task]
    groups = [group for task in tasks for group in (*task.candidate_groups, *task.escalate_to)]
    return Principal(fact.actor, groups=groups)
