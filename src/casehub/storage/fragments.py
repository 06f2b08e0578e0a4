"""Statements put together from others, each of which brings its values and counts from `$1`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from casehub.storage.statements import Sql, Statement, placeholders

_PARAMETER = re.compile(r"\$(\d+)")


def filled(sql: Sql, *values: Any, **parts: Statement) -> Statement:
    """`values` are for the statement's own parameters, and `parts` for its slots."""
    renumbered, all_values = _in_a_row(list(parts.values()), values)
    return sql.format(**dict(zip(parts, renumbered, strict=True))), all_values


def all_of(conditions: Sequence[Statement]) -> Statement:
    return _joined("(", ") AND (", ")", conditions)


def any_of(conditions: Sequence[Statement]) -> Statement:
    return _joined("(", ") OR (", ")", conditions)


def union_of(queries: Sequence[Statement]) -> Statement:
    return _joined("", " UNION ALL ", "", queries)


def listed(values: Sequence[Any]) -> Statement:
    """For `IN`, and not for `NOT IN`: nulls pad it, so that a few statements serve all lengths."""
    length = 1 << max(len(values) - 1, 0).bit_length()
    return placeholders(length, 1), [*values, *[None] * (length - len(values))]


def _joined(opening: str, between: str, closing: str, parts: Sequence[Statement]) -> Statement:
    renumbered, values = _in_a_row(parts, ())
    return _concatenated(opening, between, closing, renumbered), values


def _in_a_row(
    parts: Sequence[Statement], leading: Sequence[Any]
) -> tuple[tuple[Sql, ...], list[Any]]:
    renumbered, count = [], len(leading)
    for sql, values in parts:
        renumbered.append(_shifted(sql, count))
        count += len(values)
    return tuple(renumbered), [*leading, *chain.from_iterable(values for _, values in parts)]


@lru_cache(maxsize=1024)
def _shifted(sql: Sql, by: int) -> Sql:
    return replace(sql, text=_PARAMETER.sub(lambda found: f"${int(found[1]) + by}", sql.text))


@lru_cache(maxsize=1024)
def _concatenated(opening: str, between: str, closing: str, parts: tuple[Sql, ...]) -> Sql:
    return Sql("joined", opening + between.join(part.text for part in parts) + closing)
