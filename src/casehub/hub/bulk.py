"""One action on all the cases that a filter finds."""

import asyncio
from array import array
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

from casehub.case.explain.causes import cause_of
from casehub.case.model.state import FINAL, Status
from casehub.case.rules.draft import MARKED_ONCE
from casehub.case.rules.reversal import once
from casehub.definition.report import listing
from casehub.errors import Conflict, Damaged, InvalidInput, NotFound
from casehub.hub.case import Case
from casehub.hub.services import Services
from casehub.identity import OPERATOR, Principal
from casehub.queries.filters import CaseFilter
from casehub.queries.views import BulkResult, CaseSummary
from casehub.storage.terms import folded
from casehub.values import storable

Progress: TypeAlias = Callable[[BulkResult], object]

_AT_ONCE = 128
"""Commands that are in flight together share their writes to disk."""
_MOST_REPORTED = 100


class _Action(NamedTuple):
    would_change: Callable[[CaseSummary], bool]
    apply: Callable[[Case], Awaitable[None]]


_ACTIONS = {
    "retry": _Action(
        lambda case: bool(case.fault) or "parked job" in case.attention,
        lambda case: case._retry(accepts=frozenset()),
    ),
    "cancel": _Action(lambda case: case.status not in FINAL, Case.cancel),
    "suspend": _Action(lambda case: case.status not in (*FINAL, Status.SUSPENDED), Case.suspend),
    "resume": _Action(lambda case: case.status is Status.SUSPENDED, Case.resume),
}


class BulkRun:
    def __init__(self, services: Services, principal: Principal, action: str) -> None:
        if not isinstance(action, str) or action not in _ACTIONS:
            known = listing(_ACTIONS, "and")
            raise InvalidInput(f"There is no action {action!r:.80}. The actions are {known}.")
        principal.require_role(OPERATOR, f"{action} cases")
        self._services = services
        self._principal = principal
        self._name = action

    async def run(
        self, wanted: CaseFilter, progress: Progress | None, *, dry_run: bool
    ) -> BulkResult:
        """The cases are fixed first, so the run ends even if what it does makes others match."""
        if not wanted:
            raise InvalidInput(f"Say which cases to {self._name}, with at least one filter.")
        action, act = _ACTIONS[self._name], partial(self._act, wanted, dry_run=dry_run)
        lists, tenant = self._services.lists, self._principal.tenant
        selection, numbers = await lists.select(tenant, wanted), array("q")
        async for found in selection.batches():
            numbers.extend(case.number for case in found)
        # Oldest first, since a parent would fault or reroute on losing a child before its own turn.
        numbers.reverse()
        result = BulkResult(action=self._name, dry_run=dry_run, matched=len(numbers))
        for start in range(0, len(numbers), _AT_ONCE):
            if progress:
                progress(result)
            batch = numbers[start : start + _AT_ONCE]
            cases = await lists.summaries(tenant, await selection.among(batch))
            due = [case for case in reversed(cases) if action.would_change(case)]
            outcomes = await _for_all(act, due)
            result = _with(result, len(batch), outcomes)
            await asyncio.sleep(0)
        if progress:
            progress(result)
        return result

    async def _act(self, wanted: CaseFilter, row: CaseSummary, *, dry_run: bool) -> "_Outcome":
        case = Case(self._services, self._principal, row.id)
        try:
            if self._name == "retry" and MARKED_ONCE in (row.fault or ""):
                return await _retry_if_named(case, wanted, dry_run=dry_run)
            if not dry_run:
                await _ACTIONS[self._name].apply(case)
        except (Conflict, NotFound):  # It has changed or gone since its row was read.
            return False
        except Damaged as damage:
            return _Failure(row.id, str(damage))
        return True


async def _retry_if_named(case: Case, wanted: CaseFilter, *, dry_run: bool) -> bool:
    """Whoever retries for another fault has not seen that an approval of `once` work has lapsed."""
    lapsed = once.faults((await case._read()).state)
    if not all(_names(wanted, fault) for fault in lapsed):
        return False
    if not dry_run:
        await case._retry(accepts=frozenset(lapsed))
    return True


def _names(wanted: CaseFilter, fault: str) -> bool:
    """Whether a filter asks for this very fault about old evidence."""
    words, text = folded(wanted.fault or ""), storable(fault)
    return wanted.cause == cause_of(text) or (MARKED_ONCE in words and words in folded(text))


async def _for_all(
    act: Callable[[CaseSummary], Awaitable["_Outcome"]], cases: Sequence[CaseSummary]
) -> list["_Outcome"]:
    outcomes: list[_Outcome] = []
    for generation in _generations(cases):
        outcomes += await asyncio.gather(*map(act, generation))
    return outcomes


class _Failure(NamedTuple):
    case_id: str
    reason: str


_Outcome: TypeAlias = bool | _Failure
"""True where the case has changed."""


def _generations(cases: Sequence[CaseSummary]) -> Iterator[list[CaseSummary]]:
    while cases:
        ids = {case.id for case in cases}
        yield [case for case in cases if case.parent_id not in ids]
        cases = [case for case in cases if case.parent_id in ids]


def _with(result: BulkResult, count: int, outcomes: Sequence[_Outcome]) -> BulkResult:
    """After `count` more cases. Those without an outcome needed nothing."""
    failures = [each for each in outcomes if isinstance(each, _Failure)]
    changed = outcomes.count(True)
    return replace(
        result,
        changed=result.changed + changed,
        skipped=result.skipped + count - changed - len(failures),
        failed=result.failed + len(failures),
        errors=dict([*result.errors.items(), *failures][:_MOST_REPORTED]),
    )
