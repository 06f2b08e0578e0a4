"""Triage computes. The other two print, where yours would call a pager and a deployment tool."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from casehub import WorkContext, worker

SUSPICIOUS = timedelta(hours=1)


@dataclass
class Alert:
    service: str
    at: datetime
    requests: int
    errors: int


@dataclass
class Deploy:
    id: str
    service: str
    at: datetime


@dataclass
class Situation:
    alert: Alert
    deploys: list[Deploy] | None
    major_rate: float


@worker("triage")
def triage(situation: Situation) -> dict[str, Any]:
    alert = situation.alert
    rate = alert.errors / max(alert.requests, 1)
    recent = [
        deploy
        for deploy in situation.deploys or ()
        if deploy.service == alert.service and alert.at - SUSPICIOUS <= deploy.at <= alert.at
    ]
    return {
        "errorRate": round(rate, 4),
        "severity": "major" if rate >= situation.major_rate else "minor",
        "suspect": max(recent, key=lambda deploy: deploy.at).id if recent else None,
    }


@worker("notify")
def notify(message: dict[str, str]) -> dict[str, str]:
    print(f"To {message['to']}: {message['text']}")
    return message


@worker("roll-back")
def roll_back(input: dict[str, str], work: WorkContext) -> dict[str, str]:
    # The key is the same on every attempt, so a tool that is given it acts once.
    print(f"Rolling back {input['deploy']} on {input['service']} (request {work.idempotency_key})")
    return {"deploy": input["deploy"]}
