"""Pictures of the pages: `python -m tests.server.screenshots FOLDER [NAME …]`.

The names are those in `scenery.furnish`. The README's picture is `case.png`.
"""

import asyncio
import sys
from pathlib import Path

from tests.server.running import ANALYST
from tests.server.scenery import EVERYONE, SCREENS, furnish, running_all
from tests.services.chromium import chromium


async def main(folder, names):
    async with running_all() as server, chromium() as browser:
        places = await furnish(server)
        page = await browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 975})
        await page.goto(f"/signin?code={await server.tokens.create_link(ANALYST)}")
        await page.goto(places["waiting"])
        await page.screenshot(path=folder / "case.png")
        await page.goto(f"/signin?code={await server.tokens.create_link(EVERYONE)}")
        for name in names or places:
            await page.goto(places[name])
            for screen, size in SCREENS.items():
                await page.set_viewport_size(size)
                for scheme in ("light", "dark"):
                    await page.emulate_media(color_scheme=scheme)
                    path = folder / f"{name}-{screen}-{scheme}.png"
                    await page.screenshot(path=path, full_page=True)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
