"""The behaviour that every memory backend shares, as tests to inherit."""

import asyncio
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import pytest

from casehub import CasehubError, MemoryUnavailable, PermissionDenied, Principal
from casehub.identity import ADMIN
from casehub.memory import Capability, Memory, MemoryInput, MemoryQuery, MemoryStore, open_memory

NOON = datetime(2024, 5, 1, 12, 0, 0, 123456, tzinfo=UTC)
DAY = timedelta(days=1)

LOOKALIKES = [
    *["shop", "shop_eu", "shop-eu", "shop eu", "shopXeu", "Shop", " shop", "shop ", "sho_"],
    *["*", "%", "shop*", "shop%", "'", '"', "\\", "a' OR '1'='1", "../shop", "null", "店"],
    *["caf\N{LATIN SMALL LETTER E WITH ACUTE}", "cafe\N{COMBINING ACUTE ACCENT}"],
]


def fact(text: str = "A fact.", **fields: Any) -> MemoryInput:
    defaults: dict[str, Any] = {"entity_id": "shop", "domain": "payments", "tenant_id": "acme"}
    return MemoryInput(text=text, **defaults | fields)


def about(*entity_ids: str, **fields: Any) -> MemoryQuery:
    defaults: dict[str, Any] = {"domain": "payments", "tenant_id": "acme"}
    return MemoryQuery(entity_ids=entity_ids or ["shop"], **defaults | fields)


async def texts(memory: MemoryStore, *entity_ids: str, **fields: Any) -> list[str]:
    return [found.text for found in await memory.query(about(*entity_ids, **fields))]


async def fill(memory: MemoryStore, inputs: Iterable[MemoryInput]) -> list[str]:
    result = await memory.store_all(inputs)
    assert result.failures == []
    return result.stored


