"""The stand-in answers as a real Mem0 server was recorded to."""

import json
import re
from pathlib import Path

import httpx

from tests.memory.remote.mem0_server import mem0_app, mem0_library, serving
from tests.memory.remote.word_embedder import WordEmbedder

RECORDING = json.loads(Path(__file__).with_name("mem0_recording.json").read_text())

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# What the server makes up: its own times have microseconds, and the callers' do not.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00|errors\.pydantic\.dev/[\d.]+")


def test_the_stand_in_answers_every_recorded_request_as_the_server_did(pgvector_url, tmp_path):
    ids, expected, answered = {}, {}, {}

    def with_our_ids(text):
        return UUID.sub(lambda match: ids.get(match[0], match[0]), text)

    with (
        mem0_library(pgvector_url, tmp_path, WordEmbedder(1536, word="[a-z0-9]+")) as library,
        serving(mem0_app(library)) as url,
        httpx.Client(base_url=url) as client,
    ):
        for exchange in RECORDING["exchanges"]:
            name, recorded = exchange["name"], exchange["response"]
            response = client.request(
                exchange["method"],
                with_our_ids(exchange["path"]),
                params=exchange["query"],
                headers=exchange["headers"],
                json=exchange["body"],
            )
            if name.startswith("add_") and exchange["status"] == response.status_code == 200:
                added = zip(recorded["results"], response.json()["results"], strict=True)
                ids |= {theirs["id"]: ours["id"] for theirs, ours in added}
            expected[name] = (
                exchange["status"],
                comparable(name, with_our_ids(json.dumps(recorded))),
            )
            answered[name] = response.status_code, comparable(name, response.text)

    assert len(expected) == 131
    assert answered == expected


def comparable(name, text):
    """A response without what the recording says may vary."""

    def settle(members):
        members.pop("request_id", None)
        if "memory_id" in members:
            del members["id"]
        return members

    body = json.loads(
        VARYING.sub("", text), object_hook=settle, parse_float=lambda n: round(float(n), 4)
    )
    if name == "search_default_top_k":
        # It cuts through a tie, so only the scores are defined.
        return [row["score"] for row in body["results"]]
    if name.startswith("list_") and "bulk item" in text:
        # A limit cuts these short, and which rows it keeps follows PostgreSQL's storage order.
        return [sorted(row) for row in body["results"]]
    if isinstance(body, dict) and "results" in body:
        scores = [row.get("score") for row in body["results"]]
        return scores, sorted(body["results"], key=lambda row: row["id"])
    return body
