"""The rules and the agent of an expense claim."""

import os
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Literal

from casehub.agents import agent_worker, provider_for
from casehub.rules import ClipsEngine, WorkingMemoryBridge, rules_worker
from casehub.testing import ScriptedProvider


@dataclass
class Expense:
    item: str
    category: str
    amount: float
    receipt: bool = False


@dataclass
class Allowance:
    category: str
    limit: float


@dataclass
class ReceiptRule:
    above: float


@dataclass
class Breach:
    item: str
    reason: str


@dataclass
class Briefing:
    summary: str
    advice: Literal["approve", "reject", "ask"]


bridge = WorkingMemoryBridge(
    {
        Expense: ".claim.expenses",
        Allowance: ".semantic.allowances",
        ReceiptRule: "{above: .semantic.receiptsAbove}",
    },
    conclusions=[Breach],
)
policy = ClipsEngine(Path(__file__).with_name("policy.clp"))
check_policy = rules_worker("check-policy", policy, bridge)

NO_MODEL = '{"summary": "No model has read this claim. Set MODEL to use one.", "advice": "ask"}'
model = os.environ.get("MODEL")
brief = agent_worker(
    "brief",
    provider_for(model) if model else ScriptedProvider(repeat(NO_MODEL)),
    system_prompt="Brief a manager on an expense claim that breaches policy. In two sentences, "
    "say what is wrong and whether the employee's note explains it.",
    output=Briefing,
)
