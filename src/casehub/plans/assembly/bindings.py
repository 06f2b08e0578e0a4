"""One step of a plan as a binding, with the capabilities and the workers that it calls for."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Optional

from casehub.jobs.worker import Worker
from casehub.plans.assembly.document import Located
from casehub.plans.assembly.facts import ANSWERER, Facts
from casehub.plans.assembly.fan_out import fan_out_of, in_list_order, variables_of
from casehub.plans.assembly.offers import duration, mapping_of, offer_of
from casehub.plans.assembly.reading import Reading, check_fit, object_of, wording
from casehub.plans.assembly.schemas import check_result, outcomes_and_form
from casehub.plans.assembly.signatures import REQUIRED, WORK, Parameter, parameters_of, result_of
from casehub.plans.assembly.workers import Argument, plan_worker
from casehub.plans.conditions.source import Source
from casehub.plans.conditions.terms import bare, step
from casehub.plans.declarations import Declarations, Step, SubCaseStep, TaskStep, WorkerStep
from casehub.plans.kinds import NO_DEFAULT, Kind, kind_of, misfit
from casehub.plans.mistakes import Mistake, suggestion
from casehub.values import Json


class StepCompiler:
    def __init__(self, declared: Declarations, facts: Facts, declaration: Step) -> None:
        self._declared = declared
        self._facts = facts
        self._step = declaration
        self._fact = facts[declaration.name]
        self._reading = Reading(facts)
        self._fan_out = fan_out_of(declaration, facts, self._reading)
        self.capabilities: list[Located] = []
        self.workers: list[Worker[..., Any]] = []

    def binding(self) -> Located:
        declaration, reading, fan_out = self._step, self._reading, self._fan_out
        guard = None if declaration.when is None else reading.condition(declaration.when)
        if fan_out:
            reading.variables = variables_of(fan_out)
            reading.evidence[fan_out.element.jq] = None
        action = self._action()
        after = declaration.after
        return Located(
            declaration.site,
            name=declaration.name,
            **reading.prerequisites(),
            when=guard,
            wording=wording(declaration.when),
            after=None if after is None else duration(after, "after="),
            forEach=fan_out and fan_out.for_each,
            itemKey=fan_out and fan_out.item_key,
            evidence=reading.evidence_jq(),
            **action,
        )

    def _action(self) -> dict[str, Json]:
        match self._step:
            case WorkerStep() as declaration:
                return self._work(declaration)
            case TaskStep() as declaration:
                return {"humanTask": self._task(declaration)}
        assert isinstance(self._step, SubCaseStep)
        return {"subCase": self._sub_case(self._step)}

    def _output(self, result: str = ".") -> str:
        return object_of({self._fact.name: f"{{($key): {result}}}" if self._fan_out else result})

    def _input(
        self, keyed: dict[str, Parameter], blame: Callable[[str], AbstractContextManager[None]]
    ) -> tuple[str, dict[str, Kind]]:
        """jq for an object with each parameter's value under its key, and each value's kind."""
        always: dict[str, str] = {}
        kinds: dict[str, Kind] = {}
        at_times = []
        for key, parameter in keyed.items():
            with blame(parameter.name):
                if self._fan_out and not kinds:
                    element = self._fan_out.element
                    check_fit(parameter, element.kind, "an element of each=")
                    always[key], kinds[key] = element.jq, element.kind
                    continue
                fact, only_if = self._reading.argument(parameter)
                jq, kinds[key] = in_list_order(fact, self._facts), fact.kind
            if jq != fact.jq:
                # Objects are equal whatever their order, which the work may yet depend on.
                self._reading.evidence[f"({jq} // {{}} | keys_unsorted)"] = None
            if only_if:
                at_times.append(f"(if {only_if} then {object_of({key: jq})} else {{}} end)")
            else:
                always[key] = jq
        if self._fan_out and not kinds:
            raise Mistake("with each=, the first parameter takes an element, and there is none.")
        return " + ".join([object_of(always), *at_times]), kinds

    # Workers

    def _work(self, declaration: WorkerStep) -> dict[str, Json]:
        source, names = declaration.function, declaration.local_names
        parameters = {each.name: each for each in parameters_of(source, names)}
        takes_work = parameters.pop(WORK, None) is not None
        given, kinds = self._input(parameters, source.blaming)
        arguments = {
            name: Argument(_annotation(each, kinds[name])) for name, each in parameters.items()
        }
        capability = self._declared.capability(declaration.name)
        result = result_of(source, names)
        check_result(result)
        self._offer(
            plan_worker(
                capability,
                source.function,
                arguments,
                result,
                declaration.options,
                takes_work=takes_work,
            ),
            inputProjection=given,
            outputProjection=self._output(),
        )
        return {
            "capability": capability,
            "once": declaration.once or None,
            "undo": declaration.undo and self._undo(declaration, arguments, result),
            "gate": None if declaration.gate is None else self._gate(declaration.gate),
            "on": _trigger(declaration),
        }

    def _offer(self, worker: Worker[..., Any], **projections: str) -> None:
        self.workers.append(worker)
        self.capabilities.append(Located(self._step.site, name=worker.capability, **projections))

    def _undo(self, declaration: WorkerStep, given: dict[str, Argument], result: Any) -> str:
        """It may take what the work was given, its result, and the reason."""
        source = declaration.undo
        if not isinstance(source, Source):
            raise Mistake(f"undo= takes a function, not {source!r:.60}.")
        offered = {
            "reason": Argument(str),
            **{name: Argument(each.annotation, "input") for name, each in given.items()},
            **dict.fromkeys(("result", declaration.name), Argument(result, key="result")),
        }
        parameters = {each.name: each for each in parameters_of(source, declaration.local_names)}
        takes_work, arguments = parameters.pop(WORK, None) is not None, {}
        for name, each in parameters.items():
            with source.blaming(name):
                if name not in offered:
                    raise Mistake(f'its undo is given no "{name}". {suggestion(name, offered)}')
                kind = kind_of(offered[name].annotation)
                check_fit(each, kind, f'the "{name}" of the work')
            arguments[name] = offered[name]._replace(annotation=_annotation(each, kind))
        capability = self._declared.capability(f"{declaration.name}.undo")
        options = {k: v for k, v in declaration.options.items() if k != "executor"}
        self._offer(
            plan_worker(capability, source.function, arguments, Any, options, takes_work=takes_work)
        )
        return capability

    def _gate(self, gate: Any) -> dict[str, Json]:
        if not isinstance(gate, dict):
            raise Mistake(
                f'gate= takes a dict, such as {{"groups": ["finance"]}}, not {gate!r:.60}.'
            )
        shown = self._reading.aside()
        return Located(
            self._step.site,
            **offer_of(gate, self._facts, self._reading, shown),
            when=self._reading.condition(gate["when"]) if "when" in gate else None,
            inputMapping=mapping_of(gate["shows"], shown) if "shows" in gate else None,
        )

    # Tasks and sub-cases

    def _task(self, declaration: TaskStep) -> dict[str, Json]:
        outcomes, form = outcomes_and_form(declaration.answer)
        known = {each.key for each in kind_of(declaration.answer).fields.values()}
        # The engine adds these to an answer, and a model may forbid keys that it does not have.
        added = [step(key) for key in ("outcome", ANSWERER) if key not in known]
        is_closed = form.get("additionalProperties") is False
        return Located(
            declaration.site,
            **offer_of(declaration.offer, self._facts, self._reading, self._reading),
            outcomes=outcomes,
            form=form if form["properties"] or is_closed else None,
            inputMapping=mapping_of(declaration.offer["shows"], self._reading),
            outputMapping=self._output(f"del({', '.join(added)})" if is_closed and added else "."),
        )

    def _sub_case(self, declaration: SubCaseStep) -> dict[str, Json]:
        child, result = declaration.child, declaration.result
        if isinstance(child, Declarations):
            which = {key: child.plan[key] for key in ("namespace", "name", "version")}
            result = result and Facts(child)[result].jq
        elif isinstance(child, str):
            which = dict(zip(("name", "namespace"), reversed(child.split("/", 1)), strict=False))
            result = result and step(result)
        else:
            raise Mistake(f"a sub-case is a CasePlan or a definition's name, not {child!r:.60}.")
        given, output = self._child_input(declaration), self._output(result or ".")
        return {**which, "inputMapping": given, "outputMapping": output}

    def _child_input(self, declaration: SubCaseStep) -> str:
        if declaration.input is not None:
            given = self._reading.value(declaration.input)
            if given.kind.sort not in ("dict", "record", "any"):
                raise Mistake(f"input= must give a dict, not {given.kind}.")
            if isinstance(declaration.child, Declarations):
                wanted = kind_of(declaration.child.plan["input"])
                if cause := misfit(wanted, given.kind.solid):
                    raise Mistake(f"input= does not give a {wanted}: {cause}.")
            return bare(given.jq)
        if not isinstance(declaration.child, Declarations):
            raise Mistake("only a plan says what its input is, so this sub-case needs input=.")
        keyed = {
            field.key: Parameter(
                name,
                field.kind.annotation,
                REQUIRED if field.default is NO_DEFAULT else field.default,
            )
            for position, (name, field) in enumerate(Facts(declaration.child).input.items())
            if field.default is NO_DEFAULT
            or name in self._facts
            or (self._fan_out and not position)
        }
        return self._input(keyed, _in_the_input)[0]


@contextmanager
def _in_the_input(name: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(f'for the field "{name}" of its input, {mistake}', mistake.site) from None


def _annotation(parameter: Parameter, given: Kind) -> Any:
    """A parameter with no type of its own has that of its value."""
    if parameter.annotation is not Any or given.annotation is Any:
        return parameter.annotation
    return Optional[given.annotation]  # noqa: UP045 - it may be no class


def _trigger(declaration: WorkerStep) -> dict[str, Json] | None:
    every, zone = declaration.every, declaration.timezone
    if isinstance(every, str):
        return {"schedule": Located(declaration.site, cron=every, timezone=zone)}
    if zone is not None:
        raise Mistake('timezone= goes with a cron line, as in every="30 9 * * *".')
    if every is None:
        return None
    if not every:
        raise Mistake("every= must be longer than zero.")
    return {"schedule": {"every": duration(every, "every="), "from": "guard"}}
