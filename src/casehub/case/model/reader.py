"""What a binding's expressions say about a context."""

import operator
from collections.abc import Mapping
from typing import TypeAlias

from casehub.case.model import ledger
from casehub.case.model.panels import Panels, lookup
from casehub.case.model.state import Item, State
from casehub.definition import Binding, ExpectedSignal
from casehub.errors import CasehubError
from casehub.expr import Expression, ExpressionError, PathSet
from casehub.values import Json, fingerprint, show, whole

Variables: TypeAlias = Mapping[str, Json] | None

_SINGLE: Mapping[str, Json] = {"": None}
_LISTS_KEPT = 3


class Unusable(CasehubError):
    """An expression ran, but its value does not fit where it is needed."""

    def __init__(self, expression: Expression, value: Json, wanted: str) -> None:
        super().__init__(
            f"{expression.label}: `{expression.source}` must give {wanted}, not {show(value)}."
        )


def guard_holds(binding: Binding, panels: Panels) -> bool:
    for clause in binding.guard:
        found = clause.value(panels)
        if found is None or found is False:
            return False
    return True


def is_expected(signal: ExpectedSignal, panels: Panels) -> bool:
    """Not if its `when` fails: that refuses the signal, and shows the case as stalled."""
    try:
        return signal.when is None or signal.when.holds(panels)
    except CasehubError:
        return False


def before_context_write(binding: Binding, state: State, reads: PathSet | None = None) -> Panels:
    """The context as it would be without the binding's own `contextWrite`, at least at `reads`."""
    if not binding.context_write:
        return state.panels
    written = PathSet([path[:2] for path in state.provisional.get(binding.name, ())])
    if reads is not None and not reads.overlaps(written):
        return state.panels
    own = ledger.less(state.ledger, lambda by: by.provisional and by.binding == binding.name)
    return ledger.replayed(state.panels, own)


def names(expression: Expression, panels: Panels, variables: Variables = None) -> list[str]:
    """The users or entities that an expression gives: one, a list, or none."""
    value = expression.value(panels, variables)
    found = [
        whole(each) for each in (value if type(value) is list else [value]) if each is not None
    ]
    if not all(type(each) in (str, int) for each in found):
        raise Unusable(expression, value, "a name or a list of names")
    return [str(each) for each in found if each != ""]


def text_of(value: Json) -> str:
    return value if type(value) is str else show(value, width=10**9)


class Reader:
    """Evaluates per key of a fan-out, without naming every element again for each."""

    def __init__(self) -> None:
        self._lists: dict[Expression, list[tuple[list[Json], Mapping[str, Json]]]] = {}
        self._guards: dict[tuple[Expression, ...], tuple[list[Json], bool]] = {}
        self.failures: dict[tuple[Expression, ...], tuple[Panels, str]] = {}
        """By guard, the context on which it has failed during this command, and how."""
        self.finished: dict[Expression, tuple[object, object]] = {}
        """By `forEach`, the elements and the items with which a fan-out was last found done."""

    def guard_holds(self, binding: Binding, panels: Panels) -> bool:
        """For `Stages`, which asks in every round and is not told what has changed.

        It is evaluated again only when something that it reads is another object.
        """
        read = [lookup(panels, path) for path in binding.guard_reads]
        known = self._guards.get(binding.guard)
        if known is None or not all(map(operator.is_, known[0], read)):
            known = self._guards[binding.guard] = read, self.try_guard(binding, panels)
        return known[1]

    def try_guard(self, binding: Binding, panels: Panels) -> bool:
        """A guard may take its whole budget to fail, so on one context it fails only once."""
        failure = self.failures and self.failures.get(binding.guard)
        if failure and failure[0] is panels:
            raise ExpressionError(failure[1])
        try:
            return guard_holds(binding, panels)
        except ExpressionError as error:
            self.failures[binding.guard] = panels, str(error)
            raise

    def elements(self, binding: Binding, panels: Panels) -> Mapping[str, Json]:
        """By key. A binding without `forEach` has one, under the empty key."""
        if binding.for_each is None:
            return _SINGLE
        # Values never change in place, so the same objects mean the same list.
        read = [lookup(panels, path) for path in binding.for_each.reads]
        known = self._lists.setdefault(binding.for_each, [])
        for sources, elements in known:
            if all(then is now for then, now in zip(sources, read, strict=True)):
                return elements
        elements = _keyed(binding.for_each, binding.item_key, panels)
        known[:] = [(read, elements), *known[: _LISTS_KEPT - 1]]
        return elements

    def variables(self, binding: Binding, key: str, panels: Panels) -> Variables:
        if binding.for_each is None:
            return None
        return {"item": self.elements(binding, panels).get(key), "key": key}

    def input(self, binding: Binding, key: str, panels: Panels) -> Json:
        return binding.input.value(panels, self.variables(binding, key, panels))

    def shown(self, binding: Binding, item: Item, panels: Panels) -> Json:
        """What a person sees of a task or a gate."""
        if item.offer and item.offer.gate and binding.gate and binding.gate.input:
            return binding.gate.input.value(panels, self.variables(binding, item.key, panels))
        return self.input(binding, item.key, panels)

    def offer_digest(
        self, binding: Binding, key: str, panels: Panels, known: str | None = None
    ) -> str:
        """Stands for all that an answer would be about. A gate answers for its worker's input."""
        inputs = [self.input(binding, key, panels)]
        if binding.gate and binding.gate.input:
            inputs.append(binding.gate.input.value(panels, self.variables(binding, key, panels)))
        return fingerprint(inputs, known)

    def evidence(
        self, binding: Binding, key: str, panels: Panels, known: str | None = None
    ) -> str | None:
        """To compare it with a stored one, pass that as `known`: see `fingerprint`."""
        if binding.evidence is None:
            return None
        value = binding.evidence.value(panels, self.variables(binding, key, panels))
        return fingerprint(value, known)


def _keyed(for_each: Expression, item_key: Expression | None, panels: Panels) -> dict[str, Json]:
    listed = for_each.value(panels)
    if listed is None:
        return {}
    if type(listed) is not list:
        raise Unusable(for_each, listed, "a list")
    if item_key is None:
        return {str(position): element for position, element in enumerate(listed)}
    elements = {}
    for position, element in enumerate(listed):
        key = whole(item_key.value(element, {"item": element, "key": str(position)}))
        if type(key) not in (str, int):
            raise Unusable(item_key, key, "text or a whole number")
        if str(key) in elements:
            raise Unusable(item_key, key, "a key that no other element has")
        elements[str(key)] = element
    return elements
