"""`serve`, `mcp` and `token`, as real processes."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from subprocess import PIPE

import httpx
import pytest
from mcp import Client, StdioServerParameters

from casehub.cli import main
from casehub.server.listener import listen
from tests.plans.programs import TWO_PLANS
from tests.review.github.payloads import pull
from tests.review.github.stand_in import SECRET, StandIn, signed
from tests.server import payments

COMMAND = [sys.executable, "-c", "from casehub.cli import main; main()"]
PROJECT = [str(payments.DEFINITION), "--workers", payments.__file__]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CASEHUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def casehub(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        return (exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def plans(tmp_path):
    (tmp_path / "family.py").write_text(TWO_PLANS)
    return str(tmp_path / "family.py")


@asynccontextmanager
async def process_of(*arguments):
    process = await asyncio.create_subprocess_exec(
        *COMMAND, *arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


@asynccontextmanager
async def served(*arguments):
    async with process_of("serve", "--port", "0", *arguments) as process:
        link = (await process.stdout.readline()).decode().strip()
        assert link.startswith("http://127.0.0.1:"), await process.stderr.read()
        url = link.partition("/signin")[0]
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=30) as client:
            yield process, link, client


def test_a_token_is_printed_alone_listed_without_its_secret_and_revoked(casehub):
    made = casehub("token", "create", "ana", "--tenant", "acme", "--group", "analysts")
    [token] = made[1].splitlines()
    casehub("token", "create", "olga", "--role", "operator")

    listing = casehub("token", "list", "--json")[1]
    ana, olga = map(json.loads, listing.splitlines())
    assert (ana["tenant"], ana["groups"], ana["roles"]) == ("acme", ["analysts"], [])
    assert (olga["tenant"], olga["roles"]) == ("default", ["operator"])
    assert token[-20:] not in listing
    assert "olga" not in casehub("token", "list", "--tenant", "acme")[1]

    assert casehub("token", "revoke", token)[0] == 0
    assert casehub("token", "revoke", olga["id"][:8])[0] == 0
    assert casehub("token", "list")[1] == ""
    status, _, message = casehub("token", "revoke", token)
    assert (status, token in message) == (2, False)


def test_an_unknown_role_makes_no_token(casehub):
    status, printed, message = casehub("token", "create", "ana", "--role", "amdin")
    assert (status, printed, "amdin" in message) == (2, "", True)


def test_a_port_that_is_taken_is_named_before_a_database_is_made(casehub, tmp_path):
    with listen("127.0.0.1", 0) as taken:
        status, _, message = casehub("serve", "--port", str(taken.getsockname()[1]))
    assert (status, "--port" in message, list(tmp_path.iterdir())) == (2, True, [])


def test_an_empty_webhook_secret_refuses_to_start(casehub, monkeypatch, tmp_path):
    monkeypatch.setenv("CASEHUB_GITHUB_SECRET", "")
    monkeypatch.setenv("CASEHUB_GITHUB_TOKEN", "a-token")
    monkeypatch.setenv("CASEHUB_GITHUB_API_URL", "http://127.0.0.1:1")
    status, _, message = casehub("serve", "--port", "0")
    assert (status, "CASEHUB_GITHUB_SECRET" in message, list(tmp_path.iterdir())) == (2, True, [])


async def test_serve_signs_in_by_its_link_heeds_other_processes_and_logs_no_secret(casehub, plans):
    async with served(plans, *PROJECT) as (process, link, client):
        assert "local" in (await client.get(link, follow_redirects=True)).text
        assert (await client.post("/webhooks/github")).status_code == 404
        made = await asyncio.to_thread(casehub, "token", "create", "olga", "--role", "operator")
        client.headers["Authorization"] = f"Bearer {made[1].strip()}"
        start = {"definition": "fraud-check", "input": payments.payment()}
        place = (await client.post("/api/v1/cases", json=start)).headers["location"]
        assert (await client.get(f"{place}/settle")).json()["status"] == "WAITING"
        start = {"definition": "parent", "input": {"n": 1}}
        place = (await client.post("/api/v1/cases", json=start)).headers["location"]
        assert (await client.get(f"{place}/settle")).json()["working"]["more"] == 2
        async with client.stream("GET", "/api/v1/stream") as stream:
            await asyncio.to_thread(casehub, "token", "revoke", made[1].strip())
            assert b"revoked" in await stream.aread()

        process.send_signal(signal.SIGTERM)
        printed, notes = await process.communicate()
    assert (process.returncode, printed) == (0, b"")
    assert [line.split()[0] for line in notes.decode().splitlines()] == [
        "loading",
        "Serving",
        "This",
        "Stopped.",
    ]


async def test_serve_takes_githubs_signed_deliveries_and_no_others(monkeypatch):
    with StandIn() as github:
        github.add({"README.md": "Hello\n"})
        monkeypatch.setenv("CASEHUB_GITHUB_SECRET", SECRET)
        monkeypatch.setenv("CASEHUB_GITHUB_TOKEN", github.token)
        monkeypatch.setenv("CASEHUB_GITHUB_API_URL", github.url)
        headers, body = signed("pull_request", pull("opened", 0))
        async with served() as (_, link, client):

            async def deliver(body, headers):
                response = await client.post("/webhooks/github", content=body, headers=headers)
                return response.status_code, response.json().get("outcome")

            assert await deliver(body, {}) == (403, None)
            assert await deliver(body + b" ", headers) == (403, None)
            assert await deliver(body, headers) == (202, "stored")
            assert await deliver(body, headers) == (202, "repeated")
            await client.get(link)
            for name in ("github-deliveries", "pr-review"):
                [case] = (await client.get(f"/api/v1/cases?definition={name}")).json()["items"]
                await client.get(f"/api/v1/cases/{case['id']}/settle")
                assert (await client.get(f"/cases/{case['id']}")).status_code == 200
        assert github.status_of(case["working"]["pr"]["headSha"]) == "success"


async def test_the_mcp_client_drives_a_case_to_its_end(tmp_path, plans):
    noisy = tmp_path / "noisy.py"
    noisy.write_text("print('Loading')\nfrom tests.server.payments import pay, score, screen\n")
    arguments = ["mcp", str(payments.DEFINITION), plans, "--workers", str(noisy), "--as", "ana"]
    root = {"PYTHONPATH": str(payments.DEFINITION.parents[2])}
    command = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=root)
    async with Client(command) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        offered = [each["name"] for each in (await call("list_definitions"))["items"]]
        assert sorted(offered) == ["child", "fraud-check", "parent"]
        assert (await call("start_case", definition="parent", input={"n": 1}))["working"][
            "more"
        ] == 2
        data = payments.payment(amount=None, id=2**70)
        case = (await call("start_case", definition="fraud-check", input=data))["id"]
        why = await call("explain_case", case_id=case)
        assert why["stalled"] and ".payment.amount" in json.dumps(why["bindings"][0])
        await call("signal_case", case_id=case, path="payment.amount", value=900)
        [task] = (await call("list_tasks"))["items"]
        assert task["input"]["payment"]["id"] == 2**70
        view = await call("signal_case", case_id=case, path="review", value={"outcome": "APPROVED"})
        assert view["status"] == "COMPLETED"


async def test_mcp_stops_when_told_to_although_its_client_is_silent():
    async with process_of("mcp") as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(await process.stdout.readline())["id"] == 1
        process.send_signal(signal.SIGTERM)
        assert await asyncio.wait_for(process.wait(), 30) == 0
