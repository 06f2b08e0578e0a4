"""How good learned suggestions are on public data, beside logistic regression and boosted trees.

    scripts/benchmark suggestions [SET ...] [--draws N]

Each set is shuffled. Two thirds become closed cases, and the rest start as new ones. For fewer
precedents, that is repeated with several draws. Every entrant gives only its likeliest outcome and
a confidence. For AUC, one outcome against the rest and averaged, the others share what is left.
"""

import argparse
import asyncio

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import decisions
from benchmarks.measuring import in_flight, print_table, scratch_folder, verdict
from casehub import open_hub
from casehub.definition import parse_definition

SURE = 0.95
_FEW = 50, 100, 200, 500
_ASKED_OF_FEW = 300
_WITHIN = 0.015


def _open(path, names, similarity):
    definition = parse_definition(f"""
name: decision
spec:
  signals: [{{path: outcome}}]
  cbr:
    similarity: {similarity}
    features: {decisions.features_in_yaml(names)}
    solution: .outcome
  completion: {{doneWhen: .outcome != null}}
""")
    return open_hub(path, definitions=[definition], memory="none:")


async def by_casehub(known, asked):
    """For each of `asked`, the suggested outcome and the confidence."""
    answers = [None] * len(asked)

    async def close(pair):
        await hub.start("decision", {"facts": pair[0], "outcome": pair[1]})

    async def ask(row):
        case = await hub.start("decision", {"facts": asked[row][0]})
        suggestion = (await case.view()).episodic["suggestion"]
        answers[row] = suggestion["solution"], suggestion["confidence"]

    with scratch_folder() as folder:
        # History is loaded under the weighted similarity, which spares the fits along the way.
        async with _open(folder / "cases.db", known[0][0], "weighted") as hub:
            await in_flight(50, close, known)
        async with _open(folder / "cases.db", known[0][0], "learned") as hub:
            await in_flight(50, ask, range(len(asked)))
    return answers


def by_peer(classifier, known, asked):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=labels
    )
    table = pd.DataFrame([features for features, _ in [*known, *asked]])
    model = make_pipeline(columns, classifier).fit(table[: len(known)], [o for _, o in known])
    chances = model.predict_proba(table[len(known) :])
    return list(zip(model.classes_[chances.argmax(axis=1)], chances.max(axis=1), strict=True))


def auc(answers, asked):
    outcomes = sorted({outcome for _, outcome in asked})
    areas, others = [], len(outcomes) - 1
    for outcome in outcomes:
        chances = [sure if said == outcome else (1 - sure) / others for said, sure in answers]
        areas.append(roc_auc_score([truth == outcome for _, truth in asked], chances))
    return np.mean(areas)


def sure_ones(answers, asked):
    """Whether each answer that was sure is right."""
    pairs = zip(answers, asked, strict=True)
    return [said == truth for (said, confidence), (_, truth) in pairs if confidence >= SURE]


def measure(name, draws):
    """The AUC of casehub and its two peers; and by size, the sure answers and the number asked."""
    rows = decisions.shuffled(name, 0)
    known, asked = rows[: len(rows) * 2 // 3], rows[len(rows) * 2 // 3 :]
    ours = asyncio.run(by_casehub(known, asked))
    peers = LogisticRegression(max_iter=1000), HistGradientBoostingClassifier(random_state=0)
    areas = [auc(each, asked) for each in (ours, *(by_peer(p, known, asked) for p in peers))]
    sure = {size: ([], draws * _ASKED_OF_FEW) for size in _FEW}
    for seed in range(1, draws + 1):
        rows = decisions.shuffled(name, seed)
        for size in _FEW:
            answers = asyncio.run(by_casehub(rows[:size], rows[-_ASKED_OF_FEW:]))
            sure[size][0].extend(sure_ones(answers, rows[-_ASKED_OF_FEW:]))
    return areas, [*sure.values(), (sure_ones(ours, asked), len(asked))]


def _cell(sure, asked):
    return f"{np.mean(sure):.1%} of {len(sure)} ({len(sure) / asked:.0%})" if sure else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=list(decisions.SETS))
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    with threadpool_limits(1):
        found = {name: measure(name, options.draws) for name in options.sets}

    areas = {name: [*each, max(each[1:])] for name, (each, _) in found.items()}
    areas["mean"] = mean = np.mean(list(areas.values()), axis=0)
    print_table(
        ["AUC", "casehub", "logistic regression", "boosted trees", "the better"],
        *([name, *(f"{area:.3f}" for area in each)] for name, each in areas.items()),
    )
    print(f"Within {_WITHIN} of the better: {verdict(mean[0] >= mean[-1] - _WITHIN)}\n")
    print_table(
        ["right, of the sure (their share)", *map(str, _FEW), "two thirds"],
        *([name, *(_cell(*each) for each in sizes)] for name, (_, sizes) in found.items()),
    )
    cells = [sure for _, sizes in found.values() for sure, _ in sizes if sure]
    print(f"At least {SURE:.0%} everywhere: {verdict(all(np.mean(e) >= SURE for e in cells))}")


if __name__ == "__main__":
    main()
