import pytest

from tests.examples.running import ROOT, input_of, open_example

REAL_PAYLOAD = ROOT.parent / "shared/data/github/pull_request.opened.json"


async def route(db, event):
    async with open_example("pull_request_router", db) as hub:
        return (await (await hub.start("pull-request-router", event)).wait()).working["route"]


@pytest.mark.parametrize(
    ("change", "team", "reviewers"),
    [
        ({}, "security", 2),
        ({"title": "Credit the authors"}, "peers", 2),
        ({"title": "Tidy", "additions": 2000}, "maintainers", 3),
        ({"title": "Tidy", "additions": 1, "author_association": "NONE"}, "maintainers", 1),
        ({"title": "Bump", "author_association": "NONE", "user": {"type": "Bot"}}, "peers", 2),
    ],
)
async def test_size_author_and_title_decide_the_route(db, change, team, reviewers):
    event = input_of("pull_request_router/event.json")
    event["pull_request"] |= change
    assert await route(db, event) == {"team": team, "reviewers": reviewers}


@pytest.mark.skipif(not REAL_PAYLOAD.exists(), reason="GitHub's recorded payloads are not here")
async def test_a_real_payload_is_taken_as_it_is(db):
    assert await route(db, input_of(REAL_PAYLOAD)) == {"team": "peers", "reviewers": 1}
