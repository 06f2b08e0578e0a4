"""Run `agent_worker` in real cases, against a model that llama.cpp serves on this machine.

    python scripts/try_local_model.py MODEL.gguf

It needs `llama-server` on the PATH and the `agents` extra. Three messages are sorted twice: with
the output's schema only in the prompt, and with the server also holding the model to it. Small
models often fail the first way, which shows that an invalid answer stays out of the case. The exit
status is 0 if every case of the second kind completes with its usage logged.
"""

import argparse
import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from typing import Literal

from pydantic import BaseModel

from casehub import PlanItemCompleted, open_hub
from casehub.agents import agent_worker
from casehub.agents.pydantic_ai import PydanticAIProvider
from casehub.definition import parse_definition

DEFINITION = """
dsl: "0.1"
namespace: examples
name: triage
version: "1"
spec:
  capabilities:
    - {name: triage, inputProjection: "{message}", outputProjection: "{triage: .}"}
  bindings:
    - {name: triage, when: .triage == null, capability: triage}
  completion: {doneWhen: .triage != null}
"""
MESSAGES = {
    "I was charged twice on my last invoice.": "billing",
    "My parcel has not arrived.": "delivery",
    "I forgot my password and cannot log in.": "account",
}


class Triage(BaseModel):
    team: Literal["billing", "delivery", "account"]


@contextmanager
def llama_server(model, threads):
    program = shutil.which("llama-server") or sys.exit("Put llama.cpp's llama-server on the PATH.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--threads", str(threads), "--ctx-size", "2048", "--parallel", "2"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            if not becomes_healthy(server, f"http://127.0.0.1:{port}/health"):
                log.seek(0)
                sys.exit(f"llama-server did not start:\n{log.read().decode(errors='replace')}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def becomes_healthy(server, url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(url, timeout=5):
            return True
        time.sleep(0.2)
    return False


async def sort_messages(title, extra_body):
    print(title)
    settings = {"temperature": 0, "max_tokens": 48, "extra_body": extra_body}
    triage = agent_worker(
        "triage",
        PydanticAIProvider("openai-chat:local", settings=settings, max_sessions=2),
        system_prompt="Choose the team that should answer a customer's message.",
        output=Triage,
        attempts=1,
    )
    completed = 0
    definition = parse_definition(DEFINITION)
    async with open_hub(":memory:", definitions=[definition], workers=[triage]) as hub:
        cases = [await hub.start("triage", {"message": message}) for message in MESSAGES]
        for case, (message, team) in zip(cases, MESSAGES.items(), strict=True):
            view = await case.wait(timeout=600)
            print(f"  {message} (meant for {team})\n    {view.status}", end=" ")
            if view.status == "COMPLETED":
                [done] = [e for e in await case.events() if isinstance(e, PlanItemCompleted)]
                print(view.working["triage"], done.usage)
                completed += done.usage["output_tokens"] > 0
            else:
                print(view.fault)
    return completed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="an instruction-tuned model, as a GGUF file")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    schema = {"name": "Triage", "schema": Triage.model_json_schema()}
    held = {"response_format": {"type": "json_schema", "json_schema": schema}}
    with llama_server(options.model, options.threads) as url:
        os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="unused", PYDANTIC_AI_NO_BANNER="1")
        asyncio.run(sort_messages("The schema in the prompt:", {}))
        completed = asyncio.run(sort_messages("The schema enforced by the server:", held))
    sys.exit(0 if completed == len(MESSAGES) else 1)


if __name__ == "__main__":
    main()
