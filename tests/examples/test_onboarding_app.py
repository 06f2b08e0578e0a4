"""The onboarding example, which a real gunicorn loads once and forks into three processes."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.examples.onboarding import APPLICATION, FOLDER, calls_in
from tests.services.web_servers import gunicorn

APPLICATIONS = 4
COPIES = 4
MOST_REPEATS = 200
REPORTS = {"sanctions": ["A namesake"], "exposed": ["A mayor"]}
NAME_THE_PROCESS = """
def pre_request(worker, request):
    if request.path == "/webhooks/screening":
        open(f"{worker.pid}.webhook", "a").close()
"""


@pytest.fixture
def folder(tmp_path):
    for file in FOLDER.glob("*.py"):
        shutil.copy(file, tmp_path)
    with (tmp_path / "gunicorn.conf.py").open("a") as configuration:
        configuration.write(NAME_THE_PROCESS)
    return tmp_path


def test_three_processes_take_each_application_and_each_webhook_once(db, folder):
    with (
        gunicorn("app:app", folder=folder, CASES_DB=db, SECRET_KEY="test") as server,
        ThreadPoolExecutor(COPIES) as threads,
    ):

        def send_copies(method, path, body):
            def send(_):
                return server.client.request(method, path, json=body).raise_for_status()

            return list(threads.map(send, range(COPIES)))

        def report(delivery):
            for order in calls_in(folder, "screen"):
                body = {"id": delivery, "reference": order["reference"], "hits": REPORTS[delivery]}
                send_copies("POST", "/webhooks/screening", body)

        def read(path):
            return server.client.get(f"/office/api/v1{path}").raise_for_status().json()

        def settle():
            return [read(f"/cases/{each}/settle?timeout=50") for each in cases]

        def approve_all_as(analyst):
            settle()
            server.client.get(f"/sign-in/{analyst}")
            for task in read("/tasks")["items"]:
                server.client.post(
                    f"/office/api/v1/tasks/{task['id']}/complete",
                    json={"outcome": "APPROVED"},
                    headers={"Sec-Fetch-Site": "same-origin"},
                ).raise_for_status()

        cases = []
        server.client.get("/sign-in/ana")
        for number in range(APPLICATIONS):
            answers = send_copies("PUT", f"/applications/{number}", APPLICATION)
            [case_id] = {each.json()["case"] for each in answers}
            cases.append(case_id)
        settle()
        # The system chooses which process gets a request.
        for _ in range(MOST_REPEATS):
            report("sanctions")
            if (reached := {int(each.stem) for each in folder.glob("*.webhook")}) == server.workers:
                break
        report("exposed")
        approve_all_as("ana")
        approve_all_as("ben")
        settle()
        server.client.delete("/applications/0").raise_for_status()
        for number in range(1, APPLICATIONS):
            server.client.put(f"/applications/{number}/deposit", json=500).raise_for_status()
        views = settle()
        shown = server.client.get("/applications/1").json()

    assert reached == server.workers and len(reached) == 3
    assert [view["status"] for view in views] == ["CANCELLED", *["COMPLETED"] * (APPLICATIONS - 1)]
    hits = {owner: ["A namesake", "A mayor"] for owner in ("Ada Moss", "Bo Lind")}
    assert [view["working"]["screenings"] for view in views] == [hits] * APPLICATIONS
    screened, opened, closed = (calls_in(folder, call) for call in ("screen", "open", "close"))
    accounts = [view["working"]["account"] for view in views]
    assert len(screened) == len(hits) * APPLICATIONS
    assert sorted(each["account"] for each in opened) == sorted(accounts)
    assert [each["account"] for each in closed] == accounts[:1]
    assert shown == {"status": "COMPLETED", "account": accounts[1]}
    assert {each["process"] for each in screened + opened + closed} <= server.workers
    # A process that ends without closing its hub leaves its mark beside SQLite's locks.
    assert list(folder.glob("*-locks/*.held")) == []
