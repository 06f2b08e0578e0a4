from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from casehub.cli.interview import Interview
from casehub.forms import fill


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]\d\d$")
    price: Decimal


class Address(BaseModel):
    city: str


class Claim(BaseModel):
    how: Literal["cash", "card"] = "cash"
    lines: list[Line]
    address: Address | None = None
    at: datetime | None = None
    limit: int | None = 5


async def held(schema, dialogue, typed=None):
    """`dialogue` is all that the screen shows, with each answer after `: ` or `] ` in <>."""
    expected = [line.strip() for line in dialogue.strip().splitlines()]
    shown = []

    async def ask(prompt):
        prompt_expected, _, answer = expected[len(shown)].partition(" <")
        assert prompt.strip() == prompt_expected
        shown.append(expected[len(shown)])
        return answer.removesuffix(">")

    def say(text):
        shown.append(text.strip().replace("\u202f", " "))

    value = await Interview(partial(fill, schema), typed or {}, ask, say, ask).hold()
    assert shown == expected
    return value


async def test_a_nested_model_is_asked_one_field_at_a_time():
    value = await held(
        Claim.model_json_schema(),
        """
        How (1 cash, 2 card; Enter keeps cash, - clears): <ca>
        That is not one of them.
        How (1 cash, 2 card; Enter keeps cash, - clears): <2>
        Lines: Add line? [y/N] <y>
        Lines › Line 1 › Sku: <a1>
        Write it like A00.
        Lines › Line 1 › Sku: <A17>
        Lines › Line 1 › Price (number): <7.190>
        Do you mean 7\u202f190 or 7.19? (7\u202f190 / 7.19): <7190>
        = 7 190
        Lines: Add line? [y/N] <>
        Address: Add address? [y/N] <y>
        Address › City: <Gouda\\>
        … <Holland>
        At (YYYY-MM-DD HH:MM; optional): <2026-01-31 09:00>
        At › Time zone (Enter keeps UTC, - clears): <Asia/Tokyo>
        = Saturday 31 January 2026, 09:00 UTC+09:00
        Limit (whole number; Enter keeps 5, - clears): <->
        """,
    )
    assert value == {
        "how": "card",
        "lines": [{"sku": "A17", "price": 7190}],
        "address": {"city": "Gouda\nHolland"},
        "at": "2026-01-31T09:00:00+09:00",
        "limit": None,
    }


async def test_a_condition_is_asked_once_it_holds():
    schema = {
        "properties": {"hurt": {"type": "boolean"}},
        "required": ["hurt"],
        "if": {"properties": {"hurt": {"const": True}}},
        "then": {"required": ["doctor"]},
    }
    value = await held(schema, "Hurt (1 Yes, 2 No): <y>\nDoctor: <Who>")
    assert value == {"hurt": True, "doctor": "Who"}


async def test_enter_leaves_an_optional_field_out_after_a_mistake():
    dialogue = """
        Age (whole number; optional): <old>
        Enter a whole number, such as 1200.
        Age (whole number; optional): <>
        """
    assert await held({"properties": {"age": {"type": "integer"}}}, dialogue) == {}


async def test_a_problem_of_the_whole_leads_through_it_again_with_every_answer_kept():
    tags = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
    value = await held(
        {"properties": {"tags": tags}},
        """
        Tags: Add item? [y/N] <y>
        Tags › Item 1: <a>
        Tags: Add item? [y/N] <y>
        Tags › Item 2: <a>
        Tags: Add item? [y/N] <>
        Tags: Two of these are the same.
        Keep Tags › Item 1? [Y/n] <>
        Tags › Item 1 (Enter keeps a): <>
        Keep Tags › Item 2? [Y/n] <n>
        Tags: Add item? [y/N] <>
        """,
    )
    assert value == {"tags": ["a"]}
