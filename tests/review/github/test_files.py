"""What GitHub gives no patch for, and the commits of a branch."""

import pytest

from tests.review.github.payloads import FIRST, pull
from tests.review.samples import HARMLESS, LEAK, PICTURE, PRIVATE_KEY

HUGE = "".join(f"n{number} = {number}\n" for number in range(2000))
BIG_RENAME = {"before": {"old.py": HUGE}, "renames": {"big.py": "old.py"}}


@pytest.fixture
def verdict(site, github):
    async def opened():
        await site.deliver(pull("opened", 0))
        return "person" if await site.hub.tasks() else github.status_of(FIRST)

    return opened


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"dump.sql": HUGE + LEAK}, {}, "failure"),
        ({"install.sh": LEAK.encode("utf-16")}, {}, "failure"),
        ({"install.sh": "echo hello\n".encode("utf-16")}, {}, "success"),
        ({"tool.zip": bytes(range(256))}, {}, "person"),
        ({"logo.png": PICTURE}, {}, "success"),
        ({"logo.png": "\0" + LEAK}, {}, "failure"),
        ({"empty.py": ""}, {}, "success"),
        ({"old.py": None, "big.py": HUGE}, BIG_RENAME, "success"),
        ({"old.py": None, "big.py": HUGE + "eval(input())\n"}, BIG_RENAME, "failure"),
        ({"big.py": LEAK + HUGE + "x = 1\n"}, {"before": {"big.py": LEAK + HUGE}}, "success"),
        ({"a.py": "x = max(\n1,\n"}, {"before": {"a.py": "x = max(\n1,\n)\n"}}, "failure"),
        ({"a.json": "[\n1\n"}, {"before": {"a.json": "[\n1\n]\n"}}, "failure"),
        (
            {"id.pem": PRIVATE_KEY.replace("Kj34", "Zq71")},
            {"before": {"id.pem": PRIVATE_KEY}},
            "failure",
        ),
        ({"lib": f"Subproject commit {FIRST}\n"}, {}, "person"),
    ],
    ids=range(14),
)
async def test_a_file_is_read_in_full_or_a_person_is_asked(
    github, verdict, files, options, expected
):
    github.add(files, **options)
    assert await verdict() == expected


@pytest.mark.parametrize("path", ["dump.sql", "install.sh", "big.py"])
async def test_a_file_that_cannot_be_fetched_asks_a_person(github, verdict, path):
    github.add({"old.py": None, path: HUGE + "x = 1\n"}, **(BIG_RENAME if path == "big.py" else {}))
    github.blobs.clear()
    assert await verdict() == "person"


async def test_so_does_a_list_that_is_shorter_than_github_s_count(github, verdict):
    github.add({"a.txt": "a\n", "b.txt": "b\n"}).most_listed = 1
    assert await verdict() == "person"


@pytest.mark.parametrize("content", [LEAK, LEAK.encode("utf-16")], ids=range(2))
async def test_a_token_that_a_later_commit_removes_is_found(github, verdict, content):
    github.add({"prod.env": content}, {"prod.env": None, "a.py": HARMLESS})
    assert await verdict() == "failure"
