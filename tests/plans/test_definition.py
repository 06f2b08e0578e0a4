"""What a plan compiles to, and where its conditions are read from."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from casehub import CasePlan, DefinitionError
from casehub.definition import parse_definition
from tests.plans.programs import diamonds, run_program

ROOT = Path(__file__).parents[2]


@dataclass
class Start:
    n: int


def conditions(plan):
    return [(goal.wording, goal.condition.source) for goal in plan.definition.goals]


def test_a_chain_of_optional_diamonds_grows_in_line_with_its_length(tmp_path):
    ten, twenty, fifty = (
        len(run_program(tmp_path, diamonds(count))["plan"].definition.source)
        for count in (10, 20, 50)
    )
    assert fifty - twenty < 3.05 * (twenty - ten)
    assert fifty < 50 * 1200


async def test_a_chain_of_fifty_optional_diamonds_gives_what_python_gives(stage, tmp_path):
    view = await (
        await stage.start(run_program(tmp_path, diamonds(50))["plan"], {"join0": 6})
    ).wait()
    value = 6
    for at in range(1, 51):
        value = (value + 1) * (value % 2 == 0) + (value + 2) * (value % 3 == 0) + at
    assert (view.status, view.working["join50"]) == ("COMPLETED", value)


def test_models_that_all_hold_each_other_are_not_compared_along_every_path(tmp_path):
    fields = "".join(f"    to{at}: 'Model{at} | None' = None\n" for at in range(12))
    models = "".join(f"class Model{at}(BaseModel):\n{fields}" for at in range(12))
    text = f"""
from pydantic import BaseModel
from casehub import CasePlan
{models}
for each in [{", ".join(f"Model{at}" for at in range(12))}]:
    each.model_rebuild()
plan = CasePlan("graph", input=Model0)
@plan.worker
def visit(to1: Model1 | None): ...
"""
    assert list(run_program(tmp_path, text)["plan"].definition.bindings) == ["visit"]


WITH_SETS = """
from pydantic import BaseModel
from casehub import CasePlan

RISKY = {"KP", "IR", "SY", "CU", "BY"}

class Start(BaseModel):
    country: str
    tags: set[str] = {"a", "b", "c", "d", "e"}

plan = CasePlan("sets", input=Start, semantic={"risky": RISKY})
plan.goal("risky", lambda country, tags: country in RISKY or "x" in tags or country in {"X", "Y"})
plan.task("look", Start, groups={"one", "two", "three"})

@plan.worker
def echo(tags: set[str]) -> int: ...

print(plan.definition.hash)
"""


def test_the_hash_is_the_same_in_every_process_and_from_any_folder(tmp_path, capsys):
    run_program(tmp_path, WITH_SETS)
    hashes = {capsys.readouterr().out}
    for seed in ("1", "2"):
        (tmp_path / seed).mkdir()
        (tmp_path / seed / f"plan{seed}.py").write_text("\n" * int(seed) + WITH_SETS)
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, f"plan{seed}.py"]
        hashes.add(
            subprocess.check_output(command, cwd=tmp_path / seed, env=environment, text=True)
        )
    assert [len(each) for each in hashes] == [65]


ODD_TEXTS = [
    "1e3",
    "null",
    "a: b",
    "# no",
    "it's",
    "two\nlines",
    "é\x7f\U0001f600",
    ".5",
    " ",
    "on",
]


@pytest.mark.parametrize(
    "file", ["examples/fraud_check/plan.py", "src/casehub/cli/starter/plan.py", None]
)
def test_its_yaml_is_a_definition_that_means_the_same(file, tmp_path):
    if file is None:
        plan = CasePlan(
            "odd",
            input=Start,
            semantic={text: [text, 1e-7] for text in ODD_TEXTS}
            | {"all": dict(enumerate(ODD_TEXTS))},
        )
    else:
        names = run_program(tmp_path, (ROOT / file).read_text(encoding="utf-8"))
        [plan] = [each for each in names.values() if isinstance(each, CasePlan)]
    compiled = plan.definition
    parsed = parse_definition(compiled.source)
    assert (parsed.hash, parsed.semantic, parsed.input) == (
        compiled.hash,
        compiled.semantic,
        compiled.input,
    )
    assert [repr(each.guard) + repr(each.input) for each in parsed.bindings.values()] == [
        repr(each.guard) + repr(each.input) for each in compiled.bindings.values()
    ]
    assert parsed.warnings == ()


def test_two_lambdas_on_one_line_are_told_apart():
    plan = CasePlan("line", input=Start)
    for name, condition in {"é": lambda n: n < 1, "b": lambda n: n > 2, "c": lambda: True}.items():
        plan.goal(name, condition)
    assert conditions(plan) == [("n < 1", ".n < 1"), ("n > 2", ".n > 2"), ("True", "true")]


def test_a_name_from_outside_has_the_value_that_it_had_at_the_declaration():
    plan = CasePlan("loop", input=Start)
    for limit in (1, 2):
        plan.goal(f"over{limit}", lambda n: n > limit)  # noqa: B023
    plan.goal("made", (lambda least: lambda n: n >= least)(3))
    assert [jq for _, jq in conditions(plan)] == [".n > 1", ".n > 2", ".n >= 3"]


def test_a_condition_is_never_called():
    def explodes(n):
        """It has a docstring."""
        return n / (n - n) > 1

    plan = CasePlan("calm", input=Start)
    plan.goal("g", explodes)
    assert plan.definition.goals[0].wording == "n / (n - n) > 1"


def test_a_lambda_without_source_is_refused_with_what_to_do():
    plan = CasePlan("blind", input=Start)
    plan.goal("g", eval("lambda n: n"))
    with pytest.raises(
        DefinitionError, match="in a file or a notebook, or give the condition as jq"
    ):
        plan.definition  # noqa: B018


CELLS = [
    "from dataclasses import dataclass\nfrom casehub import CasePlan, open_hub",
    "@dataclass\nclass Start:\n    n: int\nplan = CasePlan('cells', input=Start)",
    "%xmode Plain\nplan.goal('a', lambda n: n < 0); plan.goal('b', lambda twice: twice == 42)",
    "@plan.worker(when=lambda n: n > 1)\ndef twice(n: int) -> int:\n    return 2 * n",
    """
async with open_hub(':memory:', definitions=[plan]) as hub:
    view = await (await hub.start(plan, Start(21))).wait()
print(view.status, view.episodic['goals'])
""",
    "plan.goal('c', lambda twcie: twcie)\nplan.definition",
]


def test_a_plan_works_in_a_notebook(tmp_path):
    program = (
        "from IPython.core.interactiveshell import InteractiveShell\n"
        f"for cell in {CELLS!r}:\n"
        "    error = InteractiveShell.instance().run_cell(cell, store_history=True).error_in_exec\n"
        "print('last:', error)"
    )
    environment = {**os.environ, "IPYTHONDIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "COMPLETED ['b']" in printed
    assert printed.endswith(':1: goal "c": there is no fact "twcie". Did you mean "twice"?\n')
