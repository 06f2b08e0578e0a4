"""A company applies for an account. Its owners are read from its documents, and screened."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import providers

from casehub import CasePlan, WorkContext


@dataclass
class Document:
    name: str
    text: str


@dataclass
class Application:
    company: str
    documents: list[Document]


@dataclass
class Subject:
    owner: str


@dataclass
class Review:
    outcome: Literal["APPROVED", "REJECTED"]
    note: str = ""


screening = CasePlan(
    "screening",
    input=Subject,
    label="Screening of {owner}",
    fields={"hits": lambda hits: len(hits)},
)


@screening.worker
async def hits(owner: str, work: WorkContext) -> list[str]:
    """The provider reports on each of its lists by a webhook of its own, hours later."""
    reference = await work.step("order", providers.order_screening, owner, work.idempotency_key)
    found = []
    try:
        for _ in providers.WATCH_LISTS:
            found += await work.receive(f"screening:{reference}", timeout=timedelta(days=2))
    except TimeoutError:
        found.append("The provider did not report on every list.")
    return found


onboarding = CasePlan(
    "onboarding",
    input=Application,
    label="Onboarding of {company}",
    fields={"owner": lambda owners: owners, "account": lambda account: account},
)


@onboarding.worker(each="documents", key="name")
def shares(document: Document) -> dict[str, int]:
    lines = re.findall(r"^(.+) holds (\d+)%", document.text, re.MULTILINE)
    return {holder: int(percent) for holder, percent in lines}


@onboarding.worker
def owners(shares: dict[str, dict[str, int]]) -> list[str]:
    """Those to whom any document gives a quarter or more."""
    return sorted({name for each in shares.values() for name in each if each[name] >= 25})


onboarding.sub_case("screenings", screening, each="owners", key=lambda name: name, result="hits")

onboarding.task(
    "review",
    Review,
    title="Take on {company}?",
    shows=["shares", "screenings"],
    groups=["analysts"],
    due=timedelta(days=3),
)

onboarding.task(
    "second_review",
    Review,
    title="Take on {company}, although its screening is not clear?",
    shows=["shares", "screenings", "review"],
    groups=["analysts"],
    not_by=["review"],
    when=lambda review, screenings: (
        review.outcome == "APPROVED" and (not screenings or any(screenings.values()))
    ),
)


def close_account(account: str, work: WorkContext) -> None:
    providers.close_account(account, work.idempotency_key)


@onboarding.worker(
    once=True,
    undo=close_account,
    when=lambda review, second_review=None: (second_review or review).outcome == "APPROVED",
)
def account(company: str, work: WorkContext) -> str:
    return providers.open_account(company, work.idempotency_key)


onboarding.signal("deposit", int)

onboarding.goal("funded", lambda account, deposit: deposit > 0)
onboarding.goal(
    "refused",
    lambda review, second_review=None: (second_review or review).outcome == "REJECTED",
    failure=True,
)
