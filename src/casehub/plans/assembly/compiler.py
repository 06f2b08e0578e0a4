"""From a plan's declarations to a definition and its workers."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from casehub.definition import Definition
from casehub.definition.assembly.prerequisites import cycle_in, cycle_in_words
from casehub.definition.loader import build_definition
from casehub.errors import DefinitionError
from casehub.jobs.worker import Worker
from casehub.plans.assembly.bindings import StepCompiler
from casehub.plans.assembly.document import Located, as_nodes, as_yaml
from casehub.plans.assembly.facts import Facts
from casehub.plans.assembly.memory import precedents_of, recall_of, remember_of, values_of
from casehub.plans.assembly.places import file_of, name_of
from casehub.plans.assembly.reading import Reading, wording
from casehub.plans.assembly.schemas import input_schema, schema_of
from casehub.plans.declarations import Declarations, Statement
from casehub.plans.kinds import as_json
from casehub.plans.mistakes import Mistake, Mistakes
from casehub.values import Json


class Compiled(NamedTuple):
    definition: Definition
    workers: list[Worker[..., Any]]


def compile_plan(declared: Declarations) -> Compiled:
    compiler = _PlanCompiler(declared)
    return Compiled(_loaded(compiler.document()), compiler.workers)


class _PlanCompiler:
    def __init__(self, declared: Declarations) -> None:
        self._declared = declared
        self._mistakes = Mistakes()
        self._subject = f'plan "{declared.plan["name"]}"'
        self.workers: list[Worker[..., Any]] = []
        with self._mistakes.of(self._subject, declared.plan.site):
            self._facts = Facts(declared)
            self._facts.check_names(self._mistakes)
        self._mistakes.raise_if_any()

    def document(self) -> Located:
        declared, plan = self._declared, self._declared.plan
        heads = self._each([plan], self._subject, _head)
        recall = self._one(declared.recall, "recall", recall_of)
        remember = self._each(declared.remember, "remember", remember_of)
        spec = Located(
            plan.site,
            strict=True,
            input=self._one([plan], self._subject, lambda said, _: input_schema(said["input"])),
            signals=self._each(declared.signals, "signal", _signal),
            **self._steps(),
            goals=self._each(declared.goals, "goal", _goal),
            completion=_completion(declared),
            cbr=self._one(declared.precedents, "precedents", precedents_of),
        )
        self._mistakes.raise_if_any()
        episodic = Located(plan.site, memory=recall, remember=remember) or None
        return Located(plan.site, **heads[0], episodic=episodic, spec=spec).called(self._subject)

    def _each(
        self, statements: list[Statement], noun: str, build: Callable[[Statement, Facts], Json]
    ) -> list[Json]:
        built = []
        for said in statements:
            is_named = noun in ("signal", "goal")
            subject = f'{noun} "{said["name"]}"' if is_named else noun
            with self._mistakes.of(subject, said.site):
                keys = build(said, self._facts)
                built.append(keys.called(subject) if isinstance(keys, Located) else keys)
        return built

    def _one(
        self, statements: list[Statement], noun: str, build: Callable[[Statement, Facts], Json]
    ) -> Json:
        for said in statements[1:]:
            first = statements[0].site.line
            self._mistakes.add(said.site, f"a plan has one {noun}(), and that is on line {first}.")
        return next(iter(self._each(statements[:1], noun, build)), None)

    def _steps(self) -> dict[str, list[Located]]:
        bindings, capabilities = [], list[Located]()
        for step in self._declared.steps:
            with self._mistakes.of(step.subject, step.site):
                compiler = StepCompiler(self._declared, self._facts, step)
                bindings.append(compiler.binding().called(step.subject))
                capabilities += (each.called(step.subject) for each in compiler.capabilities)
                self.workers += compiler.workers
        waits = {each["name"]: [*each["needs"], *each.get("uses", ())] for each in bindings}
        if cycle := cycle_in(waits):
            first = self._facts.steps[cycle[0]]
            self._mistakes.add(first.site, f"{first.subject}: {cycle_in_words(cycle)}")
        return {"capabilities": capabilities, "bindings": bindings}


def _head(plan: Statement, facts: Facts) -> Located:
    reading, settings = Reading(facts, waits=False), as_json(plan["semantic"])
    if not isinstance(settings, dict | None):
        raise Mistake("semantic= takes a Pydantic model, a dataclass or a dict.")
    return Located(
        plan.site,
        **{key: plan[key] for key in ("namespace", "name", "version", "title")},
        label=plan["label"] and reading.title(plan["label"]),
        fields=values_of(plan["fields"], "fields", reading.measure),
        subjects=[reading.text(each) for each in plan["subjects"]],
        semanticData=settings,
    )


def _signal(said: Statement, facts: Facts) -> Located:
    return Located(said.site, path=said["name"], schema=schema_of(said["type"]) or None)


def _goal(said: Statement, facts: Facts) -> Located:
    reading = Reading(facts)
    condition = reading.condition(said["condition"])
    return Located(
        said.site,
        name=said["name"],
        **reading.prerequisites(),
        condition=condition,
        wording=wording(said["condition"]),
    )


def _completion(declared: Declarations) -> dict[str, Json]:
    completion: dict[str, Json] = {"settled": True}
    for goal in declared.goals:
        end = completion.setdefault("failure" if goal["failure"] else "success", {"anyOf": []})
        end["anyOf"].append(goal["name"])
    return completion


def _loaded(document: Located) -> Definition:
    file, files = document.site.file, dict[int, str]()
    root = as_nodes(document, 1, files)
    try:
        return build_definition(
            root,
            source=as_yaml(document),
            file=file,
            name_of=partial(name_of, document),
            file_of=partial(file_of, document),
        )
    except DefinitionError as error:
        # A definition has one file, and a plan may be declared in several.
        place = re.compile(rf"^{re.escape(file)}:(\d+):", re.MULTILINE)
        message = place.sub(lambda at: f"{files.get(int(at[1]), file)}:{at[1]}:", str(error))
        raise DefinitionError(message) from None
