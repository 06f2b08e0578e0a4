"""`casehub review --history`."""

import asyncio
from datetime import timedelta
from pathlib import Path

import pytest

from casehub import open_hub
from casehub.memory import MemoryQuery
from tests.erasure.traces import holds
from tests.review.samples import HARMLESS, LARGE, LEAK, stored_bytes

CHECKOUT = Path(__file__).parents[2]


def in_hub(repo, act):
    async def run():
        async with open_hub(repo.db) as hub:
            return await act(hub)

    return asyncio.run(run())


def facts(repo, *entities):
    query = MemoryQuery(
        entity_ids=entities, domain="software-review", tenant_id="default", limit=1000
    )
    return in_hub(repo, lambda hub: hub.memory.query(query))


def revisions(repo, view):
    events = in_hub(repo, lambda hub: hub.case(view["id"]).events())
    return [event.data["success"] for event in events if event.type == "CaseRevised"]


def test_commits_are_reviewed_oldest_first_and_each_recalls_the_last(repo, review):
    shas = [
        repo.commit({"src/billing/keys.py": LEAK}, by="alice"),
        repo.commit({"notes.txt": LARGE}, by="alice"),
    ]
    ran = review("--history", 2, "--json")
    assert ran.status == 0
    assert [view["working"]["pr"]["headSha"] for view in ran.views] == shas
    assert [view["status"] for view in ran.views] == ["FAILED", "COMPLETED"]
    assert "securityReview" in ran.views[1]["working"]


def test_facts_carry_their_commit_s_date_and_lapse_after_90_days(repo, review):
    repo.now -= timedelta(days=200)
    repo.commit({"keys.txt": LEAK}, by="alice")
    committed = repo.now - timedelta(seconds=1)
    repo.now += timedelta(days=91)
    repo.commit({"a.txt": "a\n"}, by="alice")
    _, later = review("--history", 2, "--json").views
    assert [fact.created_at for fact in facts(repo, "contributor:alice")] == [committed]
    assert "securityReview" not in later["working"]


def test_a_revert_revises_the_case_that_it_undoes_and_a_rerun_adds_nothing(repo, review):
    repo.commit({"src/cart/total.py": HARMLESS}, by="alice")
    repo.git("revert", "--no-edit", "HEAD", by="bob")
    first = review("--history", 2, "--json").views
    remembered = facts(repo, "contributor:alice", "module:acme/shop/src/cart")
    assert "reverted" in [fact.attributes["outcome-detail"] for fact in remembered]

    again = review("--history", 2, "--json")
    assert "2 commits, 0 new" in again.err
    assert [view["id"] for view in again.views] == [view["id"] for view in first]
    assert [revisions(repo, view) for view in first] == [[False], []]
    assert facts(repo, "contributor:alice", "module:acme/shop/src/cart") == remembered


def test_a_revert_confirms_a_rejection(repo, review):
    repo.commit({"keys.txt": LEAK})
    repo.git("revert", "--no-edit", "HEAD")
    assert revisions(repo, review("--history", 2, "--json").views[0]) == [True]


def test_a_merge_is_one_change_by_the_branch_s_author_which_its_commits_reverts_revise(
    repo, review
):
    inner = repo.propose({"a.txt": "a\n"}, by="alice")
    repo.commit({"b.txt": "b\n"}, by="alice")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "-m", "Merge pull request #12 from alice/x", "proposal", by="bob")
    repo.git("revert", "--no-edit", inner)
    _, merge, _ = review("--history", 10, "--json").views
    pr = merge["working"]["pr"]
    assert (pr["contributor"], pr["number"], pr["linesChanged"]) == ("alice", 12, 2)
    assert revisions(repo, merge) == [False]


