"""Deliveries, with those fields of GitHub's webhook schemas that a review reads."""

from tests.review.github.stand_in import BASE

FIRST, SECOND, GROUP = "a" * 40, "b" * 40, "c" * 40
AUTHOR = "writer-of-it"
SHOP = {"id": 1296, "full_name": "acme/shop"}


def pull(action, second, head=FIRST, *, base="main", repository=SHOP, **fields):
    return {
        "action": action,
        "repository": repository,
        "pull_request": {
            "number": 7,
            "title": f"A change by {AUTHOR}",
            "state": "closed" if action == "closed" else "open",
            "draft": False,
            "updated_at": _time(second),
            "user": {"login": AUTHOR},
            "head": {"sha": head, "ref": f"{AUTHOR}/change"},
            "base": {"sha": BASE, "ref": base},
            **fields,
        },
    }


def review(state, second, *, by="maintainer", of=FIRST, head=FIRST, id=1, **fields):
    action = "dismissed" if state == "dismissed" else "submitted"
    user = by and {"login": by}
    given = {"id": id, "state": state, "user": user, "commit_id": of, "submitted_at": _time(second)}
    return {**pull(action, second, head, **fields), "review": given}


def merge_group(action="checks_requested", number=7):
    group = {
        "head_sha": GROUP,
        "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{number}-{BASE}",
        "base_sha": BASE,
        "base_ref": "refs/heads/main",
    }
    return {"action": action, "repository": SHOP, "merge_group": group}


def _time(second):
    return f"2026-01-01T00:00:{second:02}Z"
