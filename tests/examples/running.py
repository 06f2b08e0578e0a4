from pathlib import Path

from casehub import open_hub
from casehub.cli.inputs.workers import load_workers
from casehub.definition.datafile import read_inputs
from casehub.limits import DEFAULT_LIMITS

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def open_example(name, db, clock=None):
    workers = load_workers([EXAMPLES / name / "workers.py"]).workers
    return open_hub(db, definitions=[EXAMPLES / name / "case.yaml"], workers=workers, clock=clock)


def input_of(path):
    [(_, value)] = read_inputs(EXAMPLES / path, DEFAULT_LIMITS)
    return value


async def answer(hub, case, binding, outcome, **data):
    """Complete the first open task of a binding, and let the case go on."""
    await case.settle()
    task = next(each for each in await hub.tasks(case_id=case.id) if each.binding == binding)
    await hub.complete_task(task.id, outcome, data=data)
    return await case.settle()
