"""Ids of cases and tasks. They differ from their first characters on, so they can be cut short."""

import hashlib

ID_LENGTH = 24


def derived_id(*parts: str | int) -> str:
    """The same for the same parts, so that doing a thing twice makes nothing twice."""
    return hashlib.sha256("/".join(map(str, parts)).encode()).hexdigest()[:ID_LENGTH]


def task_id(case_id: str, item: int) -> str:
    return derived_id(case_id, "task", item)
