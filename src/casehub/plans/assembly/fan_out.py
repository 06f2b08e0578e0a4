"""`each` and `key`: the list that a step fans out over, and what its elements are called."""

from dataclasses import dataclass

from casehub.plans.assembly.facts import Fact, Facts
from casehub.plans.assembly.reading import Reading
from casehub.plans.assembly.signatures import parameters_of
from casehub.plans.conditions.source import Source
from casehub.plans.conditions.terms import Term, bare, read_field
from casehub.plans.declarations import Step, Written
from casehub.plans.kinds import ANY, SEQUENCES, TEXT
from casehub.plans.mistakes import Mistake, suggestion


@dataclass(frozen=True)
class FanOut:
    for_each: str
    item_key: str | None
    element: Term
    keys: str
    """jq that gives each key, in the order of the list."""


def fan_out_of(step: Step, facts: Facts, reading: Reading) -> FanOut | None:
    """A change to one element redoes one item, so the list as a whole is no evidence."""
    if step.each is None:
        if step.key is not None:
            raise Mistake("key= names the elements of a list, so it needs each=.")
        return None
    aside = reading.aside(waits=False)
    if isinstance(step.each, str) and step.each.isidentifier():
        fact = aside.fact(step.each, is_needed=True)
        source = Term(fact.jq, fact.kind)
    else:
        source = aside.value(step.each)
    if source.kind.sort == "dict":
        return _over_a_dict(step, source, facts)
    if source.kind.sort not in (*SEQUENCES, "any"):
        raise Mistake(f"each= needs a list or a dict, not {source.kind}.")
    element = Term("$item", source.kind.element or ANY)
    listed = f"({source.jq} // [])"
    if step.key is None:
        return FanOut(bare(source.jq), None, element, f"({listed} | keys[] | tostring)")
    key = _key(step.key, element, facts)
    keys = f"({listed}[] | . as $item | {key} | tostring)"
    return FanOut(bare(source.jq), key, element, keys)


def _over_a_dict(step: Step, source: Term, facts: Facts) -> FanOut:
    if step.key is not None:
        raise Mistake("the elements of a dict have their keys already. Leave key= out.")
    members = f"({source.jq} // {{}})"
    element = Term("$item.value", source.kind.element or ANY)
    return FanOut(f"{members} | to_entries", ".key", element, f"({members} | keys_unsorted[])")


def _key(formula: Written, element: Term, facts: Facts) -> str:
    if isinstance(formula, str) and formula.isidentifier():
        fields = element.kind.fields
        if fields and formula not in fields:
            raise Mistake(
                f'{element.kind.name} has no field "{formula}". {suggestion(formula, fields)}'
            )
        return read_field("$item", fields[formula]) if fields else f"$item.{formula}"
    if not isinstance(formula, Source):
        return f"({formula})"
    parameters = parameters_of(formula)
    if len(parameters) != 1:
        raise Mistake("key= takes one element, as in key=lambda document: document.id.")
    reading = Reading(facts)
    reading.variables = {parameters[0].name: element}
    key = reading.value(formula)
    if key.kind.sort not in ("text", "int", "member", "uuid", "day", "any"):
        raise Mistake(f"a key is a str or an int, not {key.kind}.")
    return key.jq


def variables_of(fan_out: FanOut) -> dict[str, Term]:
    """What a title, and the lambdas of a task, a gate or a sub-case's input, may name."""
    return {"item": fan_out.element, "key": Term("$key", TEXT)}


def in_list_order(fact: Fact, facts: Facts) -> str:
    """jq for a fact. A fan-out's results are in the order of its list, whichever came first."""
    keys, name, seen = None, fact.name, set()
    # One that fans out over another's results has the keys of that one's list.
    while (step := facts.steps.get(name)) and step.each is not None and name not in seen:
        fan_out = fan_out_of(step, facts, Reading(facts))
        keys = fan_out and fan_out.keys
        seen.add(name)
        name = step.each if isinstance(step.each, str) else ""
    if keys is None:
        return fact.jq
    members = f"{keys} as $name | select($all | has($name)) | {{($name): $all[$name]}}"
    return f"({fact.jq} as $all | if $all then [{members}] | add // {{}} else null end)"
