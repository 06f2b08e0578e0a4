"""Reviews merged commits in their order, so that a team starts with a memory."""

import logging
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from casehub import CaseView, Hub, MemoryUnavailable, Status
from casehub.memory import MemoryQuery
from casehub.review.application import ReviewApplication
from casehub.review.change import PullRequest
from casehub.review.emitter import review_facts
from casehub.review.events import ReviewCompletedEvent, ReviewOutcome
from casehub.review.git.repository import Commit, Repository

logger = logging.getLogger("casehub")

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Reviewed:
    commit: Commit
    view: CaseView
    is_new: bool
    reverts: list[str]
    """The merged commits whose cases it has revised."""


async def review_history(
    hub: Hub, application: ReviewApplication, repository: Repository, commits: list[Commit]
) -> AsyncIterator[Reviewed]:
    """Each review settles before the next starts, since the next recalls it."""
    name = application.definition.qualified_name
    landed_with: dict[str, str] = {}
    for commit in commits:
        known = await hub.find(name, _key(commit.sha))
        case = known or await application.start(
            hub, repository.merged(commit), key=_key(commit.sha)
        )
        view = await case.settle()
        if known and view.status is Status.FAULTED:
            await case.retry()
            view = await case.settle()
        brought = repository.brought_by(commit)
        reverts = []
        for sha in dict.fromkeys(_undone(repository, brought, landed_with)):
            undone = await hub.find(name, _key(sha))
            if undone and await _revise(hub, await undone.view(), commit):
                reverts.append(sha)
        landed_with |= {each.sha: commit.sha for each in brought}
        yield Reviewed(commit, view, known is None, reverts)


def _key(sha: str) -> str:
    return f"merged {sha}"


def _undone(
    repository: Repository, brought: list[Commit], landed_with: dict[str, str]
) -> Iterator[str]:
    """A commit that came with a merge was reviewed as part of that merge."""
    for commit in brought:
        for named in _REVERTS.findall(commit.message):
            if sha := repository.find(named):
                yield landed_with.get(sha, sha)


async def _revise(hub: Hub, undone: CaseView, revert: Commit) -> bool:
    """The revert's message is not kept, since it names people who are not the case's subjects."""
    if undone.erased or undone.status not in (Status.COMPLETED, Status.FAILED):
        return False
    try:
        await _remember(hub, undone, revert)
    except MemoryUnavailable as error:
        logger.warning("The revert %.10s is remembered at the next run. %s", revert.sha, error)
    # Once only, so that running again does not overrule a later revision by a person.
    note = f"Reverted by {revert.sha}."
    if any(each.data.get("note") == note for each in await hub.case(undone.id).events()):
        return False
    rejected = undone.status is Status.FAILED
    await hub.revise(undone.id, success=rejected, solution="REJECTED", note=note)
    return True


async def _remember(hub: Hub, undone: CaseView, revert: Commit) -> None:
    event = ReviewCompletedEvent(
        tenant=hub.principal.tenant,
        case_id=undone.id,
        pr=PullRequest.model_validate(undone.working["pr"]),
        capability="history",
        reviewer="git-revert",
        by_person=False,
        outcome=ReviewOutcome.COMPLETED,
        detail="reverted",
        at=revert.date,
    )
    # The last one stored stands for them all.
    *others, last = review_facts(event)
    known = MemoryQuery(
        entity_ids=[last.entity_id],
        domain=last.domain,
        tenant_id=last.tenant_id,
        case_id=undone.id,
        attributes=last.attributes,
    )
    if not await hub.memory.query(known):
        for fact in (*others, last):
            await hub.memory.store(fact)
