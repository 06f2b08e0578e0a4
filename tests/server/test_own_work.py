"""Claims, urgency and comments are the same from Python, the command line and HTTP."""

import asyncio
import json

import pytest

from casehub import CasehubError, Conflict, NotFound, PermissionDenied, Principal
from casehub.cli import app
from casehub.values import decode, encode
from tests.definitions import case_with, task
from tests.server.running import running

REVIEW = case_with(task("review", candidateGroups="staff", priority=".priority"))
ANA, BO = (Principal(name, groups={"staff"}) for name in ("ana", "bo"))
STRANGER = Principal("ana", tenant="other", groups={"staff"}, roles={"admin"})


class Python:
    def __init__(self, server, db, capsys):
        self.server, self.db, self.capsys = server, db, capsys

    async def do(self, person, act, id=None, text=None, **filters):
        """What comes back, as JSON. A refusal raises, with its message."""
        hub = self.server.hub.acting_as(person)
        acts = {
            "tasks": lambda: hub.tasks(**filters),
            "claim": lambda: hub.claim_task(id),
            "assign": lambda: hub.assign_task(id, text),
            "release": lambda: hub.release_task(id),
            "comment": lambda: hub.case(id).comment(text),
            "comments": lambda: hub.case(id).comments(),
        }
        return decode(encode(await acts[act]()))


class CommandLine(Python):
    async def do(self, person, act, id=None, text=None, **filters):
        words = ["unclaim" if act == "release" else act, *filter(None, [id, text])]
        words += [f"--{name}={value}" for name, value in filters.items()]
        words += ["--json"] * (act in ("tasks", "claim", "comments"))
        words += [f"--db={self.db}", f"--tenant={person.tenant}", f"--as={person.id}"]
        words += ["--group=staff", f"--role={min(person.roles, default='none')}"]
        command = app.build_app(words[:1])
        assert await asyncio.to_thread(command, args=words, standalone_mode=False) == 0
        values = [json.loads(line) for line in self.capsys.readouterr().out.splitlines()]
        return values[0] if act == "claim" else values


class Http(Python):
    async def do(self, person, act, id=None, text=None, **filters):
        method, path, body = {
            "tasks": ("GET", "tasks", None),
            "comments": ("GET", f"cases/{id}/comments", None),
            "comment": ("POST", f"cases/{id}/comments", {"text": text}),
        }.get(act, ("POST", f"tasks/{id}/{act}", text and {"user": text}))
        client = await self.server.client_of(person)
        response = await client.request(method, f"/api/v1/{path}", params=filters, json=body)
        if response.is_error:
            errors = {403: PermissionDenied, 404: NotFound, 409: Conflict}
            raise errors.get(response.status_code, CasehubError)(response.json()["detail"])
        return response.json()["items"] if method == "GET" else response.content and response.json()


@pytest.mark.parametrize("way", [Python, CommandLine, Http])
async def test_people_share_their_work_and_another_tenant_sees_none_of_it(db, capsys, way):
    async with running(db, definitions=[REVIEW]) as server:
        do = way(server, db, capsys).do
        for priority in (1, 9):
            case = await server.hub.start("case", {"priority": priority})
        urgent, other = await do(ANA, "tasks", order="urgency")
        id = urgent["id"]
        assert (urgent["priority"], other["priority"]) == (9, 1)
        assert await do(ANA, "tasks", order="urgency", after=id) == [other]

        assert await do(ANA, "claim", id) == {**urgent, "assignee": "ana"}
        assert await do(BO, "tasks") == [other]
        with pytest.raises(Conflict, match='"ana" already has'):
            await do(BO, "claim", id)
        with pytest.raises(PermissionDenied, match="not their own"):
            await do(BO, "release", id)
        await do(ANA, "assign", id, "bo")
        await do(ANA, "comment", case.id, "Bo knows 'them' & <us>.")

        for act in [("claim", id), ("assign", id, "ana"), ("release", id)]:
            with pytest.raises(NotFound):
                await do(STRANGER, *act)
        for act in [("comments", case.id), ("comment", case.id, "Hello.")]:
            with pytest.raises(NotFound):
                await do(STRANGER, *act)
        assert await do(STRANGER, "tasks", assignee="bo", order="urgency") == []

        held = {**urgent, "assignee": "bo", "refusal": "bo has this task."}
        assert await do(ANA, "tasks", assignee="bo") == [held]
        said = [(each["author"], each["text"]) for each in await do(BO, "comments", case.id)]
        assert said == [("ana", "Bo knows 'them' & <us>.")]
        await do(BO, "release", id)
        assert await do(ANA, "tasks") == [other, urgent]


async def test_the_timeline_tells_who_had_a_task_and_keeps_a_comment_as_text(server):
    case, asked = await server.waiting_case()
    analyst = server.hub.acting_as(Principal("ana", groups={"analysts"}))
    await analyst.claim_task(asked.id)
    await analyst.assign_task(asked.id, "bo")
    await analyst.case(case.id).comment("<script>x</script>")
    await case.signal("payment.amount", 901)
    await case.settle()
    await server.hub.release_task((await analyst.replacement_task(asked.id)).id)

    page = (await (await server.client_of(BO)).get(f"/cases/{case.id}")).text
    told = "claimed by ana", "assigned to bo by ana", "stays with bo", "released by local"
    assert [each for each in (*told, "Comment by ana", "&lt;script&gt;x") if each not in page] == []