class MemoryContract:
    """Subclass this as `Test…`, with pytest-asyncio in auto mode, and give two fixtures.

    `backend` is what `open_memory` takes, and holds nothing yet. `broken_backend` is the same
    kind of backend, failing at every operation. Override `embedder` to pass one.
    """

    @pytest.fixture
    def embedder(self) -> Any:
        return None

    @pytest.fixture
    async def root(self, backend: Any, embedder: Any) -> AsyncIterator[MemoryStore]:
        async with open_memory(backend, embedder=embedder) as root:
            yield root

    @pytest.fixture
    def memory(self, root: MemoryStore) -> MemoryStore:
        return root.acting_as(Principal("svc", tenant="acme"))

    @pytest.fixture
    def other(self, root: MemoryStore) -> MemoryStore:
        return root.acting_as(Principal("svc", tenant="other"))

    @pytest.fixture
    async def broken(self, broken_backend: Any) -> AsyncIterator[MemoryStore]:
        admin = Principal("root", tenant="acme", roles={ADMIN})
        async with open_memory(broken_backend, principal=admin) as broken:
            yield broken

    # Storing

    async def test_a_memory_comes_back_as_it_was_stored(self, memory: MemoryStore) -> None:
        fields: dict[str, Any] = {
            "text": '  Two\r\nlines, "quoted", 100% \\ café 退款 🎉 ',
            "case_id": "case 1",
            "key": "verdict",
            "attributes": {"outcome": "FAILED", "confidence": "0.8500", "empty": ""},
            "created_at": NOON.astimezone(timezone(timedelta(hours=9))),
        }
        id = await memory.store(fact(**fields))
        assert await memory.query(about()) == [
            Memory(id=id, entity_id="shop", domain="payments", tenant_id="acme", **fields)
        ]

    async def test_attributes_may_have_any_name(self, memory: MemoryStore) -> None:
        names = ["id", "user_id", "data", "hash", "role", "created_at", "a.b", "$", '"', "*"]
        attributes = {name: f"of {name}" for name in names} | {"expiration_date": "2001-01-01"}
        await memory.store(fact(attributes=attributes))
        [found] = await memory.query(about(attributes=attributes))
        assert found.attributes == attributes

    async def test_a_batch_returns_its_ids_in_input_order(self, memory: MemoryStore) -> None:
        ids = await fill(memory, [fact(f"Fact {n}") for n in range(12)])
        found = {each.id: each.text for each in await memory.query(about())}
        assert [found[id] for id in ids] == [f"Fact {n}" for n in range(12)]

    async def test_the_same_text_twice_is_two_memories(self, memory: MemoryStore) -> None:
        await fill(memory, [fact("Again", created_at=NOON)] * 2)
        assert await texts(memory) == ["Again", "Again"]

    async def test_a_key_replaces_the_whole_memory(self, memory: MemoryStore) -> None:
        await memory.store(fact("Old", key="k", case_id="c1", attributes={"a": "1"}))
        id = await memory.store(fact("New", key="k", created_at=NOON))
        [found] = await memory.query(about())
        assert (found.id, found.text, found.created_at) == (id, "New", NOON)
        assert (found.case_id, found.attributes) == (None, {})
        assert "Old" not in await texts(memory, question="Old")

    async def test_a_key_is_per_tenant_entity_and_domain(
        self, memory: MemoryStore, other: MemoryStore
    ) -> None:
        await memory.store(fact("Kept", key="k"))
        await fill(memory, [fact(key="k", entity_id="bank"), fact(key="k", domain="loans")])
        await other.store(fact(key="k", tenant_id="other"))
        assert await texts(memory) == ["Kept"]

    async def test_the_last_of_a_key_in_a_batch_wins(self, memory: MemoryStore) -> None:
        assert len(await fill(memory, [fact(f"Take {n}", key="k") for n in range(6)])) == 6
        assert await texts(memory) == ["Take 5"]

    async def test_concurrent_stores_of_a_key_leave_one(self, memory: MemoryStore) -> None:
        await asyncio.gather(*(memory.store(fact(f"Take {n}", key="k")) for n in range(6)))
        assert len(await texts(memory)) == 1

    # Querying

    async def test_the_newest_come_first_across_entities(self, memory: MemoryStore) -> None:
        days = {2: "shop", 0: "shop", 3: "bank", 1: "bank", 4: "unasked"}
        await fill(
            memory,
            [fact(f"Day {n}", entity_id=id, created_at=NOON + n * DAY) for n, id in days.items()],
        )
        assert await texts(memory, "shop", "bank", limit=3) == ["Day 3", "Day 2", "Day 1"]

    async def test_later_in_a_batch_is_newer(self, memory: MemoryStore) -> None:
        await fill(memory, [fact(f"Fact {n}") for n in range(25)])
        assert await texts(memory) == [f"Fact {n}" for n in range(24, 4, -1)]

    @pytest.mark.parametrize("question", [None, "refund"])
    async def test_filters_apply_before_the_limit(
        self, memory: MemoryStore, question: str | None
    ) -> None:
        wanted = "A long note that mentions a refund only in passing, among other things."
        failed = {"outcome": "FAILED", "actor-id": "ana"}
        await memory.store(fact(wanted, case_id="c1", attributes=failed, created_at=NOON))
        near = [{"outcome": value, "actor-id": "ana"} for value in ("failed", "FAILED ", "*")]
        await fill(
            memory,
            [
                fact("refund", case_id="c2", attributes=a)
                for a in [*near, {"outcome": "FAILED"}] * 7
            ],
        )
        assert await texts(memory, question=question, attributes=failed, limit=1) == [wanted]
        assert await texts(memory, question=question, case_id="c1", limit=1) == [wanted]
        assert await texts(memory, question=question, attributes={"actor-id": "*"}) == []

    @pytest.mark.parametrize("question", [None, "day"])
    async def test_since_includes_its_own_instant(
        self, memory: MemoryStore, question: str | None
    ) -> None:
        await fill(memory, [fact(f"Day {n}", created_at=NOON + n * DAY) for n in range(3)])
        found = await texts(memory, question=question, since=NOON + DAY)
        assert sorted(found) == ["Day 1", "Day 2"]

    async def test_a_question_puts_the_relevant_first(self, memory: MemoryStore) -> None:
        wanted = "Chargeback on a card order."
        rest = ["Moved house last spring.", "Prefers email.", "Asked about the order of forms."]
        await fill(memory, map(fact, [rest[0], wanted, *rest[1:]]))
        found = await memory.query(about(question="Any chargeback on a card order?"))
        scores = [each.score for each in found if each.score is not None]
        assert found[0].text == wanted
        assert len(scores) == len(found) and scores == sorted(scores, reverse=True)

    async def test_a_question_is_never_query_syntax(self, memory: MemoryStore) -> None:
        await fill(memory, [fact("A refund."), fact("A secret refund.", entity_id="bank")])
        for noise in ["?", "'", '"', "AND", "NOT", "OR *", "NEAR(", "-", "a:", "\\", "& !", "%"]:
            assert await texts(memory, question=f"{noise} refund {noise}") == ["A refund."]
            assert "A secret refund." not in await texts(memory, question=noise)

    async def test_a_question_may_be_in_any_script(self, memory: MemoryStore) -> None:
        composed, decomposed = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
        for n, (text, question) in enumerate(
            [
                ("客户上周申请了退款", "客户申请退款了吗？"),
                ("顧客は先週返金を依頼しました", "返金の依頼はありましたか"),
                (f"Met at the {composed}", decomposed),
                (f"Met at the {decomposed}", composed),
            ]
        ):
            stored = [text, "天气很好", "Prefers email."]
            await fill(memory, [fact(each, entity_id=f"e{n}") for each in stored])
            assert await texts(memory, f"e{n}", question=question, limit=1) == [text]

    # Keeping apart

    async def test_tenants_neither_see_nor_erase_each_other(
        self, memory: MemoryStore, other: MemoryStore
    ) -> None:
        ids = await asyncio.gather(
            *(memory.store(fact("Our fact")) for _ in range(5)),
            *(other.store(fact("Their fact", tenant_id="other")) for _ in range(5)),
        )
        assert await texts(memory) == await texts(memory, question="fact") == ["Our fact"] * 5
        assert await memory.erase_by_id(ids[-1], tenant_id="acme") == 0
        assert await memory.erase_entity("shop", tenant_id="acme") == 5
        assert await texts(other, tenant_id="other") == ["Their fact"] * 5

    async def test_a_foreign_tenant_in_a_batch_stores_nothing(
        self, memory: MemoryStore, other: MemoryStore
    ) -> None:
        with pytest.raises(PermissionDenied):
            await memory.store_all([fact(), fact(tenant_id="other")])
        assert await texts(memory) == await texts(other, tenant_id="other") == []

    async def test_entities_that_look_alike_stay_apart(self, memory: MemoryStore) -> None:
        await fill(memory, [fact(f"Of <{id}>", entity_id=id) for id in LOOKALIKES])
        for id in LOOKALIKES:
            assert await texts(memory, id) == [f"Of <{id}>"]
        for id in LOOKALIKES[:1] + LOOKALIKES[9:11]:
            assert await memory.erase_entity(id, tenant_id="acme") == 1
        assert len(await texts(memory, *LOOKALIKES, limit=99)) == len(LOOKALIKES) - 3

    @pytest.mark.parametrize("field", ["domain", "case_id"])
    async def test_domains_and_cases_that_look_alike_stay_apart(
        self, memory: MemoryStore, field: str
    ) -> None:
        await fill(memory, [fact(f"Of <{name}>", **{field: name}) for name in LOOKALIKES])
        for name in reversed(LOOKALIKES):
            where = {"domain": "payments", "tenant_id": "acme", field: name}
            assert await texts(memory, **where) == [f"Of <{name}>"]
            assert await memory.erase("shop", **where) == 1

    async def test_names_are_not_joined_into_one(self, root: MemoryStore) -> None:
        scopes = [("a:b", "c", "d"), ("a", "b:c", "d"), ("a", "b", "c:d"), ("a", "c:d", "b")]
        views = [root.acting_as(Principal("svc", tenant=tenant)) for tenant, _, _ in scopes]
        for view, (tenant, entity, domain) in zip(views, scopes, strict=True):
            await view.store(fact(tenant_id=tenant, entity_id=entity, domain=domain))
        for view, (tenant, entity, domain) in zip(views, scopes, strict=True):
            assert len(await texts(view, entity, tenant_id=tenant, domain=domain)) == 1

    # Erasing

    async def test_each_erasure_takes_only_what_it_names(self, memory: MemoryStore) -> None:
        ours = [fact("1"), fact("2", case_id="c"), fact("3", key="k"), fact("4"), fact("5")]
        ids = await fill(memory, [*ours, fact(domain="loans"), fact(entity_id="bank", key="k")])
        where = {"domain": "payments", "tenant_id": "acme"}
        assert await memory.erase_by_id(ids[0], tenant_id="acme") == 1
        assert await memory.erase("shop", case_id="c", **where) == 1
        assert await memory.erase_by_key("k", entity_id="shop", **where) == 1
        assert await texts(memory) == ["5", "4"]
        assert await memory.erase("shop", **where) == 2
        assert await texts(memory, question="5") == []
        assert await memory.count("shop", tenant_id="acme") == 1
        assert await memory.erase_entity("shop", tenant_id="acme") == 1
        assert await texts(memory, domain="loans") == []
        assert len(await texts(memory, "bank")) == 1

    async def test_an_unknown_id_erases_nothing(self, memory: MemoryStore) -> None:
        erased, kept = await fill(memory, [fact(), fact("Kept")])
        await memory.erase_by_id(erased, tenant_id="acme")
        await memory.store(fact("Later"))
        uuid = "123e4567-e89b-42d3-a456-426614174000"
        for id in [erased, uuid, "*", "%", "..", "?user_id=*", "9" * 30, f"{kept} ", f"0{kept}"]:
            assert await memory.erase_by_id(id, tenant_id="acme") == 0
        assert await texts(memory) == ["Later", "Kept"]

    async def test_an_entity_of_more_than_a_thousand_is_handled_whole(
        self, memory: MemoryStore
    ) -> None:
        first = fact("First", attributes={"rare": "yes"})
        await fill(memory, [first, *(fact(f"Fact {n}") for n in range(1000))])
        await memory.store(fact("Kept", entity_id="shop_eu"))
        assert await texts(memory, limit=1) == ["Fact 999"]
        assert await texts(memory, attributes={"rare": "yes"}) == ["First"]
        assert await memory.count("shop", tenant_id="acme") == 1001
        assert await memory.erase_entity("shop", tenant_id="acme") == 1001
        assert await texts(memory, "shop", "shop_eu") == ["Kept"]

    async def test_an_admin_erases_across_the_tenants_named(self, root: MemoryStore) -> None:
        views = {name: root.acting_as(Principal("svc", tenant=name)) for name in ("a", "b", "c")}
        for name, view in views.items():
            await view.store(fact(tenant_id=name))
        assert await root.erase_entity_across_tenants("shop", tenant_ids=["a", "b", "a"]) == 2
        assert [len(await texts(view, tenant_id=name)) for name, view in views.items()] == [0, 0, 1]

    # What a backend may lack, and must then refuse

    async def test_a_case_is_erased_about_every_entity_or_refused(
        self, memory: MemoryStore, other: MemoryStore
    ) -> None:
        await fill(memory, [fact(case_id="c", entity_id=id) for id in ("shop", "bank")])
        await fill(memory, [fact("Kept", case_id="d"), fact(case_id="c", domain="loans")])
        await other.store(fact(case_id="c", tenant_id="other"))
        erasure = memory.erase_by_case("c", domain="payments", tenant_id="acme")
        if Capability.ERASE_BY_CASE in memory.capabilities:
            assert await erasure == 2
            assert await texts(memory, "shop", "bank") == ["Kept"]
        else:
            with pytest.raises(CasehubError, match="erase_by_case"):
                await erasure

    async def test_a_tenant_is_exported_whole_or_refused(
        self, memory: MemoryStore, other: MemoryStore
    ) -> None:
        ids = await fill(memory, [fact(), fact(entity_id="bank"), fact(domain="loans", key="k")])
        await other.store(fact(tenant_id="other"))
        exported = memory.export(tenant_id="acme")
        if Capability.EXPORT in memory.capabilities:
            assert sorted([each.id async for each in exported]) == sorted(ids)
        else:
            with pytest.raises(CasehubError, match="export"):
                await anext(exported)

    async def test_restoring_twice_adds_nothing_twice(self, memory: MemoryStore) -> None:
        twin = fact("Twin", created_at=NOON, attributes={"a": "1"})
        inputs = [twin, twin, fact("Keyed", key="k", created_at=NOON + DAY), fact("Timeless")]
        assert len((await memory.restore(inputs)).stored) == 4
        again = await memory.restore(inputs)
        assert (again.stored, again.failures) == ([], [])
        assert await texts(memory) == ["Timeless", "Keyed", "Twin", "Twin"]

    # Failing

    async def test_a_broken_backend_never_looks_empty(self, broken: MemoryStore) -> None:
        operations: list[Callable[[], Awaitable[object]]] = [
            lambda: broken.store(fact()),
            lambda: broken.query(about()),
            lambda: broken.query(about(question="Anything?")),
            lambda: broken.count("shop", tenant_id="acme"),
            lambda: broken.erase("shop", domain="payments", tenant_id="acme"),
            lambda: broken.erase_entity("shop", tenant_id="acme"),
            lambda: broken.erase_entity_across_tenants("shop", tenant_ids=["acme"]),
        ]
        for operation in operations:
            with pytest.raises(MemoryUnavailable):
                await operation()

    async def test_a_broken_backend_fails_each_input_by_index(self, broken: MemoryStore) -> None:
        result = await broken.store_all([fact(), fact(), fact()])
        assert result.stored == []
        assert [failure.input_index for failure in result.failures] == [0, 1, 2]
        assert all(isinstance(failure.error, MemoryUnavailable) for failure in result.failures)
