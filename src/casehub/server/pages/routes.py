"""All the pages."""

from fastapi import APIRouter

from casehub.server.pages import assets, cases, erasure, inbox, memory, signin
from casehub.server.pages.case import controls, page
from casehub.server.pages.forms import drafts, start, tasks
from casehub.server.pages.stats import page as stats

PARTS = (assets, signin, cases, page, controls, inbox, memory, stats, erasure, tasks, start, drafts)

router = APIRouter(include_in_schema=False)
for part in PARTS:
    router.include_router(part.router)
