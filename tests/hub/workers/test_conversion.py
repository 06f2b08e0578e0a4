"""What a worker is given, and what becomes of what it returns."""

from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import httpx
import numpy as np
import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    field_serializer,
    field_validator,
)

from casehub import CaseEnded, Decline, WorkContext, observer, worker
from casehub.values import encode
from tests.definitions import case_with, work
from tests.hub.stage import giving, hearing, in_memory

ONE_STEP = case_with(work("step", input=".given"), done=".step != null")


@dataclass
class Score:
    value: float


@dataclass
class Explained(Score):
    why: str


class Box(BaseModel):
    holds: Any = None


class Report(BaseModel):
    scores: list[Score]


class Tally(BaseModel):
    counts: dict[int, int]


class Filtered(BaseModel):
    card: Annotated[dict, AfterValidator(lambda card: {"last4": card["last4"]})]


class Login(BaseModel):
    token: SecretStr


class Deliberate(BaseModel):
    model_config = ConfigDict(extra="ignore")
    total: float = Field(alias="Total")
    token: SecretStr
    draft: str = Field("", exclude=True)

    @field_validator("total")
    @classmethod
    def _to_cents(cls, total):
        return round(total, 2)

    @field_serializer("token")
    def _masked(self, token):
        return str(token)


async def returning(stage, annotation, value):
    async def step(input):
        return value

    if annotation:
        step.__annotations__["return"] = annotation
    return await (await stage.start(ONE_STEP, {}, worker("step")(step))).settled()


