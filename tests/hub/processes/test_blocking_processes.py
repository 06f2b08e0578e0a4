"""A blocking hub across forks, and at exit."""

from casehub import open_hub_blocking
from tests.hub.programs.output import output_of


def run(program, db, **options):
    return output_of("forks", program, db, **options)


def test_a_parent_that_only_opens_the_hub_leaves_all_work_to_its_children(db):
    assert run("preload", db) == ["child", "child", "1"]


def test_parent_and_child_both_go_on_with_a_hub_that_was_in_use(db):
    assert run("in_use", db) == ["COMPLETED 2 1", "parent COMPLETED 3 2"]


def test_a_childs_writes_last_when_its_parent_closes_first(db):
    assert run("parent_ends_first", db) == ["child", "2 3"]


def test_a_child_takes_over_when_its_parent_is_killed(db):
    assert run("parent_dies", db, status=-9) == ["child", "2 3"]


def test_a_worker_that_forks_is_not_disturbed(db):
    counted = "1" if db.startswith("postgres") else "refused"
    assert run("from_worker", db) == [counted, "refused", "refused", "True"]


def test_work_that_is_running_at_exit_is_finished(db):
    run("exit_while_working", db)
    with open_hub_blocking(db) as hub:
        assert [view.working["a"] for view in hub.cases()] == ["finished"]
