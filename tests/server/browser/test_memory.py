"""Looking up what is known of an entity, and erasing it."""

from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from tests.server.browser.visits import button, enter, in_browser
from tests.server.running import ADMIN, VIEWER
from tests.server.scenery import fact

pytestmark = in_browser


async def look_up(page, entity, question=""):
    await page.get_by_label("Entity").fill(entity)
    await page.get_by_label("Question").fill(question)
    await button(page, "Look up").click()


async def test_an_entity_is_shown_in_all_its_domains_whole_and_in_pages(page, server):
    texts, now = [f"Fact {n}." for n in range(59)] + ["Long " * 2000 + "end."], datetime.now(UTC)
    await server.hub.memory.store_all(
        fact(text, domain=("payments", "support")[n % 2], created_at=now - timedelta(hours=n))
        for n, text in enumerate(texts)
    )
    await enter(page, server, VIEWER, "/memory")

    await look_up(page, " customer:c1 ")

    for start in (0, 25, 50):
        if start:
            await page.get_by_role("link", name="Next").click()
        await expect(page.locator(".entry > .text")).to_have_text(texts[start : start + 25])
    await expect(page.get_by_role("link", name="Next")).to_have_count(0)
    await page.get_by_role("link", name="support 30").click()
    await expect(page.locator(".entry > .text")).to_have_text(texts[1:51:2])


async def test_an_empty_result_says_why(page, server):
    await server.hub.memory.store(fact("A chargeback."))
    await server.waiting_case(customer="c2")
    await enter(page, server, VIEWER, "/memory?entity=customer:c1&domain=other")
    await expect(page.locator(".empty")).to_contain_text("it has some in the domains above")
    for entity, question, why in [
        ("c1", "", "must match exactly"),
        ("customer:c2", "", "nothing has been remembered about it"),
    ]:
        await look_up(page, entity, question)
        await expect(page.locator(".empty")).to_contain_text(why)


async def test_an_admin_erases_no_more_than_the_dry_run_showed(page, server):
    async def confirm():
        await page.get_by_role("checkbox").check()
        await button(page, "Erase for good").click()

    first, _ = await server.waiting_case(id=1)
    await server.hub.memory.store(fact("A chargeback."))
    await enter(page, server, ADMIN, "/memory?entity=customer:c1")
    await page.get_by_role("link", name="Erase…").click()
    await expect(page.locator("#receipt a")).to_have_text(["Payment 1 of c1"])
    second, _ = await server.waiting_case(id=2)

    await confirm()
    await expect(page.get_by_role("alert")).to_contain_text("Nothing was erased")
    assert not (await first.view()).erased
    await confirm()

    await expect(page.get_by_role("heading", name="Erased")).to_be_visible()
    assert [(await each.view()).erased for each in (first, second)] == [True, True]
    assert "customer" not in page.url and "customer:c1" not in await page.content()
