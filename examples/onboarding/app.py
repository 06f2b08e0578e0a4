"""The routes for applicants and webhooks, with casehub's pages for analysts under /office."""

import os

from a2wsgi import ASGIMiddleware
from flask import Flask, abort, redirect, request, session
from plan import onboarding
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from casehub import Conflict, InvalidInput, Principal, open_hub_blocking
from casehub.server import create_app

hub = open_hub_blocking(
    os.environ.get("CASES_DB", "cases.db"), definitions=[onboarding], id_prefixes=False
)
app = Flask(__name__)
app.secret_key = os.environ["SECRET_KEY"]


def case_of(number):
    return hub.find(onboarding, number) or abort(404)


@app.put("/applications/<number>")
def apply(number):
    return {"case": hub.start(onboarding, request.json, key=number).id}


@app.get("/applications/<number>")
def progress(number):
    view = case_of(number).view()
    return {"status": view.status, "account": view.working.get("account")}


@app.put("/applications/<number>/documents")
def correct(number):
    case_of(number).signal("documents", request.json)
    return "", 204


@app.put("/applications/<number>/deposit")
def deposit(number):
    case_of(number).signal("deposit", request.json)
    return "", 204


@app.delete("/applications/<number>")
def withdraw(number):
    case_of(number).cancel()
    return "", 204


@app.post("/webhooks/screening")
def screened():
    report = request.json  # Check a real provider's signature first.
    match report:
        case {"id": str(delivery), "reference": str(reference), "hits": list(hits)}:
            hub.send(f"screening:{reference}", [str(each) for each in hits], key=delivery)
            return "", 204
    return {"error": "A report has an id, a reference and a list of hits."}, 400


@app.errorhandler(InvalidInput)
@app.errorhandler(Conflict)
def refuse(error):
    return {"error": str(error)}, 409 if isinstance(error, Conflict) else 400


@app.get("/sign-in/<name>")
def sign_in(name):
    """A stand-in for your company's sign-in, which takes anyone's word."""
    session["analyst"] = name
    return redirect("/office/tasks")


def authenticate(incoming):
    with app.request_context(dict(incoming.scope["wsgi_environ"])):
        return Principal(session["analyst"], groups=["analysts"]) if "analyst" in session else None


pages = ASGIMiddleware(create_app(hub, authenticate=authenticate))
app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/office": pages})
