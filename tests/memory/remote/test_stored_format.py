"""What services already hold must stay readable, so these values never change."""

from casehub.memory import Memory, NewMemory
from casehub.memory.backends.remote import opaque, seal, unseal
from casehub.testing.memory_contract import NOON

FIELDS = {
    "entity_id": "shop",
    "domain": "payments",
    "tenant_id": "acme",
    "text": " café",
    "case_id": "c",
    "attributes": {"a": "1"},
    "created_at": NOON,
    "key": "k",
}
VERSION_1 = (
    '{"version": 1, "tenant_id": "acme", "entity_id": "shop", "domain": "payments", '
    '"created_at": "2024-05-01T12:00:00.123456Z", "case_id": "c", "key": "k", '
    '"attributes": {"a": "1"}, "text": " caf\\u00e9"}'
)


def test_the_first_envelope_is_written_and_read():
    assert seal(NewMemory(**FIELDS)) == VERSION_1
    assert unseal("id", "café", VERSION_1) == Memory(id="id", **FIELDS)


def test_names_hash_as_they_always_have():
    assert opaque("acme", "café") == "5a73d66bcae3f8ae7f07daae3af27e86"
