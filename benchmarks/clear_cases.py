"""A simulation: the suggestion decides the cases that it is sure of, and a person the rest.

    scripts/benchmark clear_cases [SET] [--cases N] [--pause SECONDS]

The hub starts empty, and the set's rows arrive one at a time. The person is scripted, and always
gives the recorded outcome. In the third run the outcomes are swapped from half way on.
"""

import argparse
import asyncio
from typing import NamedTuple

from benchmarks import decisions
from benchmarks.measuring import print_table, scratch_folder
from casehub import open_hub, worker
from casehub.definition import parse_definition

_PARTS = 8


class Decided(NamedTuple):
    automatic: bool
    confidence: float
    right: bool
    """Whether the suggestion was."""


def definition_for(names):
    return parse_definition(f"""
name: decision
spec:
  cbr:
    similarity: learned
    features: {decisions.features_in_yaml(names)}
    solution: .outcome
  capabilities:
    - name: follow
      inputProjection: .episodic.suggestion
      outputProjection: "{{outcome: .solution}}"
  bindings:
    - name: follow
      when: .outcome == null and .episodic.suggestion.confidence >= 0.95
      capability: follow
    - name: ask
      when: .outcome == null and .episodic.suggestion.confidence < 0.95
      humanTask: {{title: Decide, outputMapping: "{{outcome: .answer}}"}}
  completion: {{doneWhen: .outcome != null}}
""")


@worker("follow")
async def follow(suggestion):
    return suggestion


async def simulate(path, rows, *, revise, pause=0.0):
    """With `revise`, each wrong automatic decision is corrected, and no right one is confirmed."""
    definition, decided = definition_for(rows[0][0]), []
    async with open_hub(path, definitions=[definition], workers=[follow], memory="none:") as hub:
        for facts, truth in rows:
            case = await hub.start("decision", {"facts": facts})
            tasks = await hub.tasks(case_id=case.id)
            for task in tasks:
                await hub.complete_task(task.id, data={"answer": truth})
            view = await case.wait()
            if revise and view.working["outcome"] != truth:
                await hub.revise(case.id, success=False, solution=truth)
            said = view.episodic["suggestion"] or {"solution": None, "confidence": 0}
            decided.append(Decided(not tasks, said["confidence"], said["solution"] == truth))
            await asyncio.sleep(pause)
    return decided


def swapped_half_way(rows):
    outcomes, half = sorted({outcome for _, outcome in rows}), len(rows) // 2
    other = dict(zip(outcomes, [*outcomes[1:], outcomes[0]], strict=True))
    return rows[:half] + [(facts, other[outcome]) for facts, outcome in rows[half:]]


def _summary(name, decided):
    def mean(values):
        values = list(values)
        return f"{sum(values) / len(values):.1%}" if values else "-"

    return [
        name,
        mean(each.automatic for each in decided),
        mean(not each.right for each in decided if each.automatic),
        mean(each.confidence for each in decided),
        mean(each.right for each in decided),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", nargs="?", default="mlc_churn", choices=list(decisions.SETS))
    parser.add_argument("--cases", type=int, default=4000)
    parser.add_argument("--pause", type=float, default=0.01, help="between cases, for the fits")
    options = parser.parse_args()
    rows = decisions.shuffled(options.set, 0)[: options.cases]
    runs = {
        "nothing is revised": (rows, False),
        "errors are revised": (rows, True),
        "the truth changes": (swapped_half_way(rows), True),
    }
    size = -(-len(rows) // _PARTS)
    for name, (cases, revise) in runs.items():
        with scratch_folder() as folder:
            run = simulate(folder / "cases.db", cases, revise=revise, pause=options.pause)
            decided = asyncio.run(run)
        print_table(
            [name, "no person", "wrong of those", "mean confidence", "suggestion right"],
            *(_summary(f"from {at}", decided[at : at + size]) for at in range(0, len(rows), size)),
            _summary("all", decided),
        )


if __name__ == "__main__":
    main()
