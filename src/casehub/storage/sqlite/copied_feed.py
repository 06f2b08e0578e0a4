"""The part of the feed that came with a copy, whose cursors are still those of its source.

PostgreSQL orders commits by their batch's place, and SQLite by their position. So a copy leaves
the table `copied_feed`, with each commit's place. Later commits have positions above all of both.
"""

from collections.abc import Callable, Sequence
from typing import Any

from casehub.errors import InvalidInput
from casehub.storage.database import Change, Row, read_cursor
from casehub.storage.statements import Sql, named_statements

SQL = named_statements("casehub.storage.sqlite", "statements.sql")


class CopiedFeed:
    def __init__(self, read: Callable[[Sql, Sequence[Any]], Sequence[Row]]) -> None:
        self._read = read
        self._exists = bool(read(SQL["has_copied_feed"], ()))
        [[place, position]] = read(SQL["end_of_copied_feed"], ()) if self._exists else [[0, 0]]
        self.last_place: int = place or 0
        self._last_position: int = position or 0

    def changes(self, tenant: str, after: str, limit: int) -> tuple[list[Change], int]:
        """Those after the cursor, and the position after which the file's own commits follow."""
        if "-" in after and not self._exists:
            raise InvalidInput(f"{after!r:.80} is not the cursor of an event.")
        place, position = read_cursor(after)
        rows: Sequence[Row] = []
        if self._exists and place <= self.last_place:
            rows = self._read(SQL["copied_changes"], (place, position, tenant, limit))
        changes = [Change(f"{row[0]}-{row[1]}", *row[2:]) for row in rows]
        return changes, max(place, self._last_position)
