"""Whichever condition leads a search, the cases found are those that a scan would find."""

import random
from itertools import combinations_with_replacement

from casehub.storage.search import attention, criteria, selection, windows
from tests.find.orders import ORDER, charger, started


def an_order(chance, depth=0):
    return {
        "id": f"p{chance.randrange(1000)}",
        "asks": chance.random() < 0.85,
        "amount": chance.randrange(10),
        "customer": chance.choice(["ana", "ana", "ana", "anton", "anton", "bo"]),
        "error": "down" if depth and chance.random() < 0.3 else None,
        "ships": chance.random() < 0.08,
        "lines": [an_order(chance, depth + 1) for _ in range(depth < 2 and chance.random() < 0.4)],
    }


def filters_for(views):
    """Filters, each with what it says in Python."""
    parents = {view.id: view.parent_id for view in views}
    needy = set()
    for view in views:
        id = view.id if view.fault or view.stalled or view.working["ships"] else None
        while id:
            needy.add(id)
            id = parents[id]
    return [
        ({"search": "an"}, lambda view: view.working["customer"] != "bo"),
        ({"search": "order bo"}, lambda view: view.working["customer"] == "bo"),
        ({"where": {"customer": "ana"}}, lambda view: view.working["customer"] == "ana"),
        ({"where": {"amount": {">": 2}}}, lambda view: view.working["amount"] > 2),
        ({"where": {"amount": {"in": [0]}}}, lambda view: view.working["amount"] == 0),
        ({"attention": True}, lambda view: view.id in needy),
        ({"attention": False}, lambda view: view.id not in needy),
        ({"fault": "down"}, lambda view: bool(view.fault)),
        ({"status": "waiting"}, lambda view: view.status == "WAITING"),
    ]


async def paged(hub, filters):
    ids = []
    while page := await hub.summaries(**filters, limit=7, after=ids[-1] if ids else None):
        ids += (case.id for case in page)
    return ids


async def test_pages_batches_and_counts_agree_with_a_scan(stage, monkeypatch):
    for module in (criteria, selection):
        monkeypatch.setattr(module, "FEW", 12)
    for module in (attention, selection, windows):
        monkeypatch.setattr(module, "LARGEST_WINDOW", 8)
    chance, hub = random.Random(4), await stage.open(ORDER, workers=[charger()])
    await started(hub, *(an_order(chance) for _ in range(30)))
    views = await hub.cases(limit=None)
    singles = filters_for(views)
    assert all(0 < sum(map(holds, views)) < len(views) for _, holds in singles)

    for (one, first), (other, second) in combinations_with_replacement(singles, 2):
        if one is other or one.keys() != other.keys():
            filters = one | other
            expected = [view.id for view in views if first(view) and second(view)]
            batches = [batch async for batch in hub.case_ids(**filters)]
            assert await paged(hub, filters) == expected, filters
            assert [id for batch in batches for id in batch] == expected, filters
            assert all(0 < len(batch) <= 8 for batch in batches)
            assert await hub.count(**filters, limit=20) == min(len(expected), 20), filters
