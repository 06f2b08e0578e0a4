"""Every page passes axe-core's rules, light and dark, and fits a phone.

A page cannot be left out: the test fails for any route or template that its tour does not reach.
"""

from urllib.parse import urlsplit

import pytest
import pytest_asyncio
from jinja2 import nodes

from casehub.server.pages.renderer import templates
from casehub.server.pages.routes import PARTS
from tests.server.browser.visits import button, enter, in_browser
from tests.server.claims import claim_case
from tests.server.scenery import EVERYONE, SCREENS, furnish, running_all, settled
from tests.services.axe import axe_script

pytestmark = in_browser

# What is folded away is checked too.
_IS_TOO_WIDE = """() => {
    document.querySelectorAll("details").forEach((each) => (each.open = true));
    return document.documentElement.scrollWidth > innerWidth;
}"""
# An audit's time goes by the elements, and a third row that is built like two others tells nothing.
_DROP_REPEATS = """() => {
    const shape = (node) => node instanceof Element
        ? [node.localName, node.getAttributeNames(), node.getAttribute("class"), node.dataset.state,
           [...node.childNodes].map(shape)]
        : Boolean(node.nodeValue.trim());
    const rows = [...document.querySelectorAll("li, tr, g, path")];
    for (const siblings of Map.groupBy(rows, (row) => row.parentElement).values()) {
        const kinds = Map.groupBy(siblings, (row) => JSON.stringify(shape(row)));
        for (const alike of kinds.values()) alike.slice(2).forEach((row) => row.remove());
    }
}"""
_AUDIT = """async (runOnly) => {
    const rules = runOnly ? {runOnly} : {rules: {"target-size": {enabled: true}}};
    const {violations} = await axe.run({...rules, preload: false, resultTypes: ["violations"]});
    return violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`));
}"""
_ASK_FOR_CARD = "form => { form.action += '/card'; form.submit() }"


@pytest_asyncio.fixture(loop_scope="session")
async def server():
    async with running_all(definitions=[claim_case()]) as server:
        yield server


async def violations(page):
    await page.wait_for_load_state()
    found = []
    for screen in ("phone", "desktop"):
        await page.set_viewport_size(SCREENS[screen])
        if await page.evaluate(_IS_TOO_WIDE):
            found.append(f"wider than a {screen}")
    await page.evaluate(_DROP_REPEATS)
    await page.evaluate(axe_script())
    await page.emulate_media(color_scheme="light")
    found += await page.evaluate(_AUDIT, None)
    # Only colours and sizes differ from one look to the next.
    await page.set_viewport_size(SCREENS["phone"])
    await page.emulate_media(color_scheme="dark")
    by_look = ["color-contrast", "target-size", "scrollable-region-focusable"]
    return found + [f"dark phone, {each}" for each in await page.evaluate(_AUDIT, by_look)]


def templates_with_content():
    """All but those that only hold macros for others."""
    names = set(templates.list_templates())
    trees = (templates.parse(templates.loader.get_source(templates, name)[0]) for name in names)
    imports = (each for tree in trees for each in tree.find_all((nodes.Import, nodes.FromImport)))
    return names - {each.template.value for each in imports}


def routes_without(addresses):
    paths = {urlsplit(address).path for address in addresses}
    routes = (route for part in PARTS for route in part.router.routes if "GET" in route.methods)
    return {route.path for route in routes if not any(map(route.path_regex.match, paths))}


async def tour(page, server):
    """Goes to each page in turn, and gives its name while it is there."""
    places = await furnish(server)
    long_words = {"id": "x" * 300, "y" * 300: {"a": {"b": {"c": "z" * 300}}}}
    wide, asked = await server.waiting_case(**long_words)
    claim = await settled(server.hub, "claim", {"claim": {"id": 1, "customer": "c8"}})
    await page.goto("/signin")
    yield "signing in"
    await enter(page, server, EVERYONE, f"/cases/{wide.id}")
    yield "long words"
    for name, place in {**places, "cases": "/"}.items():
        await page.goto(place)
        yield name
    await page.goto(places["dry-run"])
    await button(page, "Retry 3 cases").click()
    await page.get_by_role("heading", name="Retried").wait_for()
    yield "an act's result"
    await page.goto("/start")
    yield "the definitions"
    await page.goto("/start?definition=claim")
    yield "starting a case"
    await page.goto(f"/cases/{claim.id}")
    await button(page, "Accepted").click()
    await page.locator("[aria-invalid=true]").first.wait_for()
    yield "a long form with mistakes"
    await page.goto(places["task"])
    await button(page, "Approved").click()
    await page.get_by_text("Your answer is in").wait_for()
    yield "a receipt"
    await page.goto(f"/tasks/{asked.id}")
    for name in ("a task without the script", "a closed task"):
        if name == "a closed task":
            await server.hub.complete_task(asked.id, "APPROVED")
        async with page.expect_navigation():
            await page.locator("[data-task] form").evaluate(_ASK_FOR_CARD)
        yield name


@pytest.mark.timeout(600)
async def test_every_page_is_accessible(page, server, monkeypatch):
    shown, asked, load = set(), set(), templates.get_template
    page.on("request", lambda request: asked.add(request.url))

    def noting(name, *rest):
        shown.add(name)
        return load(name, *rest)

    monkeypatch.setattr(templates, "get_template", noting)

    found = {name: each async for name in tour(page, server) if (each := await violations(page))}

    assert not found, "\n".join(f"{name}: {each}" for name, each in found.items())
    left_out = routes_without(asked) | (templates_with_content() - shown)
    assert not left_out, f"Add to the tour: {sorted(left_out)}"


async def test_the_check_finds_what_is_wrong(page):
    await page.goto("/")
    await page.evaluate("document.querySelector('label').remove()")
    await page.evaluate("document.querySelector('main').style.width = '600px'")
    kinds = {each.partition(":")[0] for each in await violations(page)}
    assert kinds >= {"label", "wider than a phone"}
