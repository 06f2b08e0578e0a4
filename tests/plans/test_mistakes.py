"""Each mistake is reported before any case starts, at the line where its author made it."""

import re

import pytest

from casehub import CasehubError, DefinitionError, open_hub
from tests.plans.programs import run_program

HEAD = """\
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Literal
from casehub import CasePlan, WorkContext

class Tier(Enum):
    GOLD = "gold"

@dataclass
class Payment:
    amount: float
    fee: Decimal
    at: datetime
    tier: Tier
    tags: list[str]
    term: timedelta

    @property
    def large(self): ...

@dataclass
class Start:
    payment: Payment
    coupon: str | None = None

@dataclass
class Review:
    outcome: Literal["APPROVED", "REJECTED"]

plan = CasePlan("payments", input=Start)
plan.task("review", Review)

@plan.worker
def risk(payment: Payment) -> float: ...

"""

CONDITIONS = {
    "lambda reveiw=None: reveiw": 'there is no fact "reveiw". Did you mean "review"?',
    "lambda payment: payment.ammount > 1": 'Payment has no field "ammount". Did you mean "amount"?',
    "lambda review: review.outcome == 'APROVED'": "never 'APROVED'. Did you mean \"APPROVED\"?",
    "lambda review: review.outcome in ('REJECTED', 'NO')": "the value is never 'NO'",
    "lambda payment: payment.tier == 'gold'": "never equal. Compare it with a member of Tier.",
    "lambda payment: payment.tier is Tier.SILVER": "`Tier.SILVER` raises AttributeError",
    "lambda payment: payment.amount == '5'": "float and str are never equal",
    "lambda payment: payment.at > '2026'": "`>` between datetime and str cannot be used",
    "lambda payment: payment.fee > 0.1": 'Write it as Decimal("0.1")',
    "lambda payment: payment.fee / 2 > 1": "`/` between Decimal and int cannot be used",
    "lambda payment: payment.term > timedelta(1)": "a field of type timedelta cannot be used",
    "lambda payment: payment.at < datetime.now()": "Compute it in a worker.",
    "lambda payment: sorted(payment.tags)": "sorted() cannot be used in a condition. Compute it in",
    "lambda payment: payment.large": '"large" of Payment, which is no field',
    "lambda payment: (n := payment.amount) > n": "Compute it in a worker.",
    "lambda payment: max(payment.tags, key=len)": "Compute it in a worker.",
    "lambda payment: payment['amount']": "Read its fields as attributes.",
    "lambda: risk > 1": '"risk" is a fact, so name it as a parameter',
    "lambda payment: payment.amount > LIMIT": '"LIMIT" is not defined',
    "lambda memory: memory": 'there is no "memory" without plan.recall()',
    "lambda *facts: True": '"*facts" cannot name a fact',
}