@in_memory
@pytest.mark.parametrize(
    ("annotation", "value", "stored"),
    [
        (None, [np.True_, np.uint64(2**64 - 1), np.float32(0.5)], [True, 2**64 - 1, 0.5]),
        (None, np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (None, Box(holds=[np.int8(3), np.False_, np.array([1.5])]), {"holds": [3, False, [1.5]]}),
        (Score, Score(np.float32(0.25)), {"value": 0.25}),
        (Score, Explained(0.5, "new"), {"value": 0.5, "why": "new"}),
        (Score, {"value": 0.5, "why": "new"}, {"value": 0.5, "why": "new"}),
        (Score, {"value": 2**53 + 1}, {"value": 2**53 + 1}),
        (Tally, {"counts": {1: np.int64(2**60 + 1)}}, {"counts": {"1": 2**60 + 1}}),
        (Filtered, {"card": {"last4": "1", "cvc": "2"}}, {"card": {"last4": "1"}}),
        (Score, Score(2**53 + 1), {"value": 2**53 + 1}),
        (Score, {"value": Decimal("0.1")}, {"value": 0.1}),
        (Report, Report(scores=[Explained(0.5, "a")]), {"scores": [{"value": 0.5, "why": "a"}]}),
        (Report, {"scores": [{"value": 0.5, "n": 1}]}, {"scores": [{"value": 0.5, "n": 1}]}),
        (Box, Box(holds=Decimal("0.10000000000000000001")), {"holds": "0.10000000000000000001"}),
        (
            Deliberate,
            {"Total": 1.234, "token": "t", "draft": "d", "other": 1},
            {"Total": 1.23, "token": "**********"},
        ),
    ],
)
async def test_a_result_arrives_whole(stage, annotation, value, stored):
    view = await returning(stage, annotation, value)
    assert (view.fault, encode(view.working.get("step"))) == (None, encode(stored))


@in_memory
@pytest.mark.parametrize(
    ("annotation", "value", "cause"),
    [
        (None, {"a": np.float32("nan")}, "at .a is NaN"),
        (None, {"a": np.datetime64(1, "ns")}, "at .a is of NumPy's type datetime64[ns]"),
        (None, {"a": np.timedelta64(1, "ns")}, "at .a is of NumPy's type timedelta64[ns]"),
        (None, {"a": np.ma.array([1, 2], mask=[0, 1])}, "at .a is a masked array"),
        (None, np.broadcast_to(0, (10**6, 10**6)), "goes over the limit value_bytes"),
        (Tally, {"counts": {1: 1, "1": 2}}, "at .counts has keys that its type would merge"),
        (Login, {"token": "t"}, "at .token is a secret"),
        (None, Box(holds={"a": [SecretStr("t")]}), "at .holds.a[0] is a secret"),
        (Box, Box(holds=[float("inf")]), "at .holds[0] is infinite"),
        (Box, Box(holds=np.float32("nan")), "is NaN"),
        (Box, Box(holds={1: "a", "1": "b"}), "at .holds has keys that are equal"),
        (Score, {"value": Decimal("0.10000000000000000001")}, "at .value has more digits"),
        (Score, {"value": Decimal("1e-300000000")}, "at .value has more digits"),
    ],
)
async def test_a_result_that_cannot_arrive_whole_is_refused(stage, annotation, value, cause):
    assert cause in (await returning(stage, annotation, value)).fault


@in_memory
async def test_an_input_is_not_rounded_to_fit_a_float(stage):
    @worker("step")
    async def step(score: Score):
        return score.value

    case = await stage.start(ONE_STEP, {"given": {"value": 2**53 + 1}}, step)
    assert "The input at .value has more digits" in (await case.settled()).fault


def with_a_default(input, ceiling=1000):
    return ceiling


def with_none(input, work=None):
    return work.attempt


def annotated(input, work: "WorkContext | bool" = False):
    return work.attempt


@in_memory
@pytest.mark.parametrize(
    ("step", "result"), [(with_a_default, 1000), (with_none, 1), (annotated, 1)]
)
async def test_a_second_parameter_with_a_default_of_its_own_is_left_alone(stage, step, result):
    case = await stage.start(ONE_STEP, {}, worker("step")(step))
    assert (await case.settled()).working["step"] == result


@in_memory
async def test_so_is_an_observers(stage):
    channels = []

    @observer(CaseEnded)
    async def tell(event, channel="sales"):
        channels.append(channel)

    await (await stage.start(ONE_STEP, {}, giving("step"), observers=[tell])).settled()
    assert channels == ["sales"]


@pytest.mark.parametrize("kind", [httpx.ConnectError, Decline])
async def test_credentials_in_a_workers_error_are_not_stored(stage, kind):
    error = kind("https://svc:hiddenOne@api.example/v1?api_key=hiddenTwo failed")
    case = await stage.start(ONE_STEP, {}, giving("step", error, attempts=2, backoff=0))
    fault = (await case.settled()).fault
    assert "https://***@api.example/v1?api_key=*** failed" in fault
    assert "hidden" not in f"{await case.explain()} {[each.data for each in await case.events()]}"


async def test_credentials_in_an_observers_error_are_not_stored(stage):
    audit = hearing(CaseEnded, attempts=1)
    audit.error = ValueError("Sent {'Authorization': 'Bearer hidden'}")
    case = await stage.start(ONE_STEP, {}, giving("step"), observers=[audit])
    await case.settled()
    assert "{'Authorization': '***'}" in str(await case.explain())


async def test_every_job_starts_from_the_context_in_which_the_hub_was_opened(stage):
    current, seen = ContextVar("current"), []

    def note(given):
        seen.append(current.get())
        current.set("of an earlier job")
        return True

    async def note_on_the_loop(given):
        return note(given)

    current.set("at the opening")
    await stage.open(
        case_with(work("a"), work("b"), done=".a and .b"),
        workers=[worker("a", concurrency=1)(note), worker("b", concurrency=1)(note_on_the_loop)],
        observers=[observer(CaseEnded)(note)],
    )
    cases = []
    for request in range(3):
        current.set(f"of request {request}")
        cases.append(await stage.another())
    for case in cases:
        await case.settled()
    assert seen == ["at the opening"] * 9
