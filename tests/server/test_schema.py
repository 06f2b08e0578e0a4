"""Schemathesis makes requests from the OpenAPI description, sound ones and broken ones.

`CASEHUB_TEST_EXAMPLES` sets how many for each route, and adds the boundary values of each field.
"""

import asyncio
import os
import sys
from subprocess import PIPE, STDOUT

import pytest

from tests.server.running import ADMIN

# With real names, requests get past "not found". Streams never end, and waits only take time.
# Cancelling has a case of its own, so that the others stay open to the end.
SETTINGS = """
[parameters]
"body.definition" = "fraud-check"
"query.timeout" = 0.01
"query.domain" = "payments"

[[operations]]
include-path-regex = "/cases/"
exclude-path-regex = "/cancel$"
parameters = {{ "path.id" = "{case}" }}

[[operations]]
include-path-regex = "/cancel$"
parameters = {{ "path.id" = "{doomed}" }}

[[operations]]
include-path-regex = "/tasks/"
parameters = {{ "path.id" = "{task}" }}
"""


@pytest.mark.timeout(1200)
async def test_no_request_gets_a_5xx_or_an_answer_that_is_not_described(server, tmp_path):
    (case, _), (doomed, _), (_, task) = [await server.waiting_case() for _ in range(3)]
    settings = SETTINGS.format(case=case.id, doomed=doomed.id, task=task.id)
    (tmp_path / "schemathesis.toml").write_text(settings)
    examples = os.environ.get("CASEHUB_TEST_EXAMPLES")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{server.url}/api/v1/openapi.json", "--seed=1"),
        f"--phases={'coverage,fuzzing' if examples else 'fuzzing'}",
        f"--header=Authorization: Bearer {await server.tokens.create(ADMIN)}",
        f"--checks={checks},response_schema_conformance",
        f"--max-examples={examples or 10}",
        "--exclude-path-regex=/stream$",
        cwd=tmp_path,
        env={**os.environ, "NO_PROXY": "127.0.0.1"},
        stdout=PIPE,
        stderr=STDOUT,
    )
    report = (await process.communicate())[0].decode()
    print(report)
    assert process.returncode == 0
