"""The applications of docs/how-to/web-frameworks.md, each under its real server.

The page leaves out what a reader's application has already, such as a way to sign in.
"""

import re

import pytest

from tests.services.web_servers import gunicorn, uvicorn
from tests.test_docs import ROOT, steps_of

ALREADY_THERE = {
    "flask_app.py": """
@app.get("/login")
def login():
    session["user"] = "ana"
    return ""
""",
    "fastapi_app.py": """
@app.get("/login")
def login(request: Request):
    request.session["user"] = "ana"
""",
    "mysite/settings.py": """
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF = "test", ["127.0.0.1"], "mysite.urls"
INSTALLED_APPS = [f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")]
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}}
""",
    "mysite/urls.py": """
from django.contrib import auth
from django.core.management import call_command
from django.http import HttpResponse
from django.urls import path
from mysite import views

def login(request):
    call_command("migrate", verbosity=0, skip_checks=True)
    auth.login(request, auth.get_user_model().objects.create_user("ana"))
    return HttpResponse()

urlpatterns = [
    path("login", login),
    path("owners/<name>", views.screen_owner),
    path("webhooks/screening", views.screened),
]
""",
}


def write_project(folder):
    samples = {title: code for _, title, code in steps_of(ROOT / "docs/how-to/web-frameworks.md")}
    (folder / "mysite").mkdir()
    for name in {*samples, *ALREADY_THERE}:
        (folder / name).write_text(samples.get(name, "") + ALREADY_THERE.get(name, ""))


@pytest.mark.parametrize("application", ["flask_app:app", "mysite.wsgi", "fastapi_app:app"])
def test_a_case_goes_from_a_view_and_a_webhook_to_a_signed_in_analyst(application, tmp_path):
    write_project(tmp_path)
    if application.startswith("fastapi"):
        serving = uvicorn(application, folder=tmp_path, SECRET_KEY="test")
    else:
        serving = gunicorn(application, folder=tmp_path, processes=1, SECRET_KEY="test")
    with serving as server:
        client = server.client
        case = f"/office/api/v1/cases/{client.post('/owners/Moss').json()['case']}"
        assert client.post("/webhooks/screening", json={"id": "1", "owner": "Moss"}).is_success
        assert client.get("/office/healthz").status_code == 200
        assert client.get("/office/tasks").status_code == 401

        client.get("/login")
        client.get(f"{case}/settle")
        [action, *_] = re.findall(r'action="(/office/tasks/\w+)"', client.get("/office/tasks").text)
        origin = {"Origin": str(client.base_url)}
        assert client.post(action, data={"outcome": "NO"}, headers=origin).status_code == 303

        assert "event: end" in client.get(f"{case}/stream").text
        assert client.get(case).json()["working"]["screening"]["completedBy"] == "ana"
