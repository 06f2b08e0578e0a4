"""Looking back on many cases, beside the time that running them took. On SQLite.

    scripts/benchmark hindsight [--sizes N N]

The cases are W, with its async workers that do nothing, which is the quickest way to run them. One
in 20 is over a limit, and is also approved by a person. They are run once, 100 at a time, up to
each size in turn. At each size every look runs in a new process, whose peak memory is taken.

Replay lowers the limit, so that 3 more cases in 100 would wait for a person. Only the cases that
the limit touches are then decided again. "Replay in full" also adds a goal that no case reaches,
after which every case is.

The export is the event log in CSV. The file is copied to PostgreSQL, and from there to a new file.

Last, a server is asked for the statistics, and meanwhile for one case, again and again. The client
shares the server's process.
"""

import argparse
import asyncio
from collections.abc import Callable
from statistics import median
from time import perf_counter, process_time
from typing import NamedTuple

from benchmarks import steps, trial, workloads
from benchmarks.fresh_process import peak_bytes
from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_own_process,
    print_table,
    scratch_folder,
    verdict,
)
from casehub import Principal, Status, copy_hub, open_hub
from casehub.definition import parse_definition

_LIMIT, _LOWER_LIMIT = 95, 92
_IN_FLIGHT = 100


def definition(limit, more=""):
    """W, in which a request's amount is its number modulo 100."""
    over = ".request.number % 100 >= .semantic.limit"
    source = workloads.W.source.replace("\nspec:", f"\nsemanticData: {{limit: {limit}}}\nspec:")
    source = source.replace(
        "  completion: {doneWhen: .decision != null}",
        f"""\
    - name: approve
      when: .decision != null and .approval == null and {over}
      humanTask: {{outcomes: [APPROVED], inputMapping: .decision, outputMapping: "{{approval: .}}"}}
  completion:
    doneWhen: .decision != null and (.approval != null or ({over} | not))
  {more}""",
    )
    return parse_definition(source)


def _over(limit, count):
    return sum(number % 100 >= limit for number in range(count))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


async def _cost(awaitable):
    start, cpu_start = perf_counter(), process_time()
    await awaitable
    return Cost(perf_counter() - start, process_time() - cpu_start, peak_bytes())


async def run_cases(path, numbers):
    async with open_hub(path, definitions=[definition(_LIMIT)], workers=workloads.WORKERS) as hub:

        async def run(number):
            case = await hub.start("w", {"request": steps.request(number)})
            if number % 100 >= _LIMIT:
                await case.settle()
                [task] = await hub.tasks(case_id=case.id)
                await hub.complete_task(task.id, "APPROVED")
            expect(
                "A decision", (await case.wait()).working["decision"], steps.right_decision(number)
            )

        cost = await _cost(in_flight(_IN_FLIGHT, run, numbers))
        trial.check_durability(path)
    return cost


async def replay(hub, count, more=""):
    found = await hub.replay(definition(_LOWER_LIMIT, more))
    before, after = _over(_LIMIT, count), _over(_LOWER_LIMIT, count)
    expect("The cases replayed", (found.total, found.skipped), (count, {}))
    expect("The cases that change", len(found.changed), after - before)
    expect("The tasks", (found.tasks_before, found.tasks_after), (before, after))


async def replay_in_full(hub, count):
    await replay(hub, count, "goals: [{name: withdrawn, condition: .request == null}]")


async def stats(hub, count):
    found, asked = await hub.stats("w"), _over(_LIMIT, count)
    expect("The cases counted", (found.by_status, found.damaged), ({Status.COMPLETED: count}, 0))
    results = [found.bindings[name].completed for name in ("decide", "approve")]
    expect("The results", results, [count, asked])


async def export(hub, count):
    rows = ends = 0
    async for piece in hub.export_csv():
        rows, ends = rows + piece.count(b'"approve"'), ends + piece.count(b'"(ended)"')
    expect("The ends, and the rows of tasks", (ends, rows), (count, 2 * _over(_LIMIT, count)))


