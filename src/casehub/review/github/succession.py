"""A pull request may be reopened and a case may not, so it has one case after another."""

from collections.abc import Sequence
from dataclasses import dataclass

from casehub import CaseView, Hub, Status

_FINAL = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
# RUNNING is asked for twice, so that a case that starts or stops work meanwhile is not missed.
_LIVE = (Status.RUNNING, Status.WAITING, Status.FAULTED, Status.SUSPENDED, Status.RUNNING)


@dataclass(frozen=True, slots=True)
class PullAddress:
    """A repository keeps its id, and may pass its name on. Older cases have only the name."""

    repo_id: int | None
    names: Sequence[str]
    number: int

    @property
    def subjects(self) -> list[str]:
        repos = dict.fromkeys([self.repo_id, *self.names])
        return [f"pull-request:{repo}#{self.number}" for repo in repos if repo is not None]

    def may_be_of(self, view: CaseView) -> bool:
        holders = [view.working.get("pr", {}), *view.working.get("deliveries", {}).values()]
        return self.repo_id is None or all(
            each.get("repoId") in (None, self.repo_id) for each in holders
        )


def is_live(view: CaseView) -> bool:
    return not view.erased and view.status not in _FINAL


async def latest_case(hub: Hub, definition: str, pull: PullAddress) -> tuple[CaseView | None, str]:
    """The newest case, and the key of its successor, on which all who race to start it agree."""
    found = [
        view
        for subject in pull.subjects
        for view in await hub.cases(definition=definition, subject=subject, limit=1)
        if pull.may_be_of(view)
    ]
    view = max(found, key=is_live, default=None)
    # Keys also lead to an erased case, which has no subjects left.
    while successor := await hub.find(
        definition, key := f"{pull.subjects[0]} after {view and view.id}"
    ):
        view = await successor.view()
    return view, key


async def open_reviews(hub: Hub, definition: str) -> list[CaseView]:
    """Of every pull request that is open."""
    found: dict[str, CaseView] = {}
    for status in _LIVE:
        after = None
        while page := await hub.cases(definition=definition, status=status, after=after):
            found |= {view.id: view for view in page}
            after = page[-1].id
    return [
        view for view in found.values() if is_live(view) and view.working.get("pr", {}).get("open")
    ]
