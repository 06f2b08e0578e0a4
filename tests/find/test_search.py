"""`search` and `where`."""

from datetime import timedelta

import pytest

from casehub import CaseFilter, InvalidInput
from casehub.storage.search import selection
from tests.definitions import case_with, task
from tests.erasure.traces import holds
from tests.find.orders import ACME, ORDER, found, started
from tests.hub.stage import in_memory


@pytest.fixture
async def hub(stage):
    return await stage.open(ORDER)


async def results(hub, ids, name, queries):
    """For each query, the places in `ids` of the cases that it finds."""
    return [[ids.index(id) for id in await found(hub, **{name: each})] for each in queries]


async def test_a_search_finds_beginnings_of_words_whatever_their_case_or_spacing(hub):
    ids = await started(
        hub,
        {"id": "P123", "customer": "Zoë  Müller"},
        {"id": "p-1234", "customer": "ana@example.org", "tags": ["DE89 3704 0044", 77]},
        {"id": "xp123", "customer": "東京商事", "tags": ["GB29NWBK6016"]},
    )
    expected = {
        "p123": [0],
        "  ORDER   p1 ": [0],
        "muller ZOE": [0],
        "123": [1],
        "@example.org": [1],
        "de8937040044": [1],
        "gb29 nwbk 6016": [2],
        "商事": [2],
        "ord": [0, 1, 2],
        "p123 example": [],
        "77": [],
    }
    assert await results(hub, ids, "search", expected) == list(expected.values())


async def test_a_search_finds_a_letter_without_its_stroke(hub):
    ids = await started(hub, {"id": "Łódź", "customer": "Søren Işık"})
    for search in ("lodz", "soren isik", "IŞIK", "ŁÓDŹ"):
        assert await found(hub, search=search) == ids, search


async def test_signs_quotes_and_operators_are_ordinary_characters(hub):
    names = ["50%", "500", "a_b", "axb", "o'neil", '"big"', "x*", "c\\d", "n\0l", "-not", "$1 {x}"]
    ids = await started(hub, *({"customer": name} for name in names))
    expected = {"50%": [0], "%": [0], "5%": [], "a_b": [2], "_": [2], "'": [4], '"big"': [5]}
    expected |= {"*": [6], "\\": [7], "n\0l": [8], "-not": [9], "$1 {x}": [10], "a_b OR axb": []}
    expected |= {"' OR 1=1 --": [], "\u0301": []}
    assert await results(hub, ids, "search", expected) == list(expected.values())
    by_value = [{"customer": name} for name in names]
    assert await results(hub, ids, "where", by_value) == [[n] for n in range(len(names))]


async def test_a_search_finds_an_id_a_start_key_or_a_subject(hub):
    [keyed] = await started(hub, {}, key="Invoice 7/2026")
    [parent] = await started(hub, {"customer": "c7", "lines": [{"id": "a", "asks": True}]})
    [child] = await found(hub, parent=parent)

    assert await found(hub, search="Invoice 7/2026") == [keyed]
    assert await found(hub, search=keyed) == await found(hub, search=keyed[:8].upper()) == [keyed]
    assert await found(hub, search=keyed[:7]) == []
    assert await found(hub, search="customer:c7") == [parent, child]


async def test_where_compares_numbers_as_numbers_and_never_across_kinds(hub):
    amounts = [-1e300, -12.5, -12, -0.001, 0, 0.1, 9, 10, 900.0, 2**63, 2**63 + 1, "10", True, None]
    ids = await started(hub, *({"amount": each} for each in amounts))
    expected = [
        (900, [8]),
        (2**63 + 1, [10]),
        ("10", [11]),
        (True, [12]),
        (1, []),
        ({">": 9}, [7, 8, 9, 10]),
        ({">=": -12, "<": 9}, [2, 3, 4, 5]),
        ({"<=": -12.5}, [0, 1]),
        ({"<": -12}, [0, 1]),
        ({">": ""}, [11]),
        ({"in": [10, "10", -0.0]}, [4, 7, 11]),
        ({"in": [9, 10], ">": 9}, [7]),
        ({"in": []}, []),
    ]
    queries = [{"amount": each} for each, _ in expected]
    assert await results(hub, ids, "where", queries) == [places for _, places in expected]


async def test_any_element_of_a_list_matches_and_long_texts_stay_apart(hub):
    long = "é" * 600
    ids = await started(
        hub, {"tags": ["a", "b", "a"]}, {"tags": [long + "1"]}, {"tags": long + "2"}
    )
    queries = [{"tags": each} for each in ("b", "B", long + "1", long)]
    assert await results(hub, ids, "where", queries) == [[0], [], [1], []]


