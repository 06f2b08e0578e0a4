"""A pull request may be reopened and a case may not, so it has one case after another."""

from casehub import CaseView, Hub, Status

_FINAL = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)


def is_live(view: CaseView) -> bool:
    return not view.erased and view.status not in _FINAL


async def latest_case(
    hub: Hub, definition: str, repo: str, number: int
) -> tuple[CaseView | None, str]:
    """The newest case, and the key of its successor, on which all who race to start it agree."""
    subject = f"pull-request:{repo}#{number}"
    view = next(iter(await hub.cases(definition=definition, subject=subject, limit=1)), None)
    # Keys also lead to an erased case, which has no subjects left.
    while successor := await hub.find(definition, key := f"{subject} after {view and view.id}"):
        view = await successor.view()
    return view, key
