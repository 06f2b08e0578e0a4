"""What writing a case as a plan costs: python -m benchmarks.plans

W as a plan runs beside W in YAML. In both, the evidence of each step is its input, and the workers
are coroutines that take and give the same dataclasses. They take turns in one process, each on a
SQLite file of its own, and each figure is the median of the rounds. The target is a plan within a
fifth of the YAML. It also times how long a chain of optional diamonds takes to compile.
"""

import argparse
import asyncio
import runpy
from dataclasses import dataclass
from statistics import median
from time import perf_counter, process_time

from benchmarks import steps
from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_turns,
    print_table,
    scratch_folder,
    verdict,
)
from benchmarks.workload_r import Finding, ForDecision, ForIntake, ForReview, Request
from benchmarks.workloads import W
from casehub import CasePlan, open_hub, worker
from casehub.definition import parse_definition

PLAN = CasePlan("w", input=ForIntake)


@PLAN.worker
async def intake(request: Request) -> Finding:
    return Finding(request.number, 1, steps.NOTE)


async def review(intake: Finding) -> Finding:
    return Finding(intake.number, intake.depth + 1, steps.NOTE)


for _name in steps.REVIEWS:
    PLAN.worker(review, name=_name)


@PLAN.worker
async def decision(legal: Finding, risk: Finding, finance: Finding) -> Finding:
    return Finding(legal.number, legal.depth + risk.depth + finance.depth + 1, steps.NOTE)


@worker("intake")
async def take_in(input: ForIntake) -> Finding:
    return await intake(input.request)


async def look_at(input: ForReview) -> Finding:
    return await review(input.intake)


@worker("decide")
async def decide(input: ForDecision) -> Finding:
    return await decision(input.legal, input.risk, input.finance)


WORKERS = [take_in, *(worker(name, name=name)(look_at) for name in steps.REVIEWS), decide]


def yaml_with_evidence():
    source = W.source.replace("capability: intake,", "capability: intake, evidence: .request,")
    for name in steps.REVIEWS:
        source = source.replace(f"capability: {name},", f"capability: {name}, evidence: .intake,")
    evidence = "capability: decide\n      evidence: '[.legal, .risk, .finance]'\n"
    return parse_definition(source.replace("capability: decide\n", evidence))


async def one_round(path, definition, workers, cases, most):
    """Cases a second, and milliseconds of CPU a case."""
    async with open_hub(path, definitions=[definition], workers=workers) as hub:

        async def run(number):
            view = await (await hub.start("w", {"request": steps.request(number)})).wait()
            expect("The decision", view.working.get("decision"), steps.right_decision(number))

        await in_flight(most, run, range(min(cases, 50)))
        began, used = perf_counter(), process_time()
        await in_flight(most, run, range(cases))
        return cases / (perf_counter() - began), 1000 * (process_time() - used) / cases


async def measure(folder, cases, most, rounds):
    ways = {"YAML": (yaml_with_evidence(), WORKERS), "plan": (PLAN, [])}
    taken = {name: [] for name in ways}
    for turn, name in enumerate(in_turns(ways, rounds)):
        taken[name].append(await one_round(folder / f"{turn}.db", *ways[name], cases, most))
    return {name: [*map(median, zip(*each, strict=True))] for name, each in taken.items()}


@dataclass
class Seed:
    join0: int


def seconds_to_compile(diamonds):
    """Its functions are written to a file, since a plan's conditions are read from there."""
    text = "".join(
        f"plan.worker(lambda join{at}: 1, name='left{at}', when=lambda join{at}: join{at} > 0)\n"
        f"plan.worker(lambda join{at}: 1, name='right{at}', when=lambda join{at}: join{at} < 9)\n"
        f"plan.worker(lambda left{at}=0, right{at}=0: left{at} + right{at}, name='join{at + 1}')\n"
        for at in range(diamonds)
    )
    with scratch_folder() as folder:
        (folder / "diamonds.py").write_text(text)
        began, plan = process_time(), CasePlan("diamonds", input=Seed)
        runpy.run_path(str(folder / "diamonds.py"), {"plan": plan})
        expect("The bindings", len(plan.definition.bindings), 3 * diamonds)
        return process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--in-flight", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--diamonds", type=int, default=50)
    sizes = parser.parse_args()
    with scratch_folder() as folder:
        figures = asyncio.run(measure(folder, sizes.cases, sizes.in_flight, sizes.rounds))
    rows = ([name, *map(figure, each)] for name, each in figures.items())
    print_table(["W", "cases a second", "ms of CPU a case"], *rows)
    speed, cpu = (its / usual for its, usual in zip(figures["plan"], figures["YAML"], strict=True))
    print(f"The plan runs {speed:.2f} times the cases: {verdict(speed >= 0.8)}.")
    print(f"It uses {cpu:.2f} times the CPU: {verdict(cpu <= 1.2)}.")
    seconds = seconds_to_compile(sizes.diamonds)
    print(f"{sizes.diamonds} diamonds compile in {figure(seconds)} s of CPU.")


if __name__ == "__main__":
    main()
