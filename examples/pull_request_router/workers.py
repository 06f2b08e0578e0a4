"""Reads a pull request's traits, and says how much review it needs."""

import re
from typing import Any

from casehub import worker

SENSITIVE = re.compile(r"\b(auth[nz]?|cve|login|passwords?|secrets?|security|tokens?)\b", re.I)
INSIDERS = {"OWNER", "MEMBER", "COLLABORATOR"}
LINES_PER_REVIEWER = 400


@worker("classify")
def classify(pull_request: dict[str, Any]) -> dict[str, Any]:
    author = "insider" if pull_request["author_association"] in INSIDERS else "outsider"
    return {
        "lines": pull_request["additions"] + pull_request["deletions"],
        "author": "bot" if pull_request["author_type"] == "Bot" else author,
        "sensitive": bool(SENSITIVE.search(pull_request["title"])),
    }


@worker("assign")
def assign(input: dict[str, Any]) -> dict[str, Any]:
    reviewers = min(1 + input["traits"]["lines"] // LINES_PER_REVIEWER, 3)
    return {"team": input["team"], "reviewers": reviewers}
