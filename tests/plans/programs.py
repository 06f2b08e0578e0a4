"""Plans whose text a test writes, since a lambda is read from its file."""

import itertools
import runpy
from textwrap import dedent

_NUMBERS = itertools.count()

TWO_PLANS = """
from dataclasses import dataclass
from casehub import CasePlan

@dataclass
class Start:
    n: int

def made_elsewhere():
    child = CasePlan("child", input=Start)
    child.worker(lambda n: n + 1, name="more")
    return child

print("loading")
parent = CasePlan("parent", input=Start)
parent.sub_case("more", made_elsewhere(), result="more")
"""


def run_program(folder, text, **names):
    """The program's globals. `names` are there from the start."""
    path = folder / f"program_{next(_NUMBERS)}.py"
    path.write_text(dedent(text), encoding="utf-8")
    return runpy.run_path(str(path), names)


def diamonds(count):
    """Each has two branches that may be skipped, and a join that waits for both."""
    text = """
from dataclasses import dataclass
from casehub import CasePlan

@dataclass
class Start:
    join0: int

plan = CasePlan("diamonds", input=Start)
"""
    for at in range(1, count + 1):
        text += f"""
@plan.worker(when=lambda join{at - 1}: join{at - 1} % 2 == 0)
async def left{at}(join{at - 1}: int) -> int:
    return join{at - 1} + 1

@plan.worker(when=lambda join{at - 1}: join{at - 1} % 3 == 0)
async def right{at}(join{at - 1}: int) -> int:
    return join{at - 1} + 2

@plan.worker
async def join{at}(left{at}: int = 0, right{at}: int = 0) -> int:
    return left{at} + right{at} + {at}
"""
    return text