def test_every_kind_of_change_is_measured(repo, review):
    odd = 'my döcs/naïve "x"\n.py'
    repo.commit({odd: "import os\n", "logo.png": b"\x89PNG\0\n\n", "a/notes.txt": LARGE})
    repo.commit({"a/notes.txt": None, "b/notes.txt": LARGE + "more\n", "logo.png": b"\0\1\n"})
    repo.commit({odd: None, "latin\udce9/1.txt": b"caf\xe9\r\n"})
    repo.commit({})
    views = review("--history", 10, "--json").views
    assert {view["status"] for view in views} == {"COMPLETED"}
    analyses = [view["working"]["analysis"] for view in views]
    assert [(each["files"], each["linesChanged"], each["modules"]) for each in analyses] == [
        (1, 1, ["(root)"]),
        (3, 502, ["(root)", "a", "my döcs"]),
        (2, 1, ["(root)", "a", "b"]),
        (2, 2, ["latin\\xe9", "my döcs"]),
        (0, 0, []),
    ]
    assert views[1]["working"]["styleReview"]["findings"][0]["path"] == odd


def test_a_change_of_5000_files_is_read_to_its_end(repo, review):
    files = {f"part{n % 40}/file{n}.txt": f"{n % 7}\n" for n in range(4999)}
    repo.commit({**files, "z/keys.py": LEAK})
    working = review("--history", 1, "--json").working
    assert working["analysis"]["files"] == 5000
    assert [each["path"] for each in working["securityReview"]["findings"]] == ["z/keys.py"]


def test_the_oldest_commit_of_a_shallow_clone_is_not_blamed_for_every_file(repo, casehub, tmp_path):
    repo.commit({"keys.txt": LEAK})
    repo.commit({"a.txt": "a\n"}, by="alice")
    repo.commit({"b.txt": "b\n"}, by="bob")
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), str(tmp_path / "shallow"))
    ran = casehub("review", tmp_path / "shallow", "--history", 10, "--json")
    assert ran.working["pr"]["contributor"] == "bob"


def test_erasing_a_contributor_leaves_no_trace_of_them_and_all_else_whole(repo, review):
    login = "zebedee-quux"
    repo.commit({"src/cart/keys.py": LEAK}, by=login, message=f"By {login}")
    undone = repo.commit({"src/cart/total.py": HARMLESS}, by=login)
    repo.commit(
        {"src/cart/total.py": None, "src/cart/thanks.py": f"THANKS = '{login}'\n"},
        by="bob",
        message=f"Revert {login}'s total\n\nThis reverts commit {undone}.",
    )
    bobs = review("--history", 3, "--json").views[-1]
    others = ["module:acme/shop/src/cart", "reviewer:ruff", "contributor:bob"]
    before = facts(repo, *others)
    assert bobs["working"]["memory"]["risk"]
    assert {fact.entity_id for fact in before} == set(others)
    assert login.encode() in stored_bytes(repo.db)

    in_hub(repo, lambda hub: hub.erase_subject(f"contributor:{login}"))
    assert login.encode() not in stored_bytes(repo.db)

    assert "2 erased" in review("--history", 3).err
    assert login.encode() not in stored_bytes(repo.db)
    assert facts(repo, *others) == before
    assert in_hub(repo, lambda hub: hub.case(bobs["id"]).view()).working == bobs["working"]


def test_an_erased_contributor_is_in_no_table_of_postgresql(repo, review, casehub, postgres_url):
    login, database = "zebedee-quux", ("--db", postgres_url)
    repo.commit({"src/cart/keys.py": LEAK}, by=login)
    repo.commit({"src/cart/total.py": HARMLESS}, by="bob")
    bobs = review("--history", 2, "--json", *database).views[-1]
    assert asyncio.run(holds(postgres_url, login))

    assert casehub("erase", f"contributor:{login}", *database).status == 0

    assert not asyncio.run(holds(postgres_url, login))
    assert casehub("show", bobs["id"], "--json", *database).working == bobs["working"]
    module = ["module:acme/shop/src/cart", "--domain", "software-review"]
    assert len(casehub("memory", "search", *module, "--json", *database).views) > 1


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="This is not a git checkout.")
def test_this_project_s_own_last_commits_get_a_verdict(casehub, tmp_path):
    ran = casehub("review", CHECKOUT, "--history", 3, "--json", "--db", tmp_path / "own.db")
    assert ran.status == 0
    if not ran.views:
        pytest.skip("This clone is too shallow.")
    assert {view["status"] for view in ran.views} <= {"COMPLETED", "FAILED"}
