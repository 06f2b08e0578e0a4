"""How much one answer holds. The MCP tools use this too, and their extra has no FastAPI."""

from collections.abc import Sequence

from msgspec import Raw

from casehub.values import encode

_PAGE_BYTES = 16 * 1024 * 1024


def fitting(found: Sequence[object], limit: int) -> list[Raw]:
    """The first of `found` as JSON: `limit` of them, or fewer if they are very large."""
    items: list[Raw] = []
    size = 0
    for each in found[:limit]:
        items.append(Raw(encode(each)))
        size += len(items[-1])
        if size > _PAGE_BYTES:
            break
    return items
