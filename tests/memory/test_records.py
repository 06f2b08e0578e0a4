from datetime import datetime, timedelta, timezone

import pytest

from casehub.errors import InvalidInput
from casehub.memory import MemoryQuery
from casehub.testing.memory_contract import about, fact


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"entity_id": ""}, "entity_id"),
        ({"entity_id": 7}, "entity_id"),
        ({"domain": None}, "domain"),
        ({"tenant_id": "a\0b"}, "tenant_id"),
        ({"case_id": ""}, "case_id"),
        ({"key": ""}, "key"),
        ({"text": " \n"}, "blank"),
        ({"text": b"bytes"}, "must be a string"),
        ({"text": "\ud800"}, "surrogate"),
        ({"attributes": None}, "mapping"),
        ({"attributes": {"amount": 900}}, '"amount" must be a string, not int'),
        ({"attributes": {1: "one"}}, "attribute's name"),
        ({"attributes": {"confidence": "1.5"}}, "from 0 to 1"),
        ({"attributes": {"confidence": "0.12345"}}, "four decimals"),
        ({"attributes": {"valid-until": "soon"}}, "ISO 8601"),
        ({"created_at": datetime(2024, 1, 1)}, "time zone"),  # noqa: DTZ001
        ({"created_at": datetime(1, 1, 1, tzinfo=timezone(timedelta(hours=1)))}, "years"),
    ],
)
def test_a_bad_memory_is_refused_by_field(fields, message):
    with pytest.raises(InvalidInput, match=message):
        fact(**fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"limit": 0}, "limit"),
        ({"limit": True}, "limit"),
        ({"question": 7}, "question"),
        ({"since": "yesterday"}, "since"),
        ({"case_id": ""}, "case_id"),
        ({"attributes": {"amount": 900}}, "amount"),
    ],
)
def test_a_bad_query_is_refused_by_field(fields, message):
    with pytest.raises(InvalidInput, match=message):
        about(**fields)


@pytest.mark.parametrize("entity_ids", [[], [""], "shop", None, [f"e{n}" for n in range(26)]])
def test_a_query_takes_a_list_of_1_to_25_entities(entity_ids):
    with pytest.raises(InvalidInput, match="entity_ids"):
        MemoryQuery(entity_ids=entity_ids, domain="payments", tenant_id="acme")


def test_a_blank_question_is_no_question():
    assert about(question=" ") == about()


def test_an_input_does_not_follow_the_callers_dictionary():
    attributes = {"outcome": "FAILED"}
    memory = fact(attributes=attributes)
    attributes.clear()
    assert memory.attributes == {"outcome": "FAILED"}
