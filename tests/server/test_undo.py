"""A parked undo, as the API and the pages show it."""

from casehub import GiveUp
from tests.definitions import case_with, work
from tests.hub.stage import giving
from tests.server.running import ADMIN, running


async def test_a_parked_undo_needs_attention_and_is_retried():
    release = giving("release", GiveUp("The hotel is closed."))
    trip, workers = case_with(work("room", undo="release")), [giving("room"), release]
    async with running(":memory:", definitions=[trip], workers=workers) as server:
        case, client = await server.hub.start("case"), await server.client_of(ADMIN)
        await case.settle()
        await client.post(f"/api/v1/cases/{case.id}/cancel")
        await case.settle()
        [wait] = (await client.get(f"/api/v1/cases/{case.id}/explanation")).json()["waits"]
        assert (wait["kind"], wait["binding"]) == ("parked undo", "room")
        page = (await client.get(f"/cases/{case.id}")).text
        for words in ("Needs attention", ">Retry<", "The hotel is closed.", "could not be undone"):
            assert words in page

        release.result = True
        assert (await client.post(f"/api/v1/cases/{case.id}/retry")).is_success
        await case.settle()
        page = (await client.get(f"/cases/{case.id}")).text
        assert ("undone by" in page, "Needs attention" in page) == (True, False)
