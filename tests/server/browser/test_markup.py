"""Whatever a person or a case's data says stays text, wherever a page shows it."""

from urllib.parse import quote

import pytest_asyncio
from playwright.async_api import expect

from casehub import Principal
from tests.server.browser.visits import MARKUP, enter, in_browser
from tests.server.scenery import fact, running_all, settled

pytestmark = in_browser

PERSON = Principal(MARKUP, roles={"admin"})


@pytest_asyncio.fixture(loop_scope="session")
async def server():
    async with running_all() as server:
        yield server


async def test_markup_stays_text_on_every_page(page, server):
    hub, entity, text = server.hub.acting_as(PERSON), f"customer:{MARKUP}", quote(MARKUP, safe="")
    await hub.memory.store(fact(MARKUP, entity, case_id=MARKUP, attributes={MARKUP: MARKUP}))
    await hub.memory.store(fact(MARKUP, entity, domain=MARKUP))
    paid = await server.paid_case(country=MARKUP)
    await hub.revise(paid.id, success=False, solution=MARKUP, note=MARKUP)
    case, task = await server.waiting_case(id=MARKUP, customer=MARKUP, **{MARKUP: [MARKUP]})
    await hub.claim_task(task.id)
    await hub.case(case.id).comment(MARKUP)
    order = await settled(
        hub, "order", {"number": MARKUP, "lines": [{"sku": MARKUP, "quantity": 0}]}
    )
    await order.hold(MARKUP)
    [line] = await hub.summaries(parent=order.id)
    await enter(page, server, PERSON, f"/cases/{case.id}")
    await case.signal("live", f"{MARKUP} arrived")
    await expect(page.locator("#panels")).to_contain_text(f"{MARKUP} arrived")
    assert await page.locator("#planted").count() == 0

    for place in (
        *(f"/cases/{each.id}" for each in (case, paid, order, line)),
        f"/cases/{case.id}?comments=1",
        "/cases?attention=true",
        f"/cases?search={text}&fault={text}&where=country={text}&cause={text}",
        f"/cases?status={text}&since={text}",
        f"/bulk/cancel?subject=customer:{text}",
        f"/tasks?search={text}",
        f"/tasks/{task.id}?assignee={text}!",
        f"/memory?entity=customer:{text}&question={text}",
        f"/memory?entity={text}",
        f"/erasure?entity=customer:{text}",
    ):
        await page.goto(place)
        await expect(page.locator("main")).to_contain_text("<img id=planted", ignore_case=True)
        assert await page.locator("#planted").count() == 0, place
