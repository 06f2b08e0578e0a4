"""Stand-ins for a screening provider and a bank, which note each call in `calls.jsonl`.

Real ones would be given `key`, so that a call which a crash cuts off can be made again.
"""

import json
import os
from hashlib import sha256
from pathlib import Path

WATCH_LISTS = ("sanctions", "politically exposed persons")


def order_screening(owner: str, key: str) -> str:
    reference = f"R-{_digest(key)}"
    _note("screen", owner=owner, reference=reference)
    return reference


def open_account(company: str, key: str) -> str:
    account = f"A-{_digest(key)}"
    _note("open", company=company, account=account)
    return account


def close_account(account: str, key: str) -> None:
    _note("close", account=account)


def _digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:10]


def _note(call: str, **details: str) -> None:
    with Path("calls.jsonl").open("a") as calls:
        calls.write(json.dumps({"call": call, **details, "process": os.getpid()}) + "\n")
