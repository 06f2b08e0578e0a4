import json
import shlex
from pathlib import Path

import pytest

WARNED = "name: a\ncolour: red\nspec: {completion: {doneWhen: .done}}\n"
PARENT = "name: parent\nspec: {bindings: [{name: sub, when: .sub == null, subCase: {name: child}}]}"


@pytest.mark.parametrize("folder", ["new", "a folder/l'été"])
def test_the_command_that_init_prints_runs(casehub, folder):
    _, *arguments = shlex.split(casehub("init", folder).out)
    ran = casehub("", *arguments)
    assert (ran.status, ran.out.split()[1]) == (0, "COMPLETED")
    assert casehub("check --strict", f"{folder}/case.yaml").status == 0


def test_init_overwrites_nothing(casehub, write):
    write("workers.py", "mine")
    ran = casehub("init .")
    assert (ran.status, ran.err) == (2, ". already has workers.py. Name another folder.\n")
    assert [each.read_text() for each in Path().iterdir()] == ["mine"]


def test_a_warning_fails_check_only_when_strict(casehub, write):
    write("a.yaml", WARNED)
    lax, strict = casehub("check a.yaml"), casehub("check --strict a.yaml")
    assert (lax.status, strict.status) == (0, 2)
    assert lax.out.startswith("a.yaml:2: ")


def test_check_goes_on_past_a_file_with_errors(casehub, project):
    ran = casehub("check absent.yaml case.yaml --json")
    assert (ran.status, [each["ok"] for each in ran.values]) == (2, [False, True])
    assert ran.values[0]["errors"] == ["absent.yaml: there is no such file."]


def test_check_warns_of_a_sub_case_that_is_nowhere_at_hand(casehub, write):
    Path("elsewhere").mkdir()
    write("parent.yaml", PARENT)
    write("elsewhere/child.yaml", "name: child\nspec: {completion: {doneWhen: 'true'}}")
    assert "[missing-sub-case]" in casehub("check parent.yaml").out
    assert casehub("check --strict parent.yaml elsewhere/child.yaml").status == 0


def test_graph_and_schema_print_only_their_document(casehub, project):
    assert casehub("graph case.yaml").out.startswith("flowchart LR\n")
    assert "spec" in json.loads(casehub("schema").out)["properties"]
