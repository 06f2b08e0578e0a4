"""What a plan recalls, remembers and learns from, in the keys of a definition."""

from collections.abc import Callable, Mapping

from casehub.plans.assembly.document import Located
from casehub.plans.assembly.facts import Facts
from casehub.plans.assembly.reading import Reading
from casehub.plans.conditions.terms import bare
from casehub.plans.declarations import Statement, Written
from casehub.plans.mistakes import Mistake, suggestion
from casehub.values import Json


def recall_of(said: Statement, facts: Facts) -> Located:
    reading = Reading(facts, waits=False)
    about, question = reading.text(said["about"]), _text(said["question"], reading)
    for name, fact in {**reading.needed, **reading.used}.items():
        if fact.origin != "input" and name != "semantic":
            raise Mistake(f'it happens at the start, when there is no "{name}" yet.')
    return Located(
        said.site,
        domain=said["domain"],
        entityId=about,
        recent=said["recent"],
        question=question,
        distinct=said["distinct"] or None,
    )


def remember_of(said: Statement, facts: Facts) -> Located:
    reading, on = Reading(facts, waits=False), said["on"]
    if on is not None and not isinstance(on, str):
        raise Mistake(f"on= takes the name of a step, not {on!r:.60}.")
    if on is not None and on not in facts.steps:
        raise Mistake(f'there is no step "{on}". {suggestion(on, facts.steps)}')
    return Located(
        said.site,
        on=on,
        when=said["when"] and reading.condition(said["when"]),
        domain=said["domain"],
        entityId=reading.text(said["about"]),
        text=reading.text(said["text"]),
        attributes=values_of(
            said["attributes"], "attributes", lambda each: bare(reading.value(each).jq)
        ),
        key=_text(said["key"], reading),
    )


def precedents_of(said: Statement, facts: Facts) -> Located:
    reading = Reading(facts, waits=False)
    return Located(
        said.site,
        features=values_of(said["features"], "features", reading.measure),
        weights=said["weights"],
        similarity=said["similarity"],
        topK=said["top_k"],
        minSimilarity=said["min_similarity"],
        problem=_text(said["problem"], reading),
        vectorWeight=said["vector_weight"],
        solution=said["solution"] and bare(reading.value(said["solution"]).jq),
        caseType=said["case_type"],
        domain=said["domain"],
    )


def values_of(formulas: object, option: str, jq_of: Callable[[Written], str]) -> Json:
    if not (isinstance(formulas, Mapping) and all(isinstance(name, str) for name in formulas)):
        raise Mistake(
            f'{option}= takes a dict, such as {{"total": lambda order: order.total}}, '
            f"not {formulas!r:.60}."
        )
    return {name: jq_of(each) for name, each in formulas.items()} or None


def _text(formula: Written | None, reading: Reading) -> str | None:
    return None if formula is None else reading.text(formula)
