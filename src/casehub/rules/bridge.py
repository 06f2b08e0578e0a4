"""From a case's panels to typed facts, and from concluded facts back to JSON."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from casehub import InvalidInput
from casehub.expr import Expression, ExpressionError, ExpressionSyntaxError, compile_expression
from casehub.rules.engine import RuleError
from casehub.rules.facts import Fact, FactMismatch, FactType
from casehub.values import Json, encode, show_path

_STANDARD_PANELS = frozenset({"working", "semantic", "episodic", "system"})


class WorkingMemoryBridge:
    """Which expression gives which facts, and which facts are the rules' answer.

    A fact type is a dataclass. Its expression sees the panels, as a guard does, and gives an object
    (one fact), a list of objects, or null (none). The engine is told the types, so a rule file
    declares none of them.
    """

    def __init__(self, facts: Mapping[type, str], *, conclusions: Iterable[type]) -> None:
        self._sources = [(FactType.of(declared), source) for declared, source in facts.items()]
        self.conclusions = tuple(map(FactType.of, conclusions))
        if not self.conclusions:
            raise InvalidInput("A bridge needs at least one type of conclusion.")
        named: dict[str, FactType] = {}
        for fact_type in (*(fact_type for fact_type, _ in self._sources), *self.conclusions):
            if named.setdefault(fact_type.name, fact_type) != fact_type:
                raise InvalidInput(f"Two different fact types are named {fact_type.name}.")
        self.types = tuple(named.values())
        for fact_type, source in self._sources:
            _compile(source, fact_type.name, _STANDARD_PANELS)

    def facts(self, panels: Mapping[str, Json]) -> dict[str, list[Fact]]:
        """The facts that `panels` give, by the name of their type."""
        names = _STANDARD_PANELS.union(panels)
        return {
            fact_type.name: _facts(fact_type, _compile(source, fact_type.name, names), panels)
            for fact_type, source in self._sources
        }

    def result(self, concluded: Mapping[str, Sequence[Fact]]) -> dict[str, list[Fact]]:
        """Checked, and sorted so that an engine's order of firing does not show."""
        result = {}
        for fact_type in self.conclusions:
            try:
                facts = [fact_type.fit(fact) for fact in concluded[fact_type.name]]
            except FactMismatch as misfit:
                place = fact_type.name + show_path(misfit.path)
                raise RuleError(f"The rules concluded that {place} {_cause(misfit)}.") from None
            result[fact_type.name] = sorted(facts, key=encode)
        return result


@lru_cache(maxsize=1024)
def _compile(source: str, name: str, panels: frozenset[str]) -> Expression:
    try:
        return compile_expression(source, panels=panels, label=f"The {name} facts")
    except ExpressionSyntaxError as error:
        raise RuleError(f"The expression for the {name} facts is not valid: {error}.") from None


def _facts(fact_type: FactType, expression: Expression, panels: Mapping[str, Json]) -> list[Fact]:
    try:
        value = expression.value(panels)
    except ExpressionError as error:
        raise RuleError(str(error)) from None
    if value is None:
        return []
    several = isinstance(value, list)
    facts: list[Fact] = []
    try:
        for element in value if several else [value]:
            facts.append(fact_type.fit(element))
    except FactMismatch as misfit:
        place = _place(expression.source, (len(facts), *misfit.path) if several else misfit.path)
        raise RuleError(f"A {fact_type.name} cannot be made: {place} {_cause(misfit)}.") from None
    return facts


def _place(source: str, path: tuple[str | int, ...]) -> str:
    """An expression that gives the value."""
    source = " ".join(source.split())
    if not path:
        return source
    if all(key.isidentifier() for key in source.split(".")[1:]) and source.startswith("."):
        steps = show_path(path)
        return source + (steps[1:] if isinstance(path[0], int) else steps)
    return f"{source} | {show_path(path)}"


def _cause(misfit: FactMismatch) -> str:
    seen = "null or missing" if misfit.value is None else f"{misfit.value!r:.80}"
    return f"is {seen}, but must be {misfit.expected}"