# The line at fault ends in "# here".
PROGRAMS = {
    "plan.task('sign', Review, users='{coupon}')  # here": "users= takes a lambda",
    """
@plan.worker
def charge(
    risk: float,
    paymnet: Payment,  # here
): ...""": 'worker "charge": there is no fact "paymnet". Did you mean "payment"?',
    """
@plan.worker
def charge(risk: int): ...  # here""": '"risk: int" cannot take the fact "risk": float is not int.',
    """
@plan.worker
def charge(coupon: str): ...  # here""": 'cannot take the fact "coupon": it can be None.',
    """
@plan.worker
def charge(payment: Review): ...  # here""": 'Payment has no field "outcome"',
    """
@plan.worker(each=lambda payment: payment.tags)
def charge(tag: int): ...  # here""": "cannot take an element of each=: str is not int.",
    """
@plan.worker(when=lambda egg=None: egg)  # here
def hen() -> int: ...
@plan.worker
def egg(hen: int) -> int: ...""": 'cycle: "hen" waits for "egg", which waits for "hen".',
    """
def is_large(payment):  # here
    limit = 5
    return payment.amount > limit
plan.goal("large", is_large)""": "is_large() must be a plain def with one return statement",
    """
def refund(receipt): ...  # here
@plan.worker(undo=refund)
def charge(payment): ...""": 'its undo is given no "receipt"',
    """
@plan.worker
def charge(payment: "Paymnet"): ...  # here""": "The annotation 'Paymnet' cannot be read",
    """
from pydantic import BaseModel, Field
class Fee(BaseModel):
    cents: int = Field(0, validation_alias="amount")
plan.signal("fees", list[Fee])  # here""": 'the field "cents" of Fee goes by more than one name',
    """
from pydantic import BaseModel, ConfigDict
class Loud(BaseModel):
    model_config = ConfigDict(alias_generator=str.upper)
    review: Review
@plan.worker  # here
def shout() -> Loud: ...""": 'the field "outcome" of Review goes by more than one name',
    """
from pydantic import BaseModel, Field
class Other(BaseModel):
    amount: float = Field(alias="sum")
plan.signal("paid", Payment | Other)
plan.goal("g", lambda paid: paid.amount > 1)  # here""": "float under two aliases",
    "plan.task('risk', Review)  # here": '"risk" is already a fact, declared on line 35.',
    "plan.signal('memory', str)  # here": '"memory" is reserved',
    "plan.task('sign off', Review)  # here": "'sign off' cannot be a parameter",
    "plan.task('sign', dict)  # here": "a task's answer must be a Pydantic model or a dataclass",
    "plan.task('sign', Review, shows=['rsik'])  # here": 'no fact "rsik". Did you mean "risk"?',
    "plan.task('sign', Review, title='{payment.id}')  # here": 'Payment has no field "id"',
    "plan.task('sign', Review, title='{risk:.2f}')  # here": "braces hold a fact or a field",
    "plan.task('sign', Review, not_by=['reviwe'])  # here": 'Did you mean "review"?',
    "plan.task('sign', Review, not_by='risk')  # here": 'with a gate, and "risk" is none',
    "plan.task('sign', Review, groups=[''])  # here": 'task "sign", groups must be a name',
    "plan.task('sign', Review, due=lambda risk: risk)  # here": "due= must give a time",
    "plan.task('sign', Review, users=lambda risk: risk)  # here": "users= must give a name",
    "plan.task('sign', Review, priority=lambda coupon: coupon)  # here": "a number, not str | None",
    "plan.task('sign', Review, each='risk')  # here": "each= needs a list or a dict, not float.",
    "plan.task('sign', Review, due='soon')  # here": "must be a number of seconds or a timedelta",
    "plan.task('sign', Review, when=True)  # here": "this needs a lambda, a function or jq",
    "plan.task('sign', Review, title=lambda risk: risk)  # here": "needs a template, as in",
    "plan.task('sign', Review, groups=lambda risk: [])  # here": "list of names, not a function.",
    "plan.task('sign', Review, shows=[risk])  # here": "list of names, not <function risk",
    "plan.precedents(['risk'])  # here": "features= takes a dict, such as",
    "plan = CasePlan('p', input=Start, fields=['payment'])  # here": "fields= takes a dict",
    "plan = CasePlan('p', input=Start, subjects=None)  # here": "this needs a lambda",
    "plan.goal('low', 'risk < 1')  # here": "text is taken as jq",
    "plan.goal('low', '.rsik < 1')  # here": 'no fact "rsik"',
    "plan.worker(risk, name='again', wehn=1)  # here": 'no option "wehn". Did you mean "when"?',
    "plan.worker(risk, name='again', attempts=0)  # here": "must be a whole number, 1 or more",
    "plan.worker(risk, name='again', gate={'group': 'x'})  # here": 'Did you mean "groups"?',
    "plan.worker(risk, name='again', every='often')  # here": 'worker "again", every: "often" is',
    "plan.worker(risk, name='again', every=0)  # here": "every= must be longer than zero",
    "plan.worker(risk, name='a', gate={'escalate_to': ''})  # here": '"a", gate.escalate_to must',
    "plan.remember('d', about='a', text='b', on='rsik')  # here": 'no step "rsik". Did you mean',
    "plan.remember('d', about='a', text='b', on=risk)  # here": "on= takes the name of a step",
    "plan.precedents({'a': '.risk'}, top_k=0)  # here": ": precedents, top_k must be a whole",
    "plan.precedents({'a': '.risk'}, weights={'b': 1})  # here": ': precedents, weights: "b" is',
    "plan = CasePlan('a/b', input=Start)  # here": 'plan "a/b", name: "a/b" may not hold',
    "plan = CasePlan('p', input=Start, fields={1: '.coupon'})  # here": "fields= takes a dict",
    "plan.worker(risk, name='again', timezone='UTC')  # here": "timezone= goes with a cron line",
    "plan.recall('d', about='{risk}')  # here": 'at the start, when there is no "risk" yet',
    "plan.sub_case('s', CasePlan('c', input=Review))  # here": 'the field "outcome" of its input',
    "plan.sub_case('s', plan, result='rsik')  # here": 'no fact "rsik". Did you mean "risk"?',
    "plan.sub_case('s', plan, result='s')  # here": "is defined by itself",
    "plan.sub_case('s', plan, input=lambda risk: {'pay': risk})  # here": 'no field "payment"',
    "@plan.worker\ndef pay(ctx: WorkContext): ...  # here": 'is called "work". Rename "ctx".',
    "plan = CasePlan('p', input=dict)  # here": "its input must be a Pydantic model or a dataclass",
}
for _condition, _message in CONDITIONS.items():
    PROGRAMS[f"plan.goal(\n    'g',\n    {_condition},  # here\n)"] = _message