class Look(NamedTuple):
    function: Callable
    """A coroutine function of an open hub and its number of cases. It checks what it finds."""
    target: float | None
    """The most that it may take of the time that running the cases took."""


LOOKS = {
    "replay": Look(replay, 1 / 2),
    "replay in full": Look(replay_in_full, 1 / 2),
    "stats": Look(stats, 1 / 20),
    "export": Look(export, None),
}


async def cost_of_look(path, name, count):
    async with open_hub(path, definitions=[definition(_LIMIT)]) as hub:
        return await _cost(LOOKS[name].function(hub, count))


async def cost_of_copy(source, target, count):
    async def copy():
        expect("The cases copied", (await copy_hub(source, target))["cases"], count)

    return await _cost(copy())


def _costs_of_copies(path, count):
    # It brings pytest, which would otherwise be part of every look's peak memory.
    from tests.services.postgres import PostgresServer

    with PostgresServer() as server, server.database() as url, scratch_folder() as folder:
        return {
            "copy to PostgreSQL": in_own_process(cost_of_copy, path, url, count),
            "copy to SQLite": in_own_process(cost_of_copy, url, folder / "back.db", count),
        }


async def answers_beside_stats(path):
    """The seconds that a server takes to show a case: when it is idle, and while it counts."""
    # The server's libraries would otherwise be part of every look's peak memory.
    from casehub.server import create_app
    from casehub.server.listener import listen, run_server

    async with open_hub(path, definitions=[definition(_LIMIT)]) as hub:
        listener, token = listen("127.0.0.1", 0), await hub.tokens.create(Principal("reader"))
        [case] = await hub.summaries(limit=1)

        async def get(route):
            start = perf_counter()
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nConnection: close"
            writer.write(f"GET /api/v1/{route} HTTP/1.1\r\n{head}\r\n\r\n".encode())
            expect("The answer", (await reader.read())[:12], b"HTTP/1.1 200")
            writer.close()
            return perf_counter() - start

        async with run_server(create_app(hub), listener):
            await get("stats?definition=w&status=FAILED")  # A route's first call is slow.
            idle = [await get(f"cases/{case.id}") for _ in range(60)][10:]
            counting, busy = asyncio.create_task(get("stats?definition=w")), []
            while not counting.done():
                busy.append(await get(f"cases/{case.id}"))
            await counting
    return {"idle": idle, "during stats": busy}


def _print_answers(answers):
    print_table(
        ["A request for one case", "requests", "median ms", "longest ms"],
        *(
            [when, figure(len(each)), figure(1000 * median(each)), figure(1000 * max(each))]
            for when, each in answers.items()
        ),
    )


def _row(name, cost, running, target=None):
    share = cost.seconds / running.seconds
    return [
        name,
        figure(cost.seconds),
        f"{share:.3f}×",
        f"{cost.cpu_seconds / running.cpu_seconds:.3f}×",
        figure(cost.peak_bytes / 1e6),
        *([f"≤ {target:.2f}×", verdict(share <= target)] if target else ["", ""]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    started, running = 0, Cost(0, 0, 0)
    with scratch_folder() as folder:
        path = folder / "cases.db"
        for size in sorted(parser.parse_args().sizes):
            more = in_own_process(run_cases, path, range(started, size))
            seconds, cpu_seconds = (
                running.seconds + more.seconds,
                running.cpu_seconds + more.cpu_seconds,
            )
            started, running = size, Cost(seconds, cpu_seconds, more.peak_bytes)
            print_table(
                [
                    f"{size:,} cases",
                    "seconds",
                    "of running",
                    "in CPU time",
                    "peak MB",
                    "target",
                    "",
                ],
                _row("running them", running, running),
                *(
                    _row(name, in_own_process(cost_of_look, path, name, size), running, look.target)
                    for name, look in LOOKS.items()
                ),
                *(_row(name, cost, running) for name, cost in _costs_of_copies(path, size).items()),
            )
            _print_answers(in_own_process(answers_beside_stats, path))


if __name__ == "__main__":
    main()
