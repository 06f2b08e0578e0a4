"""A checked definition, as the engine reads it: aliases resolved, defaults filled in.

It is stored as data, under the names of these classes and fields. Rename none. A new field needs a
default, which is what the definitions stored without it mean.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Literal, TypeAlias

from casehub.definition.schedule import Cron, Interval
from casehub.expr import Expression, PathSet
from casehub.values import Json

BUILT_IN_PANELS = ("working", "semantic", "episodic", "system")

Policy: TypeAlias = Literal["REROUTE", "FAULT"]


class Merge(StrEnum):
    LAST_WRITER_WINS = "LAST_WRITER_WINS"
    FIRST_WRITER_WINS = "FIRST_WRITER_WINS"
    FAIL = "FAIL"
    DEEP_MERGE = "DEEP_MERGE"


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Something wrong in a file. A warning has a code."""

    file: str
    line: int
    message: str
    code: str | None = None

    def __str__(self) -> str:
        suffix = f" [{self.code}]" if self.code else ""
        return f"{self.file}:{self.line}: {self.message}{suffix}"


@dataclass(frozen=True, kw_only=True)
class Routing:
    threshold: float
    min_observations: int
    blend: float
    newcomers: bool


@dataclass(frozen=True, kw_only=True)
class Capability:
    """Its projections are on each binding that names it, since a binding may override them."""

    name: str
    line: int
    description: str
    routing: Routing | None


@dataclass(frozen=True, kw_only=True)
class HumanTask:
    title: tuple[str | Expression, ...]
    candidate_groups: tuple[str, ...]
    candidate_users: tuple[str, ...]
    escalate_to: tuple[str, ...]
    exclude_users: Expression | None
    outcomes: tuple[str, ...]
    form: Json
    """As written: None, a JSON Schema, or a map from outcome to one."""
    expires_in: timedelta | Expression | None
    scope: str | Expression | None
    types: tuple[str, ...]
    not_by: tuple[str, ...] = ()
    """Names of bindings."""
    candidate_users_expression: Expression | None = None
    priority: float | Expression = 0


def is_priority(value: Json) -> bool:
    return type(value) in (int, float) and abs(value) < 2**53


@dataclass(frozen=True, kw_only=True)
class Gate:
    task: HumanTask
    when: Expression | None
    input: Expression | None
    """What the approver sees, if not the worker's own input."""


@dataclass(frozen=True, kw_only=True)
class Group:
    id: str
    total: int | None
    """None means as many as have been started."""
    required: int | None
    """None means all of them."""
    cancel_rest: bool


@dataclass(frozen=True, kw_only=True)
class SubCase:
    namespace: str | None
    name: str
    version: str | None
    wait: bool
    max_depth: int
    group: Group | None

    @property
    def reference(self) -> str:
        return f"{self.namespace or ''}/{self.name}@{self.version or ''}"


@dataclass(frozen=True, kw_only=True)
class OutcomePolicy:
    """None is a policy that the binding does not state."""

    on_decline: Policy | None = None
    on_failure: Policy | None = None
    on_expired: Policy | None = None
    max_reroutes: int = 3


@dataclass(frozen=True, kw_only=True)
class Prerequisites:
    """What a binding or a goal waits for."""

    needs: tuple[str, ...]
    """Bindings that must be done."""
    uses: tuple[str, ...]
    """Bindings that must be done or skipped."""
    signals: tuple[tuple[str, ...], ...]
    """Paths, panel first, that must hold a value."""
    deciding: tuple[str, ...]
    """Those of the bindings whose results its guard or condition reads."""

    @cached_property
    def bindings(self) -> tuple[str, ...]:
        return (*self.needs, *self.uses)


@dataclass(frozen=True, kw_only=True)
class Binding:
    name: str
    line: int
    guard: tuple[Expression, ...]
    """Its `filter` and its `when`, as far as it has them."""
    listen_panel: str | None
    schedule: Interval | Cron | None
    after: timedelta | None
    action: Capability | HumanTask | SubCase
    gate: Gate | None
    input: Expression
    output: Expression
    output_panel: str
    context_write: Mapping[str, Json]
    merge: Merge
    policy: OutcomePolicy
    evidence: Expression | None
    once: bool
    for_each: Expression | None
    item_key: Expression | None
    undo: Capability | None = None
    """The work that takes its result back."""
    prerequisites: Prerequisites | None = None
    wording: str = ""
    """What `why` quotes in place of its guard."""

    @property
    def task(self) -> HumanTask | None:
        """What it asks of people, as its work or as its gate."""
        if isinstance(self.action, HumanTask):
            return self.action
        return self.gate.task if self.gate else None

    @cached_property
    def guard_reads(self) -> PathSet:
        return _reads(*self.guard)

    @cached_property
    def input_reads(self) -> PathSet:
        return _reads(self.input, self.for_each, self.gate.input if self.gate else None)

    @cached_property
    def evidence_reads(self) -> PathSet:
        return _reads(self.evidence, self.for_each)

    @cached_property
    def input_reads_by_key(self) -> PathSet:
        return _reads_by_key(self.input, self.for_each, self.gate.input if self.gate else None)

    @cached_property
    def evidence_reads_by_key(self) -> PathSet:
        return _reads_by_key(self.evidence, self.for_each)

    @cached_property
    def exclusion_reads_by_key(self) -> PathSet:
        excluded = self.task.exclude_users if self.task else None
        return _reads_by_key(excluded, self.for_each if excluded else None)

    @cached_property
    def firing_reads(self) -> PathSet:
        return PathSet([*self.guard_reads, *self.input_reads])


