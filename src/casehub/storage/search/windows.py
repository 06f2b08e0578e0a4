"""A search goes from the newest case to the oldest, a window of numbers at a time."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TypeAlias

from casehub.storage.database import Row
from casehub.storage.statements import Statement

Fetch: TypeAlias = Callable[[Statement], Awaitable[Sequence[Row]]]

PAST_ALL = 2**62
"""Higher than any case's number."""
LARGEST_WINDOW = 1024


def window_sizes(first: int) -> Iterator[int]:
    """The first is what a page needs. They grow, since a filter may pass few of each."""
    size = min(first, LARGEST_WINDOW)
    while True:
        yield size
        size = min(4 * size, LARGEST_WINDOW)
