"""Every route of the server, with a request that it accepts and the least that the caller needs."""

from typing import NamedTuple


class Route(NamedTuple):
    method: str
    path: str
    needs: str = ""
    """A role, or `analyst` for the task's group."""
    json: object = None
    form: dict | None = None
    query: str = ""
    subject: str = ""
    """The state that its case must be in, if not waiting."""
    answers_in_place: bool = False
    """Whether a page's form is answered with a page, and not with a redirect."""

    def __str__(self):
        return f"{self.method} {self.path}"


FACT = {"entity_id": "customer:c1", "domain": "payments", "text": "A fact."}
ENTITY = "entity_id=customer:c1"

API = [
    Route("GET", "/openapi.json"),
    Route("GET", "/me"),
    Route("GET", "/definitions"),
    Route("POST", "/cases", "operator", {"definition": "fraud-check"}),
    Route("GET", "/cases"),
    Route("GET", "/cases/summaries", query="search=pay-7"),
    Route("GET", "/cases/count"),
    Route("GET", "/cases/faults", subject="fault"),
    Route("GET", "/cases/fields"),
    Route("POST", "/cases/bulk", "operator", {"action": "cancel"}, query="status=WAITING"),
    Route("GET", "/cases/by-key", query="definition=fraud-check&key=pay-7"),
    Route("GET", "/cases/{case}"),
    Route("GET", "/cases/{case}/explanation"),
    Route("GET", "/cases/{case}/events"),
    Route("GET", "/cases/{case}/export"),
    Route("GET", "/cases/export", "operator"),
    Route("GET", "/cases/{case}/comments"),
    Route("POST", "/cases/{case}/comments", json={"text": "I have rung them."}),
    Route("GET", "/cases/{case}/stream", subject="cancel"),
    Route("GET", "/cases/{case}/wait", subject="cancel"),
    Route("GET", "/cases/{case}/settle"),
    Route("POST", "/cases/{case}/signals", "operator", {"path": "a", "value": 1}),
    Route("POST", "/cases/{case}/cancel", "operator"),
    Route("POST", "/cases/{case}/suspend", "operator"),
    Route("POST", "/cases/{case}/resume", "operator", subject="suspend"),
    Route("POST", "/cases/{case}/retry", "operator", subject="fault"),
    Route("POST", "/cases/{case}/revisions", "operator", {"success": False}, subject="pay"),
    Route("POST", "/cases/{case}/migrate", "admin", {"definition": "fraud-check"}),
    Route("POST", "/cases/replay", "operator", {"definition": "fraud-check"}),
    Route("POST", "/cases/{case}/replay", "operator", {"definition": "fraud-check"}),
    Route("POST", "/cases/{case}/hold", "admin", {"reason": "An audit."}),
    Route("POST", "/cases/{case}/release", "admin", subject="hold"),
    Route("GET", "/stream"),
    Route("GET", "/tasks"),
    Route("GET", "/tasks/{task}"),
    Route("POST", "/tasks/{task}/claim", "analyst"),
    Route("POST", "/tasks/{task}/assign", "operator", {"user": "ana"}),
    Route("POST", "/tasks/{task}/release", "operator", subject="assign"),
    Route("GET", "/tasks/{task}/replacement", subject="replace"),
    Route("POST", "/tasks/{task}/complete", "analyst", {"outcome": "APPROVED"}),
    Route("POST", "/messages", "operator", {"reference": "mail", "value": 1}),
    Route("POST", "/memories", "operator", FACT),
    Route("POST", "/memories/batch", "operator", {"items": [FACT]}),
    Route("POST", "/memories/restore", "operator", {"items": [FACT]}),
    Route("GET", "/memories", query=f"{ENTITY}&domain=payments"),
    Route("GET", "/memories/count", query=ENTITY),
    Route("GET", "/memories/export", "admin"),
    Route("DELETE", "/memories", "admin", query=ENTITY),
    Route("DELETE", "/memories/{memory}", "admin"),
    Route(
        "POST",
        "/memories/erase-across-tenants",
        "admin",
        {"entity_id": "customer:c1", "tenant_ids": ["default"]},
    ),
    Route("GET", "/stats", query="definition=fraud-check"),
    Route("GET", "/trust"),
    Route("POST", "/erasures", "admin", {"entity_id": "customer:c1"}),
    Route("POST", "/prunings", "admin", {"older_than_days": 0}, subject="pay"),
    Route("GET", "/roster", "operator"),
    Route("DELETE", "/roster/{worker}", "admin"),
]

PAGES = [
    Route("GET", "/"),
    Route("GET", "/static/{script}"),
    Route("GET", "/static/{edition}/{script}"),
    Route("GET", "/cases"),
    Route("GET", "/bulk/{action}", "operator", query="status=WAITING"),
    Route("POST", "/bulk/{action}", "operator", query="status=WAITING", answers_in_place=True),
    Route("GET", "/cases/{case}"),
    Route("POST", "/cases/{case}/signal", "operator", form={"path": "a", "value": "1"}),
    Route("POST", "/cases/{case}/comment", form={"text": "A remark."}),
    Route("POST", "/cases/{case}/cancel", "operator"),
    Route("POST", "/cases/{case}/suspend", "operator"),
    Route("POST", "/cases/{case}/resume", "operator", subject="suspend"),
    Route("POST", "/cases/{case}/retry", "operator", subject="fault"),
    Route(
        "POST",
        "/cases/{case}/revise",
        "operator",
        form={"success": "no", "note": ""},
        subject="pay",
    ),
    Route("POST", "/cases/{case}/hold", "admin", form={"reason": "An audit."}),
    Route("POST", "/cases/{case}/release", "admin", subject="hold"),
    Route("GET", "/tasks"),
    Route("GET", "/tasks/{task}"),
    Route("POST", "/tasks/{task}", "analyst", form={"outcome": "APPROVED"}),
    Route("POST", "/tasks/{task}/card", answers_in_place=True),
    Route("POST", "/tasks/{task}/claim", "analyst", answers_in_place=True),
    Route("POST", "/tasks/{task}/release", "operator", subject="assign", answers_in_place=True),
    Route(
        "POST", "/tasks/{task}/assign", "operator", form={"assignee": "ana"}, answers_in_place=True
    ),
    Route("GET", "/start", "operator"),
    Route("POST", "/start", "operator", query="definition=fraud-check"),
    Route("GET", "/drafts/mark"),
    Route("GET", "/drafts/cases", query="id=0123abcd"),
    Route("GET", "/memory", query="entity=customer:c1&domain=payments"),
    Route("GET", "/stats"),
    Route("GET", "/trust"),
    Route("GET", "/erasure", "admin", query="entity=customer:c1"),
    Route("POST", "/erasure", "admin", form={"entity": "customer:c1"}),
    Route("POST", "/signout"),
]

ROUTES = [
    *(route._replace(path=f"/api/v1{route.path}") for route in API),
    *PAGES,
    Route("GET", "/metrics"),
]