@pytest.mark.parametrize(("program", "message"), PROGRAMS.items(), ids=list(PROGRAMS.values()))
def test_a_mistake_is_reported_with_its_file_and_line(program, message, tmp_path):
    names = run_program(tmp_path, HEAD + program)
    line = (HEAD + program).partition("# here")[0].count("\n") + 1
    with pytest.raises(DefinitionError, match=re.escape(message)) as raised:
        names["plan"].definition  # noqa: B018
    [only] = str(raised.value).splitlines()
    assert only.startswith(f"{names['__file__']}:{line}: ")


async def test_all_mistakes_are_reported_at_once_and_before_the_database_is_made(tmp_path):
    text = HEAD + "plan.goal('a', lambda one: 1)\nplan.goal('b', lambda other: 1)\n"
    with pytest.raises(DefinitionError) as raised:
        async with open_hub(
            tmp_path / "cases.db", definitions=[run_program(tmp_path, text)["plan"]]
        ):
            pass
    assert re.findall(r'no fact "(\w+)"', str(raised.value)) == ["one", "other"]
    assert not (tmp_path / "cases.db").exists()


def test_a_mistake_in_a_second_file_names_that_file(tmp_path):
    first = run_program(tmp_path, HEAD)
    text = "plan.task('sign', Review, not_by='nobody')"
    second = run_program(tmp_path, text, plan=first["plan"], Review=first["Review"])
    with pytest.raises(DefinitionError, match=f"^{re.escape(second['__file__'])}:1: "):
        first["plan"].definition  # noqa: B018


async def test_a_fault_in_a_second_file_names_that_file(tmp_path):
    first = run_program(tmp_path, HEAD)
    text = "plan.task('sign', Review, when='error(\"no\")')"
    second = run_program(tmp_path, text, plan=first["plan"], Review=first["Review"])
    guard = first["plan"].definition.bindings["sign"].guard[0]
    with pytest.raises(CasehubError, match=f"^{re.escape(second['__file__'])}:1: "):
        guard.holds({"working": {}})
