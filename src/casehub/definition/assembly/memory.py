"""Reads what a case recalls, remembers and learns from."""

from collections.abc import Collection

from casehub.definition.assembly.scope import Scope
from casehub.definition.model import Cbr, Recall, Remember
from casehub.definition.report import advice
from casehub.definition.syntax.shapes import Section
from casehub.expr import Expression
from casehub.values import show

_CLOSE = "close"


def read_recall(section: Section, context: Scope) -> Recall:
    return Recall(
        domain=section["domain"],
        entity=context.required(section, "entityId"),
        recent=section["recent"],
        question=context.optional(section, "question"),
        distinct=section["distinct"],
    )


def read_remember(section: Section, context: Scope, bindings: Collection[str]) -> Remember:
    on = section["on"]
    if on == _CLOSE and on in bindings:
        section.refuse("on", '"close" means the end of the case. Rename the binding "close".')
    elif on != _CLOSE and on not in bindings:
        section.refuse("on", f"{show(on)} is not a binding. {advice(on, [_CLOSE, *bindings])}")
    return Remember(
        on=None if on == _CLOSE else on,
        when=context.optional(section, "when"),
        domain=section["domain"],
        entity=context.required(section, "entityId"),
        text=context.required(section, "text"),
        attributes=_by_name(section, "attributes", context),
        key=context.optional(section, "key"),
    )


def read_cbr(section: Section, context: Scope, definition: str) -> Cbr:
    features, weights = section["features"] or {}, section["weights"] or {}
    if section.values.get("features", {}) == {} and "problem" not in section:
        section.refuse("features", "name at least one, or give a problem to compare cases by.")
    for name in (name for name in weights if name not in features):
        section.refuse("weights", f"{show(name)} is not a feature. {advice(name, features)}")
    return Cbr(
        features=_by_name(section, "features", context),
        weights={name: weights.get(name, 1.0) for name in features},
        top_k=section["topK"],
        min_similarity=section["minSimilarity"],
        vector_weight=section["vectorWeight"],
        domain=section["domain"],
        case_type=section["caseType"] or definition,
        problem=context.optional(section, "problem"),
        solution=context.optional(section, "solution"),
        similarity=section["similarity"],
    )


def _by_name(section: Section, key: str, context: Scope) -> dict[str, Expression]:
    return {name: context.compile(code) for name, code in (section[key] or {}).items() if code}
