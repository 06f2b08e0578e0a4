"""Cases in every status, as a release stores them, and the workers that can finish them.

To keep what a new stored format looks like: python -m tests.releases.story NAME
The files that are here already are never written again.
"""

import asyncio
import gzip
import json
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from casehub import CaseEnded, Principal, observer, open_hub, worker
from casehub.definition import parse_definition
from casehub.testing import ManualClock
from tests.services.postgres import PostgresServer

HERE = Path(__file__).parent
SHOWN = [
    "status",
    "stalled",
    "fault",
    "working",
    "semantic",
    "episodic",
    "system",
    "panels",
    "hold",
]

CLAIM = """
namespace: releases
name: claim
version: "1"
semanticData: {limit: 100}
panels: [{name: extracted}]
episodic:
  memory: {domain: claims, entityId: '"customer:" + .customer'}
  remember: [{on: close, domain: claims, entityId: '"customer:" + .customer', text: '"A claim."'}]
spec:
  cbr: {features: {amount: .amount}, solution: .review.outcome}
  capabilities:
    - {name: read, outputProjection: "{pages: {($key): .}}", outputPanel: extracted}
    - {name: pay, inputProjection: "{amount, customer}", outputProjection: "{payment: .}"}
  bindings:
    - {name: read, forEach: .documents, capability: read}
    - name: review
      when: .amount != null and .review == null
      evidence: .amount
      contextWrite: {stage: review}
      humanTask:
        candidateGroups: [adjusters]
        outcomes: [APPROVED, REJECTED]
        expiresIn: P2D
        inputMapping: "{amount}"
    - name: audit
      when: .review.outcome == "APPROVED" and .audit == null
      subCase: {name: audit, inputMapping: "{amount}"}
    - name: pay
      when: .audit != null and .payment == null
      capability: pay
      once: true
      gate: {candidateGroups: [finance]}
  milestones: [{name: reviewed, condition: .review != null, slaDuration: P5D}]
  goals:
    - {name: paid, kind: success, condition: .payment != null}
    - {name: refused, kind: failure, condition: .review.outcome == "REJECTED"}
  completion: {success: {allOf: [paid]}, failure: {anyOf: [refused]}}
"""
AUDIT = """
namespace: releases
name: audit
spec:
  bindings: [{name: sign, when: .sign == null, humanTask: {outcomes: [APPROVED]}}]
  completion: {doneWhen: .sign != null}
"""


@worker("read")
async def read(document):
    return {"length": len(document)}


def payer(*, broken=False):
    @worker("pay", attempts=1)
    async def pay(input, work):
        if broken:
            raise ConnectionError("The bank is down.")
        return {"amount": input["amount"], "reference": work.idempotency_key}

    return pay


async def approve(hub, case, times):
    """The review, then the audit's signature, then the gate."""
    for _ in range(times):
        await case.settle()
        family = {case.id} | {view.id for view in await hub.cases() if view.parent_id == case.id}
        [task] = [task for task in await hub.tasks() if task.case_id in family]
        await hub.complete_task(task.id, "APPROVED")
    await case.settle()


async def shown(hub):
    views = await hub.cases()
    return {view.id: {name: getattr(view, name) for name in SHOWN} for view in views}


async def tell(db):
    """Store the cases. Return their ids by the part that each plays, and how they look."""
    clock, ids = ManualClock(), {}
    given = {"definitions": [parse_definition(CLAIM), parse_definition(AUDIT)], "clock": clock}

    async def start(hub, part, approvals=0, **input):
        input = {"customer": "c1", "amount": 2**63 + 1, "documents": ["a\0", "😀"], **input}
        case = await hub.start("claim", input, key=part)
        ids[part] = case.id
        await approve(hub, case, approvals)
        return case

    async with open_hub(db, workers=[read, payer()], **given) as hub:
        await hub.revise((await start(hub, "completed", 3)).id, success=False, solution="REJECTED")
        failed = await start(hub, "failed")
        await failed.signal("review", {"outcome": "REJECTED"}, key="verdict")
        await failed.hold("An appeal.")
        await (await start(hub, "cancelled", 1)).cancel()
        await start(hub, "erased", customer="c2")
        await hub.erase_subject("customer:c2")
        await start(hub, "overdue")
        await clock.advance(timedelta(days=3))
        long = await start(hub, "long")
        for count in range(200):
            await long.signal("count", count)
        await start(hub, "stalled", amount=None)
        await start(hub, "waiting for a child", 1)
        await start(hub, "gated", 2)
        await (await start(hub, "suspended")).suspend()
        await start(hub.acting_as(Principal("svc", tenant="acme", roles={"admin"})), "foreign")
    audit = observer(CaseEnded, name="audit")(lambda event: None)
    async with open_hub(db, workers=[read, payer(broken=True)], observers=[audit], **given) as hub:
        await start(hub, "faulted", 3)
    async with open_hub(db, **given) as hub:
        await start(hub, "running")
        await (await start(hub, "unobserved")).cancel()
        return {"ids": ids, "views": await shown(hub), "now": clock.now().isoformat()}


def keep(name, tell=tell):
    def write(suffix, data, told):
        with (HERE / f"{name}.{suffix}.gz").open("xb") as file:
            file.write(gzip.compress(data, mtime=0))
        with (HERE / f"{name}.{suffix}.json.gz").open("xb") as file:
            file.write(gzip.compress(json.dumps(told).encode(), mtime=0))

    with tempfile.TemporaryDirectory() as folder:
        told = asyncio.run(tell(f"{folder}/cases.db"))
        write("sqlite", Path(folder, "cases.db").read_bytes(), told)
    with PostgresServer() as server, server.database() as url:
        told = asyncio.run(tell(url))
        command = [server._programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        # What only psql, or only this version of the server, understands.
        sql = [line for line in lines if not line.startswith((b"\\", b"SET transaction_timeout"))]
        write("postgres", b"\n".join(sql), told)


if __name__ == "__main__":
    keep(sys.argv[1])
