"""A compiled expression: its value, what it reads, and why it is false."""

# mypy: allow-untyped-calls

import math
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache

from purejq import JqError
from purejq.compiler import Env

from casehub.budget.meter import METER, STEPS, spend_on_repeats
from casehub.expr.analysis.clauses import Clause, Condition
from casehub.expr.analysis.projection import Projection
from casehub.expr.analysis.reads import Reading, reads_by_key
from casehub.expr.analysis.uses import Usage, Use
from casehub.expr.builtins.arithmetic import NonFinite
from casehub.expr.errors import ExpressionError, ExpressionSyntaxError
from casehub.expr.evaluation.program import program
from casehub.expr.paths import Path
from casehub.expr.syntax.panels import CONTEXT, WORKING, Rooted
from casehub.expr.syntax.parser import Syntax
from casehub.expr.syntax.tree import IDENTITY, Node, levels
from casehub.expr.syntax.vocabulary import check_names, expand
from casehub.values import Json, show, show_path, storable

_DEEPEST_TREE = 100
_DEEPEST_VALUE = 300
_MOST_SHOWN = 6
# With these, the data decides how deep the result is.
_NESTING = frozenset({"reduce", "foreach", "setpath", "getpath", "fromjson", "walk"})
# With these, the data decides how often the result holds the same part.
_REPEATING = _NESTING | {"iterate", "map", "recurse", "_upto"}
_MATCHING = frozenset({"test", "_matches", "_split", "_substitute"})

Variables = Mapping[str, Json] | None

# A capability's projections are compiled once by themselves, and again for each binding.
_parsed = lru_cache(maxsize=512)(Syntax)


def compile_expression(
    source: str,
    *,
    panels: Collection[str] | None,
    variables: Collection[str] = (),
    label: str = "",
) -> "Expression":
    """Compile jq, or raise `ExpressionSyntaxError`.

    With `panels`, the data is a context, `{panel: dict}`; with None it is a plain value.
    `variables` are names without `$`. `label` says where the expression stands, for errors.
    """
    if not isinstance(source, str):
        raise ExpressionSyntaxError(f"an expression is text, not {type(source).__name__}")
    try:
        return Expression(source, panels, variables, label)
    except RecursionError:
        raise ExpressionSyntaxError("the expression is nested too deep") from None


