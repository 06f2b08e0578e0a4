"""A small Flask application: an order is paid in two instalments, each reported by a webhook."""

import os

from flask import Flask

from casehub import open_hub_blocking, worker
from tests.definitions import case_with, work


@worker("collect")
def collect(order, work):
    payments = [work.blocking().receive(f"order:{order}") for _ in range(2)]
    return {"payments": payments, "process": os.getpid()}


ORDER = case_with(work("collect", input=".order"), done=".collect")

hub = open_hub_blocking(os.environ["CASES_DB"], definitions=[ORDER], workers=[collect])
app = Flask(__name__)


@app.post("/orders/<order>")
def place(order):
    return {"case": hub.start("case", {"order": order}, key=order).id, "process": os.getpid()}


@app.post("/orders/<order>/payments/<payment>")
def paid(order, payment):
    hub.send(f"order:{order}", payment, key=payment)
    return {"process": os.getpid()}


@app.get("/orders/<order>")
def outcome(order):
    return hub.find("case", order).wait(timeout=50).working["collect"]
