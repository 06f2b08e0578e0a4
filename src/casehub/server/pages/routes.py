"""All the pages."""

from fastapi import APIRouter

from casehub.server.pages import assets, erasure, inbox, memory, signin
from casehub.server.pages.case import controls, page
from casehub.server.pages.forms import drafts, start, tasks
from casehub.server.pages.lists import bulk, cases
from casehub.server.pages.stats import page as stats

PARTS = (
    *(assets, signin),
    *(cases, bulk, page, controls),
    *(inbox, tasks, start, drafts),
    *(memory, stats, erasure),
)

router = APIRouter(include_in_schema=False)
for part in PARTS:
    router.include_router(part.router)