class Expression:
    """Made by `compile_expression`. It never changes, and any thread may use it."""

    def __init__(
        self, source: str, panels: Collection[str] | None, variables: Collection[str], label: str
    ) -> None:
        self.source = source
        self.label = label
        self.panels = None if panels is None else frozenset(panels)
        self.variables = frozenset(variables)
        self._syntax = _parsed(source)
        check_names(self._syntax.tree, self.variables)
        tree = expand(self._syntax.tree)
        rooted = None if panels is None else Rooted(tree, panels)
        tree = rooted.tree if rooted else tree
        nodes = list(levels(tree))
        if len(nodes) > _DEEPEST_TREE:
            raise ExpressionSyntaxError("the expression is nested too deep")

        self.bare_keys = frozenset(rooted.bare_keys if rooted else ())
        self.names_working = rooted.names_working if rooted else False
        self.is_whole = tree == IDENTITY

        reading = Reading(tree, (WORKING,) if rooted else ())
        self.reads = reading.paths
        self.reads_by_key = self.reads
        """Finer than `reads`, for `PathSet.keys_reached_by`."""
        if rooted and "key" in self.variables and "$key" in source:
            self.reads_by_key = reads_by_key(tree, (WORKING,))
        self.comparisons = tuple(reading.comparisons)

        projection = Projection(self._syntax.tree)
        self.places = projection.places
        self.first_key = projection.first_key
        self.written = projection.written

        self._tree = tree
        self._run = program(tree)
        kinds = {node[1] if node[0] == "call" else node[0] for level in nodes for node in level}
        self._has_variables = "var" in kinds
        self._may_nest = not _NESTING.isdisjoint(kinds)
        self._may_repeat = not _REPEATING.isdisjoint(kinds)
        self._has_patterns = not _MATCHING.isdisjoint(kinds)
        self._clauses: dict[str, Expression] = {}

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    def value(self, data: Json, variables: Variables = None) -> Json:
        """Its one value, or None if it gives none. The value may share parts with `data`."""
        finite, METER.left = NonFinite.latest, STEPS
        if self._has_patterns:
            METER.patterns = set()
        try:
            scope = None
            if self._has_variables:
                scope = Env(None, {CONTEXT: data, **variables} if variables else {CONTEXT: data})
            result = self._run(data if self.panels is None else data.get(WORKING), scope)
            if self._may_repeat:
                spend_on_repeats(result)
            if self._may_nest or NonFinite.latest is not finite:
                return _finished(result, _DEEPEST_VALUE)
            return result
        except Exception as error:
            raise ExpressionError(self._report(error, data, variables)) from None

    def holds(self, data: Json, variables: Variables = None) -> bool:
        """True unless it gives `false`, `null` or nothing."""
        result = self.value(data, variables)
        return result is not None and result is not False

    def failing(self, data: Json, variables: Variables = None) -> list[Clause]:
        """The smallest clauses that keep it from holding, or none if it holds. Never raises."""

        source, verdicts = self.source.strip(), dict[str, bool | None]()

        def holds(text: str) -> bool | None:
            # A clause may take its whole budget, and is often the whole expression.
            if text not in verdicts:
                expression = self if text == source else self._clause(text)
                try:
                    verdicts[text] = expression.holds(data, variables)
                except ExpressionError:
                    verdicts[text] = None
            return verdicts[text]

        return [] if holds(source) else self._blamed(holds, data)

    def clauses(self, data: Json) -> list[Clause]:
        """All its smallest clauses, whether or not they hold."""
        return self._blamed(lambda text: False, data)

    def uses(self) -> list[Use]:
        """What it does with the values that it reaches, as far as its text shows."""
        return Usage(self._tree, () if self.panels is None else (WORKING,), _fails).uses

    @cached_property
    def _condition(self) -> Condition:
        return Condition(self._syntax)

    def _blamed(self, holds: Callable[[str], bool | None], data: Json) -> list[Clause]:
        try:
            texts = self._condition.blame(holds)
            clauses = [self._clause(text) for text in texts]
        except ExpressionSyntaxError:
            # The `| not` of a negated clause can tip it over the limit on nesting.
            clauses = []
        return [Clause(each.source.strip(), each._seen(data)) for each in clauses or [self]]

    def _clause(self, text: str) -> "Expression":
        if text not in self._clauses:
            self._clauses[text] = compile_expression(
                text, panels=self.panels, variables=self.variables
            )
        return self._clauses[text]

    def _seen(self, data: Json) -> dict[Path, Json]:
        return {path: _at(data, path) for path in sorted(self.reads)}

    def _report(self, error: Exception, data: Json, variables: Variables) -> str:
        paths = dict.fromkeys(_as_far_as_objects(data, path) for path in sorted(self.reads))
        seen = [(self._as_written(path), _at(data, path)) for path in paths]
        seen += [(f"${name}", value) for name, value in (variables or {}).items()]
        values = [f"{name} = {_brief(value)}" for name, value in seen[:_MOST_SHOWN]]
        values += ["…"] * (len(seen) > _MOST_SHOWN)
        where = f"{self.label}: " if self.label else ""
        source = _shorten(" ".join(self.source.split()))
        read = f" It read {', '.join(values)}." if values else ""
        return storable(f"{where}`{source}` failed: {_shorten(_cause(error))}.{read}")

    def _as_written(self, path: Path) -> str:
        bare = self.panels and path[:1] == (WORKING,) and self.panels.isdisjoint(path[1:2])
        return show_path(path[1:] if bare else path)


def _fails(node: Node, value: Json) -> bool:
    METER.left, METER.patterns = STEPS, set()
    try:
        program(("collect", node))(value, None)
    except Exception:
        return True
    return False


def _finished(value: Json, room: int) -> Json:
    """A result as jq prints it, but NaN is refused instead of becoming null."""
    if isinstance(value, float):
        if math.isnan(value):
            raise JqError("it gave NaN, which is not JSON")
        return math.copysign(sys.float_info.max, value) if math.isinf(value) else value
    if not isinstance(value, dict | list):
        return value
    if room == 0:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _finished(member, room - 1) for key, member in value.items()}
    return [_finished(element, room - 1) for element in value]


def _at(value: Json, path: Path) -> Json:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _as_far_as_objects(value: Json, path: Path) -> Path:
    """When `.a.b` fails, it is the value of `.a` that shows why."""
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            return path if value is None else path[:depth]
        value = value.get(key)
    return path


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "a value is nested too deep"
    return str(error).rstrip(".") or type(error).__name__


def _brief(value: Json) -> str:
    try:
        return show(value, 60)
    except (TypeError, ValueError, RecursionError):
        return "(not JSON)"


def _shorten(text: str) -> str:
    return text if len(text) <= 200 else text[:199] + "…"
