"""Erasing a subject: first the dry run, and then exactly what it showed."""

from fastapi import APIRouter, Request, Response

from casehub import Receipt
from casehub.identity import ADMIN
from casehub.server.access import TheCaller
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import Posted, go_to
from casehub.values import digest

router = APIRouter()


@router.get("/erasure")
async def show_dry_run(
    request: Request, caller: TheCaller, entity: str = "", changed: bool = False
) -> Response:
    caller.principal.require_role(ADMIN, "erase a subject")
    if not (entity := entity.strip()):
        return render(request, "erasure.html", entity="", receipt=None, changed=False)
    receipt = await caller.hub.erase_subject(entity, dry_run=True)
    return render(
        request,
        "erasure.html",
        entity=entity,
        receipt=receipt,
        labels={row.id: row.label for row in await caller.hub.summaries(subject=entity)},
        seen=_seal(entity, receipt),
        changed=changed,
    )


@router.post("/erasure")
async def erase_subject(request: Request, caller: TheCaller, fields: Posted) -> Response:
    """The receipt is the answer itself, so that no address and no page names the subject."""
    entity = fields.get("entity", "")
    if fields.get("seen") != _seal(entity, await caller.hub.erase_subject(entity, dry_run=True)):
        return go_to("/erasure", entity=entity, changed=1)
    receipt = await caller.hub.erase_subject(entity)
    return render(request, "erasure.html", entity="", receipt=receipt, labels={}, changed=False)


def _seal(entity: str, dry_run: Receipt) -> str:
    """Copies and queued writes come and go while cases run, and so are left out."""
    return digest([entity, dry_run.cases, dry_run.counts["memories"]])
