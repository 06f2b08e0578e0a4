"""`CasePlan`: a case as typed functions, whose parameters say what each one needs."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, Unpack, overload

from casehub.definition import Definition
from casehub.definition.model import version_order
from casehub.errors import DefinitionError
from casehub.jobs.options import Seconds
from casehub.jobs.worker import Worker
from casehub.plans.conditions.source import Source
from casehub.plans.declarations import (
    Declarations,
    Formula,
    Names,
    Statement,
    SubCaseStep,
    TaskStep,
    WorkerOptions,
    WorkerStep,
    written,
)
from casehub.plans.mistakes import Site

if TYPE_CHECKING:
    from casehub.plans.assembly.compiler import Compiled

Input = TypeVar("Input")
Function = TypeVar("Function", bound=Callable[..., object])
T = TypeVar("T")


class CasePlan(Generic[Input]):
    """A kind of case. Its facts are the fields of `input`, its signals, and its steps' results.

    Nothing is checked until `definition` is read, as `open_hub` does, so order does not matter.
    """

    def __init__(
        self,
        name: str,
        *,
        input: type[Input],
        namespace: str = "default",
        version: str = "0",
        title: str = "",
        label: str | None = None,
        fields: Mapping[str, Formula] | None = None,
        subjects: Formula | Sequence[Formula] = (),
        semantic: object = None,
    ) -> None:
        listed = subjects if isinstance(subjects, list | tuple) else [subjects]
        about = {"name": name, "namespace": namespace, "version": version, "title": title}
        about_cases = {
            "label": label,
            "fields": written(fields or {}),
            "subjects": [*map(written, listed)],
        }
        given = {"input": input, "semantic": semantic}
        self._declared = Declarations(Statement(_caller(), {**about, **about_cases, **given}))
        self._children: list[CasePlan[Any]] = []
        self._compiled: Compiled | None = None

    def __repr__(self) -> str:
        return f"<plan {self.name}>"

    @property
    def name(self) -> str:
        return str(self._declared.plan["name"])

    @property
    def definition(self) -> Definition:
        """What it compiles to. `DefinitionError` lists all its mistakes, one a line."""
        return self._compile().definition

    @overload
    def worker(self, function: Function, /, **options: Unpack[WorkerOptions]) -> Function: ...

    @overload
    def worker(self, /, **options: Unpack[WorkerOptions]) -> Callable[[Function], Function]: ...

    def worker(self, function: Any = None, /, **options: Unpack[WorkerOptions]) -> Any:
        """Make a function a step. Its parameters name facts, and its name is that of its result.

        A parameter with a default may be skipped. With `each`, the first one is an element of that
        fact, and the result is a dict by `key`. The function itself is left as it is.
        """
        site, frame = _caller(), sys._getframe(1)
        local_names = {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)

        def declare(function: Function) -> Function:
            if not callable(function):
                raise DefinitionError(
                    f"{site.file}:{site.line}: a worker is a function, not {function!r:.60}. "
                    "To give it another name, write name=."
                )
            rest: dict[str, Any] = dict(options)
            step = WorkerStep(
                name=rest.pop("name", getattr(function, "__name__", type(function).__name__)),
                site=site,
                function=Source(function),
                local_names=local_names,
                once=rest.pop("once", False),
                **{key: written(rest.pop(key, None)) for key in _OF_A_STEP},
                options=rest,
            )
            self._add(self._declared.steps, step)
            return function

        return declare if function is None else declare(function)

    def task(
        self,
        name: str,
        answer: type,
        *,
        title: str | None = None,
        shows: Names = (),
        when: Formula | None = None,
        groups: Names = (),
        users: Names | Callable[..., object] = (),
        not_by: Names = (),
        due: Seconds | Callable[..., object] | None = None,
        escalate_to: Names = (),
        priority: float | Callable[..., object] | None = None,
        each: Formula | None = None,
        key: Formula | None = None,
        after: Seconds | None = None,
    ) -> None:
        """Ask a person. The field `outcome` of `answer` gives the buttons, the rest the form."""
        people = {"groups": groups, "users": users, "not_by": not_by, "escalate_to": escalate_to}
        offer = written(
            {"title": title, "shows": shows, "due": due, "priority": priority, **people}
        )
        firing = written({"when": when, "each": each, "key": key, "after": after})
        step = TaskStep(name=name, site=_caller(), answer=answer, offer=offer, **firing)
        self._add(self._declared.steps, step)

    def sub_case(
        self,
        name: str,
        plan: "CasePlan[Any] | str",
        *,
        input: Formula | None = None,
        result: str | None = None,
        when: Formula | None = None,
        each: Formula | None = None,
        key: Formula | None = None,
        after: Seconds | None = None,
    ) -> None:
        """Run another plan, or a definition by its name, and keep its facts, or the one `result`.

        The fields of its input name facts, as parameters do, unless `input` gives a dict.
        """
        child = plan._declared if isinstance(plan, CasePlan) else plan
        rest = written({"input": input, "when": when, "each": each, "key": key, "after": after})
        step = SubCaseStep(name=name, site=_caller(), child=child, result=result, **rest)
        self._add(self._declared.steps, step)
        if isinstance(plan, CasePlan):
            self._children.append(plan)

    def signal(self, name: str, type: object) -> None:
        """Declare a fact that comes from outside, by `case.signal(name, value)`."""
        self._add(self._declared.signals, Statement(_caller(), {"name": name, "type": type}))

    def goal(self, name: str, condition: Formula, *, failure: bool = False) -> None:
        """A failure goal ends the case at once. Of the others, one must hold for it to complete."""
        self._state(self._declared.goals, name=name, condition=condition, failure=failure)

    def recall(
        self,
        domain: str,
        *,
        about: Formula,
        recent: int = 10,
        question: Formula | None = None,
        distinct: bool = False,
    ) -> None:
        """At the start, recall memories about an entity into the fact `memory`."""
        self._state(
            self._declared.recall,
            domain=domain,
            about=about,
            recent=recent,
            question=question,
            distinct=distinct,
        )

    def remember(
        self,
        domain: str,
        *,
        about: Formula,
        text: Formula,
        when: Formula | None = None,
        on: str | None = None,
        attributes: Mapping[str, Formula] | None = None,
        key: Formula | None = None,
    ) -> None:
        """Store a memory about an entity when the case ends, or `on` the result of a step."""
        self._state(
            self._declared.remember,
            domain=domain,
            about=about,
            text=text,
            when=when,
            on=on,
            attributes=attributes or {},
            key=key,
        )

    def precedents(
        self,
        features: Mapping[str, Formula] | None = None,
        *,
        weights: Mapping[str, float] | None = None,
        similarity: Literal["weighted", "learned"] = "weighted",
        top_k: int = 5,
        min_similarity: float = 0,
        problem: Formula | None = None,
        vector_weight: float = 0,
        solution: Formula | None = None,
        case_type: str | None = None,
        domain: str = "precedents",
    ) -> None:
        """At the start, find similar closed cases for the facts `precedents` and `suggestion`."""
        self._state(
            self._declared.precedents,
            features=features or {},
            weights=weights,
            similarity=similarity,
            top_k=top_k,
            min_similarity=min_similarity,
            problem=problem,
            vector_weight=vector_weight,
            solution=solution,
            case_type=case_type,
            domain=domain,
        )

    def _state(self, statements: list[Statement], /, **arguments: object) -> None:
        self._add(statements, Statement(_caller(), written(arguments)))

    def _add(self, declarations: list[T], declaration: T) -> None:
        declarations.append(declaration)
        self._compiled = None

    def _compile(self) -> "Compiled":
        if self._compiled is None:
            # It imports Pydantic, which is slow, and which a hub with no plan does without.
            from casehub.plans.assembly.compiler import compile_plan

            self._compiled = compile_plan(self._declared)
        return self._compiled


_OF_A_STEP = ("when", "each", "key", "after", "undo", "gate", "every", "timezone")


def _caller() -> Site:
    frame = sys._getframe()
    # A call of `CasePlan[Start](…)` comes by way of `typing`.
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "typing"):
        frame = frame.f_back
    return Site(frame.f_code.co_filename, frame.f_lineno)


def with_sub_plans(plans: Iterable[CasePlan[Any]]) -> list[CasePlan[Any]]:
    """These, and all that they may start, however deep."""
    family = list(dict.fromkeys(plans))
    for plan in family:
        family += [child for child in dict.fromkeys(plan._children) if child not in family]
    return family


def workers_of(plans: Iterable[CasePlan[Any]]) -> list[Worker[..., Any]]:
    """Where two versions of a plan have the same step, the higher one does the work."""
    ordered = sorted(plans, key=lambda plan: version_order(plan.definition))
    return list({each.name: each for plan in ordered for each in plan._compile().workers}.values())
