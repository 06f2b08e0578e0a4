"""What cases are asked for, and each part of that as SQL."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from casehub.case.explain.captions import Scalar
from casehub.case.model.instants import Instant
from casehub.storage import terms
from casehub.storage.fragments import all_of, any_of, filled, listed, union_of
from casehub.storage.search.windows import Fetch
from casehub.storage.statements import Statement, named_statements
from casehub.storage.tables import directory

SQL = named_statements("casehub.storage", "sql/search.sql")

FEW = 2000
"""So many numbers are quicker to sort than to come upon by walking the cases."""


class Comparison(NamedTuple):
    """One value of the field has to be among `values`, or else within all of `bounds`."""

    field: str
    values: Sequence[Scalar] = ()
    bounds: Mapping[str, Scalar] | None = None
    """By `>`, `>=`, `<` or `<=`. All are numbers, or all are text."""


class Search(NamedTuple):
    text: str
    id_prefix: str | None
    in_titles: bool = False
    """A word may also be in a task's title. Such a selection serves only as the inbox's scope."""


class Criteria(NamedTuple):
    status: str | None = None
    stalled: bool | None = None
    namespace: str | None = None
    name: str | None = None
    since: Instant | None = None
    until: Instant | None = None
    subject: str | None = None
    parent: str | None = None
    comparisons: Sequence[Comparison] = ()
    search: Search | None = None
    fault: str | None = None
    """Empty for any fault."""
    cause: str | None = None
    attention: bool | None = None


class Lookup(NamedTuple):
    """A condition that has an index of its own."""

    probe: Statement
    source: Statement
    """Selects at least the cases that meet it."""
    size: int
    """How many it selects. Counting stops at `FEW`."""
    is_sorted: bool = False
    """The index has the source in order, so its size does not matter."""


def row_conditions(wanted: Criteria) -> list[Statement]:
    tests = {
        "with_status": wanted.status,
        "in_namespace": wanted.namespace,
        "with_name": wanted.name,
        "since": wanted.since,
        "until": wanted.until,
    }
    given: list[Statement] = [
        (SQL[name], [each]) for name, each in tests.items() if each is not None
    ]
    if wanted.stalled is not None:
        given.append((SQL["stalled" if wanted.stalled else "not_stalled"], ()))
    return given


class Lookups:
    """Makes the lookups of one tenant, and measures them."""

    def __init__(self, fetch: Fetch, tenant: str) -> None:
        self._fetch = fetch
        self._tenant = tenant

    async def of(self, wanted: Criteria) -> list[Lookup]:
        found = [await self._comparison(each) for each in wanted.comparisons]
        if wanted.search:
            found.append(await self._search(wanted.search))
        if wanted.subject is not None:
            found.append(await self._subject(wanted.subject))
        if wanted.parent is not None:
            found.append(await self._simple("parent", wanted.parent))
        if wanted.fault is not None:
            text = terms.folded(wanted.fault)
            says: Statement = (SQL["fault_says"], [text]) if text else (SQL["always"], ())
            found.append(await self._fault(says))
        if wanted.cause is not None:
            found.append(await self._fault((SQL["cause_is"], [wanted.cause])))
        return found

    async def _comparison(self, comparison: Comparison) -> Lookup:
        field, values, bounds = comparison
        if bounds:
            return await self._range(field, *_range_of(bounds))
        wanted = list(dict.fromkeys(map(terms.value_term, values)))
        probe = filled(SQL["terms_probe"], field, terms=listed(wanted))
        if len(wanted) == 1:
            source = filled(SQL["term_source"], self._tenant, field, *wanted)
            return await self._measured(probe, source, is_sorted=True)
        source = filled(SQL["terms_source"], self._tenant, field, terms=listed(wanted))
        return await self._measured(probe, source)

    async def _search(self, search: Search) -> Lookup:
        words = terms.folded(search.text).split()
        ways = [await self._key(search.text), await self._subject(search.text)]
        if prefix := search.id_prefix:
            ways.append(await self._simple("id", prefix, directory.past_prefix(prefix)))
        if words:
            ways.append(_all([await self._word(word, search) for word in dict.fromkeys(words)]))
        if len(words) > 1:
            ways.append(await self._word("".join(words), search))
        return _any(ways)

    async def _word(self, word: str, search: Search) -> Lookup:
        span = terms.beginning_with(terms.word_term(word))
        in_caption = await self._range(terms.WORDS, *span)
        if not search.in_titles:
            return in_caption
        source = filled(SQL["title_source"], self._tenant, *span)
        return _any([in_caption, await self._measured(filled(SQL["title_probe"], *span), source)])

    async def _range(self, name: str, low: bytes, high: bytes) -> Lookup:
        source = filled(SQL["range_source"], self._tenant, name, low, high)
        return await self._measured(filled(SQL["range_probe"], name, low, high), source)

    async def _key(self, key: str) -> Lookup:
        names = await self._fetch((SQL["definition_names"], ()))
        keys = listed([directory.start_key(self._tenant, row[0], row[1], key) for row in names])
        probe, source = filled(SQL["key_probe"], keys=keys), filled(SQL["key_source"], keys=keys)
        return await self._measured(probe, source)

    async def _subject(self, entity: str) -> Lookup:
        about = directory.SQL["about"], [directory.subject_digest(self._tenant, entity)]
        probe = filled(SQL["subject_probe"], about=about)
        return await self._measured(probe, filled(SQL["subject_source"], about=about))

    async def _fault(self, condition: Statement) -> Lookup:
        probe = filled(SQL["fault_probe"], condition=condition)
        source = filled(SQL["fault_source"], self._tenant, condition=condition)
        return await self._measured(probe, source, is_sorted=True)

    async def _simple(self, name: str, *values: str) -> Lookup:
        return await self._measured((SQL[f"{name}_probe"], values), (SQL[f"{name}_source"], values))

    async def _measured(
        self, probe: Statement, source: Statement, *, is_sorted: bool = False
    ) -> Lookup:
        [[size]] = await self._fetch(filled(SQL["size"], FEW, source=source))
        return Lookup(probe, source, size, is_sorted)


def _range_of(bounds: Mapping[str, Scalar]) -> tuple[bytes, bytes]:
    """The lowest term within them, and the lowest above them."""
    edges = {
        operator: terms.value_term(value) + (b"\0" if operator in (">", "<=") else b"")
        for operator, value in bounds.items()
    }
    low, high = terms.beginning_with(next(iter(edges.values()))[:1])
    return (
        max(low, edges.get(">", low), edges.get(">=", low)),
        min(high, edges.get("<", high), edges.get("<=", high)),
    )


def _all(lookups: Sequence[Lookup]) -> Lookup:
    by_size = sorted(lookups, key=lambda each: each.size)
    return by_size[0]._replace(probe=all_of([each.probe for each in by_size]))


def _any(lookups: Sequence[Lookup]) -> Lookup:
    fruitful = [each for each in lookups if each.size] or lookups[:1]
    probes, sources, sizes, _ = zip(*fruitful, strict=True)
    return Lookup(any_of(probes), union_of(sources), sum(sizes))
