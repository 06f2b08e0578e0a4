"""Pictures of every page: `python -m tests.server.screenshots FOLDER`.

The README's is `case.png`.
"""

import asyncio
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from casehub import Principal
from casehub.memory import MemoryInput
from tests.server.payments import payment
from tests.server.running import ANALYST, running
from tests.services.chromium import chromium

SCREENS = {
    "light": {"viewport": {"width": 1280, "height": 800}},
    "dark": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 800}, "is_mobile": True},
}


async def furnish(server):
    """Cases in several states, and the address of each page that shows something of them."""
    hub = server.hub
    fact = MemoryInput(
        entity_id="customer:c1",
        domain="payments",
        tenant_id="default",
        text="Chargeback on a card order of 640 euros.",
        attributes={"outcome": "FAILED"},
        created_at=datetime.now(UTC) - timedelta(days=40),
    )
    await hub.memory.store(fact)
    await hub.start("fraud-check", payment(id=4101, customer="c9", amount=None))
    paid = await server.paid_case(id=4102, customer="c2", amount=870)
    await server.paid_case(id=4103, customer="c3", amount=1200, country="DE")
    faulted = await hub.start("fraud-check", payment(id=4104, customer="c4", amount=-20))
    await faulted.settle()
    await server.waiting_case(id=4105, customer="c5", amount=15000, country="FR")
    waiting, _ = await server.waiting_case(id=4106)
    return {
        "cases": "/cases",
        "waiting": f"/cases/{waiting.id}",
        "faulted": f"/cases/{faulted.id}",
        "paid": f"/cases/{paid.id}",
        "tasks": "/tasks",
        "memory": "/memory?entity=customer:c1&domain=payments",
        "trust": "/trust",
        "missing": "/cases/abc",
    }


async def main(folder):
    async with running(":memory:") as server, chromium() as browser:
        pages = await furnish(server)
        admin = Principal("ana", groups={"analysts"}, roles={"admin"})
        for screen, options in SCREENS.items():
            page = await browser.new_page(base_url=server.url, **options)
            await page.goto("/")
            await page.screenshot(path=folder / f"signin-{screen}.png")
            await page.goto(f"/signin?code={await server.tokens.create_link(admin)}")
            for name, address in pages.items():
                await page.goto(address)
                await page.screenshot(path=folder / f"{name}-{screen}.png", full_page=True)
            await page.close()
        page = await browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 975})
        await page.goto(f"/signin?code={await server.tokens.create_link(ANALYST)}")
        await page.goto(pages["waiting"])
        await page.screenshot(path=folder / "case.png")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