async def test_since_and_until_go_by_the_start(stage, hub):
    ids, first = [], hub.now()
    for _ in range(3):
        ids += await started(hub, {})
        await stage.advance(days=1)
    await hub.case(ids[0]).signal("amount", 1)
    second = first + timedelta(days=1)

    assert await found(hub, since=second) == ids[1:]
    assert await found(hub, until=second) == ids[:1]


async def test_no_filter_reaches_another_tenant(hub):
    order = {"id": "p1", "customer": "c1", "error": "down", "lines": [{"id": "a"}]}
    acme = hub.acting_as(ACME)
    [ours], [theirs] = [await started(each, order, key="k") for each in (hub, acme)]
    filters = [
        *({"search": text} for text in ("p1", "k", ours, "customer:c1")),
        *({"where": {"customer": "c1"}}, {"attention": True}, {"parent": ours}, {}),
    ]
    own = {theirs, *await found(acme, parent=theirs)}

    for each in filters:
        assert await found(hub, **each)
        assert set(await found(acme, **each)) <= own
        assert await acme.count(**each) == len(await found(acme, **each))


async def test_a_field_is_known_from_the_tenants_cases_without_its_definition(stage, hub):
    await started(hub, {})
    hub = await stage.open(case_with(name="other", fields={"region": ".region"}))

    assert await hub.count(where={"amount": 1, "region": "north"}) == 0
    with pytest.raises(InvalidInput, match="fields are amount, customer, region and tags"):
        await hub.cases(where={"amont": 1})
    with pytest.raises(InvalidInput, match=r"The fields are region\."):
        await hub.acting_as(ACME).cases(where={"amount": 1})


@in_memory
async def test_keywords_add_to_a_filter_and_views_keep_their_data(hub):
    _, wanted, _ = await started(
        hub, {"customer": "c1"}, {"id": "p2", "customer": "c1", "amount": 5}, {"amount": 5}
    )
    [view] = await hub.cases(CaseFilter(search="c1"), where={"amount": 5}, search=None)

    assert (view.id, view.label, view.working["id"]) == (wanted, "Order p2 of c1", "p2")
    assert view.fields == {"amount": 5, "customer": "c1", "tags": None}
    with pytest.raises(InvalidInput, match=r"no filter 'serach'. The filters are status, .*search"):
        await hub.cases(serach="c1")


@pytest.mark.parametrize("few", [0, 2000])
async def test_tasks_are_found_by_their_cases(hub, monkeypatch, few):
    monkeypatch.setattr(selection, "FEW", few)
    ids = await started(hub, *({"customer": each} for each in ("ana", "bo", "anton", "andy")))
    await started(hub.acting_as(ACME), {"customer": "ana"})
    await hub.case(ids[3]).cancel()

    for order in ("oldest", "urgency"):
        [first] = await hub.tasks(search="AN", order=order, limit=1)
        rest = await hub.tasks(search="AN", order=order, after=first.id)
        assert [task.case_id for task in (first, *rest)] == [ids[0], ids[2]]
    assert [len(await hub.tasks(search="an", case_id=id)) for id in ids] == [1, 0, 1, 0]


PAPERS = case_with(
    task("read", forEach=".papers", itemKey="$item", title="Read #{$item}"),
    name="papers",
    label="File of #{customer}",
    subjects=[".customer"],
)


@pytest.mark.parametrize("few", [0, 2000])
async def test_each_word_of_a_search_for_tasks_may_be_in_the_title(stage, monkeypatch, few):
    monkeypatch.setattr(selection, "FEW", few)
    hub = await stage.open(PAPERS)
    anas = await hub.start("papers", {"customer": "ana", "papers": ["Résumé", "invoice 50%"]})
    await hub.start("papers", {"customer": "bo", "papers": ["invoice 500"]})
    await hub.acting_as(ACME).start("papers", {"customer": "ana", "papers": ["invoice"]})

    async def keys(search, **more):
        return [task.key for task in await hub.tasks(search=search, **more)]

    assert await keys("INVO") == ["invoice 50%", "invoice 500"]
    assert await keys("50%") == await keys("ana invoice") == ["invoice 50%"]
    assert await keys("invoice", case_id=anas.id) == ["invoice 50%"]
    assert await keys("resume") == ["Résumé"]
    assert await keys("resume invoice") == await keys("resume bo") == []
    assert await hub.count(search="invoice") == 0


async def test_a_titles_words_go_when_its_task_closes_or_is_erased(stage, db):
    hub = await stage.open(PAPERS)
    await hub.start("papers", {"customer": "ana", "papers": ["Quagga", "Okapi"]})
    assert await holds(db, "okapi")  # Only the index has small letters.

    [first] = await hub.tasks(search="quagga")
    await hub.complete_task(first.id)
    assert await hub.tasks(search="quagga") == []
    await hub.erase_subject("ana")

    assert [text for text in ("quagga", "okapi") if await holds(db, text)] == []
