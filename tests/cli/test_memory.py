import json
from pathlib import Path

import pytest

FACT = {"entity_id": "c:7", "domain": "d", "text": "Café"}


@pytest.fixture
def stored(casehub):
    first = casehub("memory add c:7 --domain d --attribute a=b=c", "A chargeback on a card.")
    casehub("memory add c:7 --domain d", "Moved to Lyon.")
    casehub("memory add c:7 --domain other", "Prefers mail.")
    return first.out.strip()


def test_search_ranks_by_the_question_and_filters_by_attribute(casehub, stored):
    search = "memory search c:7 --domain d --json"
    assert casehub(search, "Any chargebacks?").values[0]["id"] == stored
    assert casehub(search, "--attribute", "a=b=c").value["id"] == stored
    assert casehub(search, "--since", "2999-01-01").values == []
    assert "Moved to Lyon." in casehub("memory search c:7 --domain d").out.splitlines()[1]


def test_an_export_moves_to_another_store_with_its_times_and_only_once(casehub, stored, write):
    exported = casehub("memory export").out
    write("all.jsonl", exported)
    first, second = (casehub("memory import all.jsonl --memory b.db --json") for _ in range(2))
    assert (first.value["stored"], second.value) == (3, {"stored": 0, "present": 3, "failed": 0})
    assert sorted(casehub("memory export --memory b.db").out.split("\n")) == sorted(
        exported.split("\n")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": None}, "has no text"),
        ({"txet": "a"}, 'no field "txet"'),
        ({"tenant_id": "acme"}, 'belongs to tenant "acme"'),
        ({"created_at": "01/02/2024"}, "ISO 8601"),
        ({"created_at": 20240102}, "ISO 8601"),
        ({"created_at": "2024-01-02T09:00"}, "with its zone"),
        ({"attributes": {"a": 1}}, "must be a string"),
        ({"version": 2}, "reads version 1"),
    ],
)
def test_one_bad_line_is_named_before_anything_is_stored(casehub, write, change, message):
    write("in.jsonl", f"{json.dumps(FACT)}\n{json.dumps(FACT | change)}")
    ran = casehub("memory import in.jsonl")
    assert (ran.status, Path("casehub.db").exists()) == (2, False)
    assert ran.err.startswith("in.jsonl:2: ")
    assert message in ran.err


@pytest.mark.parametrize(("what", "count"), [("c:7", 3), ("c:7 --domain d", 2), ("c:*", 0)])
def test_erase_says_how_many_went(casehub, stored, what, count):
    assert casehub(f"memory erase {what}").out == f"{count} erased.\n"
    assert len(casehub("memory export").values) == 3 - count


def test_erase_needs_an_operator(casehub, stored):
    for what in ("c:7", f"--id {stored}"):
        ran = casehub(f"memory erase {what} --as bo --role none")
        assert (ran.status != 0, 'needs the role "operator"' in ran.err) == (True, True)
    assert casehub("memory erase --as bo --role operator --id", stored).out == "1 erased.\n"


def test_erase_never_widens_when_its_options_do_not_fit(casehub, stored):
    for what in ("", "c:7 --case x", f"c:7 --id {stored}"):
        assert casehub(f"memory erase {what}").status == 2
    assert casehub("memory erase --id", stored).out == "1 erased.\n"


def test_an_empty_export_imports_as_nothing(casehub, write):
    write("none.jsonl", "")
    assert casehub("memory import none.jsonl").out == "0 stored, 0 here already, 0 failed.\n"
