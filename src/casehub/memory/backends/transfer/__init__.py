"""The memory that lives in a hub's database, as rows for `copy_hub`.

The two databases lay memories out differently, and each has a search index of its own. So these
are not their tables, and a target indexes the texts again.
"""

from casehub.storage.transfer.ends import Table

FACTS = Table(
    "memory_facts",
    [
        "id",
        "tenant_id",
        "entity_id",
        "domain",
        "case_id",
        "key",
        "created_at",
        "attributes",
        "text",
    ],
)
VECTORS = Table("memory_vectors", ["id", "model", "vector"])
"""A vector is little-endian 32-bit floats."""
