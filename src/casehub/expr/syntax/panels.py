"""What a context expression's root means.

The tree is rewritten into plain jq whose input is the working panel, and where another panel is
a key of the variable `CONTEXT`. Only a name written in the expression selects a panel, so no data
can stand in for one, and no key computed from data can reach one.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from casehub.expr.builtins.natives import NATIVES
from casehub.expr.errors import ExpressionSyntaxError
from casehub.expr.syntax.tree import IDENTITY, Node, pattern_variables, rebuild

CONTEXT = " context"
WORKING = "working"

# What a node's outputs may be. One that gives nothing, such as `empty`, is neither.
_Kinds = frozenset[str]
_ROOT: _Kinds = frozenset({"root"})
_DATA: _Kinds = frozenset({"data"})
_NOTHING: _Kinds = frozenset()


@dataclass(frozen=True, slots=True)
class _Scope:
    input: _Kinds
    variables: Mapping[str, _Kinds] = field(default_factory=dict)
    as_path: bool = False

    def on(self, kinds: _Kinds) -> "_Scope":
        return replace(self, input=kinds)

    def for_value(self) -> "_Scope":
        return replace(self, as_path=False)


class Rooted:
    """A tree with its panels resolved, and how its author named them."""

    def __init__(self, tree: Node, panels: Collection[str]) -> None:
        self._panels = {*panels, WORKING}
        self.bare_keys: set[str] = set()
        self.names_working = False
        self.tree = self._tree(tree, _Scope(_ROOT))

    def _tree(self, node: Node, scope: _Scope) -> Node:
        return self._resolve(node, scope)[0]

    def _resolve(self, node: Node, scope: _Scope) -> tuple[Node, _Kinds]:
        plain = scope.for_value()
        match node:
            case ("identity",):
                return node, scope.input
            case ("var", name):
                return node, scope.variables.get(name, _DATA)
            case ("break", _) | ("call", "empty" | "error", []):
                return node, _NOTHING
            case ("field", base, key):
                return self._key(*self._resolve(base, scope), key, scope), _DATA
            case ("index" | "slice" | "iterate" as tag, base, *keys):
                keys = [key and self._tree(key, plain) for key in keys]
                return (tag, self._tree(base, scope), *keys), _DATA
            case ("pipe", left, right):
                left, kinds = self._resolve(left, scope)
                right, kinds = self._resolve(right, scope.on(kinds))
                return ("pipe", left, right), kinds
            case ("comma" | "alt" as tag, left, right):
                (left, one), (right, other) = (self._resolve(each, scope) for each in (left, right))
                return (tag, left, right), one | other
            case ("if", branches, otherwise):
                otherwise, kinds = self._resolve(otherwise, scope)
                resolved = []
                for condition, branch in branches:
                    branch, more = self._resolve(branch, scope)
                    resolved.append((self._tree(condition, plain), branch))
                    kinds |= more
                return ("if", resolved, otherwise), kinds
            case ("try", body, handler):
                body, kinds = self._resolve(body, scope)
                handler, more = (
                    self._resolve(handler, plain.on(_DATA)) if handler else (None, kinds)
                )
                return ("try", body, handler), kinds | more
            case ("label", name, body):
                body, kinds = self._resolve(body, scope)
                return ("label", name, body), kinds
            case ("as", source, patterns, body):
                source, patterns, inner = self._bind(source, patterns, scope)
                body, kinds = self._resolve(body, inner)
                return ("as", source, patterns, body), kinds
            case ("reduce" | "foreach", *_):
                return self._fold(node, plain)
            case ("assign", operator, place, value):
                place = self._tree(place, replace(scope, as_path=True))
                value = self._tree(value, plain if operator == "=" else plain.on(_DATA))
                return ("assign", operator, place, value), _DATA
            case ("call", name, arguments):
                scopes = {"v": plain, "p": replace(scope, as_path=True), "e": plain.on(_DATA)}
                roles = NATIVES[name, len(arguments)].arguments
                arguments = [
                    self._tree(a, scopes[r]) for a, r in zip(arguments, roles, strict=True)
                ]
                return ("call", name, arguments), scope.input if name == "select" else _DATA
        return rebuild(node, lambda child: self._tree(child, plain)), _DATA

    def _key(self, base: Node, kinds: _Kinds, key: str, scope: _Scope) -> Node:
        if not kinds & _ROOT:
            return ("field", base, key)
        if key not in self._panels:
            self.bare_keys.add(key)
            return ("field", base, key)
        if kinds != _ROOT:
            raise ExpressionSyntaxError(
                f"`.{key}` is applied to a value that is the root only at times, so it may mean "
                f"the panel or a key. Bind the panel first, as in `.{key} as $panel | …`"
            )
        if key == WORKING:
            self.names_working = True
            return base
        if scope.as_path:
            raise ExpressionSyntaxError(
                f"the panel `.{key}` is no place in `working`, so it cannot be set, deleted or "
                f"picked there. Go into it first, as in `.{key} | …`"
            )
        panel = ("field", ("var", CONTEXT), key)
        return panel if base == IDENTITY or base[0] == "var" else ("pipe", base, panel)

    def _bind(
        self, source: Node, patterns: list[Node], scope: _Scope
    ) -> tuple[Node, list[Node], _Scope]:
        plain = scope.for_value()
        source, kinds = self._resolve(source, plain)
        variables = {**scope.variables, **dict.fromkeys(pattern_variables(patterns), _DATA)}
        if len(patterns) == 1 and patterns[0][0] == "pvar":
            variables[patterns[0][1]] = kinds
        elif kinds & _ROOT:
            source = ("pipe", source, self._as_patterns_see_it(patterns, kinds, plain))
        patterns = [self._tree(pattern, plain.on(_DATA)) for pattern in patterns]
        return source, patterns, replace(scope, variables=variables)

    def _as_patterns_see_it(self, patterns: list[Node], kinds: _Kinds, scope: _Scope) -> Node:
        """`. as {a: $a, semantic: $s}` takes apart `{a, semantic}`."""
        keys = [key for each in patterns if each[0] == "pobject" for key, _, _ in each[1]]
        entries = [
            (key, self._key(IDENTITY, kinds, key[1], scope))
            for key in keys
            if key[0] == "const" and isinstance(key[1], str)
        ]
        if kinds == _ROOT and len(patterns) == 1 and 0 < len(entries) == len(keys):
            return ("object", entries)
        panels = [(key, value) for key, value in entries if key[1] in self._panels]
        return ("binop", "+", IDENTITY, ("object", panels)) if panels else IDENTITY

    def _fold(self, node: Node, scope: _Scope) -> tuple[Node, _Kinds]:
        tag, source, patterns, start, update, *extract = node
        source, patterns, inner = self._bind(source, patterns, scope)
        start, kinds = self._resolve(start, scope)
        # The state may begin as the root, and is something else once it is updated.
        inner = inner.on(kinds | _DATA)
        update, kinds = self._resolve(update, inner)
        if extract and extract[0] is not None:
            extract[0], kinds = self._resolve(extract[0], inner.on(kinds))
        elif tag == "reduce":
            kinds |= inner.input
        return (tag, source, patterns, start, update, *extract), kinds