def _reads_by_key(*expressions: Expression | None) -> PathSet:
    return PathSet(path for each in expressions if each for path in each.reads_by_key)


def _reads(*expressions: Expression | None) -> PathSet:
    return PathSet(path for each in expressions if each for path in each.reads)


@dataclass(frozen=True, kw_only=True)
class Goal:
    name: str
    line: int
    description: str
    kind: Literal["success", "failure"]
    condition: Expression
    prerequisites: Prerequisites | None = None
    wording: str = ""


@dataclass(frozen=True, kw_only=True)
class Milestone:
    name: str
    line: int
    description: str
    condition: Expression
    entry: Expression | None
    sla: timedelta | None


@dataclass(frozen=True, kw_only=True)
class GoalSet:
    mode: Literal["allOf", "anyOf"]
    goals: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Completion:
    success: GoalSet | None = None
    failure: GoalSet | None = None
    done_when: Expression | None = None
    settled: bool = False


@dataclass(frozen=True, kw_only=True)
class ExpectedSignal:
    path: tuple[str, ...]
    """Panel first."""
    when: Expression | None
    schema: Json = None


@dataclass(frozen=True, kw_only=True)
class Recall:
    domain: str
    entity: Expression
    recent: int
    question: Expression | None
    distinct: bool = False


@dataclass(frozen=True, kw_only=True)
class Remember:
    on: str | None
    """A binding's name, or None for the close of the case."""
    when: Expression | None
    domain: str
    entity: Expression
    text: Expression
    attributes: Mapping[str, Expression]
    key: Expression | None = None


@dataclass(frozen=True, kw_only=True)
class Cbr:
    features: Mapping[str, Expression]
    weights: Mapping[str, float]
    """One for every feature."""
    top_k: int
    min_similarity: float
    vector_weight: float
    domain: str
    case_type: str
    problem: Expression | None
    solution: Expression | None
    similarity: Literal["weighted", "learned"] = "weighted"


@dataclass(frozen=True, kw_only=True, eq=False)
class Definition:
    """What `load_definition` returns."""

    namespace: str
    name: str
    version: str
    title: str
    summary: str
    file: str
    source: str = field(repr=False)
    hash: str = field(repr=False)
    """Of `source` and what it means. Cases are pinned by it."""
    semantic: Mapping[str, Json] = field(repr=False)
    panels: tuple[str, ...] = field(repr=False)
    """The declared ones."""
    subjects: tuple[Expression, ...] = field(repr=False)
    recall: Recall | None = field(repr=False)
    remember: tuple[Remember, ...] = field(repr=False)
    capabilities: Mapping[str, Capability] = field(repr=False)
    bindings: Mapping[str, Binding] = field(repr=False)
    """In file order."""
    goals: tuple[Goal, ...] = field(repr=False)
    milestones: tuple[Milestone, ...] = field(repr=False)
    completion: Completion = field(repr=False)
    signals: tuple[ExpectedSignal, ...] = field(repr=False)
    cbr: Cbr | None = field(repr=False)
    max_firings: int = field(repr=False)
    warnings: tuple[Problem, ...] = field(repr=False)
    strict: bool = field(default=False, repr=False)
    input: Json = field(default=None, repr=False)
    """A JSON Schema, or None."""
    label: tuple[str | Expression, ...] = field(default=(), repr=False)
    fields: Mapping[str, Expression] = field(default_factory=dict, repr=False)

    @cached_property
    def caption_expressions(self) -> tuple[Expression, ...]:
        """Those of `label` and `fields`, which describe a case and decide nothing."""
        inserted = (part for part in self.label if isinstance(part, Expression))
        return (*inserted, *self.fields.values())

    @cached_property
    def retractable(self) -> tuple[Binding, ...]:
        """The bindings whose results can go stale."""
        return tuple(each for each in self.bindings.values() if each.evidence or each.for_each)

    @cached_property
    def entities(self) -> tuple[Expression, ...]:
        """Those that name whom it remembers or recalls things about, each text once."""
        entities = [rule.entity for rule in self.remember]
        entities += [self.recall.entity] if self.recall else []
        return tuple({entity.source: entity for entity in entities}.values())

    @cached_property
    def remembers_after(self) -> frozenset[str | None]:
        """The bindings after whose results something may be remembered."""
        return frozenset(rule.on for rule in self.remember)

    @cached_property
    def routes_by_trust(self) -> bool:
        return any(capability.routing for capability in self.capabilities.values())

    @cached_property
    def dependents(self) -> tuple[tuple[Binding, Prerequisites], ...]:
        """The bindings that have prerequisites, each after those that it waits for."""
        found = {name: b.prerequisites for name, b in self.bindings.items() if b.prerequisites}
        order = TopologicalSorter({name: each.bindings for name, each in found.items()})
        return tuple((self.bindings[name], found[name]) for name in order.static_order())

    @cached_property
    def has_stages(self) -> bool:
        goals_wait = any(goal.prerequisites for goal in self.goals)
        return bool(self.dependents) or goals_wait or self.completion.settled

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}/{self.name}"


def version_order(definition: Definition) -> tuple[list[int], bool, str]:
    """1.10 comes after 1.9, and 2.0-rc1 before 2.0."""
    release, _, label = definition.version.partition("-")
    return [int(number[:100]) for number in re.findall(r"[0-9]+", release)], not label, label
