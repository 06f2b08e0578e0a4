"""Walks the syntax tree of a condition, and builds its jq."""

import ast
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from casehub.plans.conditions import calls, comparisons, containers
from casehub.plans.conditions.arithmetic import DAY, calculate, floor_divided, signed
from casehub.plans.conditions.constants import constant, value_of
from casehub.plans.conditions.containers import Stream
from casehub.plans.conditions.terms import (
    VARIES,
    Term,
    alike,
    as_stored,
    bare,
    bound,
    by_value,
    read_field,
    solid,
    step,
    truth,
)
from casehub.plans.kinds import BOOL, TEXT, Field, Sort, container, joined, kind_of
from casehub.plans.mistakes import Mistake, Site, beyond_conditions, suggestion

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
_ARITHMETIC |= {ast.Mod: "%", ast.Pow: "**"}
_ORDERS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_DISPLAYS: dict[type, Sort] = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}


class Translator:
    def __init__(
        self,
        variables: Mapping[str, Term],
        outside: dict[str, Any],
        facts: Collection[str],
        site_of: Callable[[ast.expr], Site | None],
        *,
        for_people: bool = False,
    ) -> None:
        """`for_people`, an f-string takes any value, and writes it as JSON does."""
        self._variables = dict(variables)
        # A worker's name, where it is no parameter, would mean its function and not its result.
        self._outside = {
            name: value
            for name, value in outside.items()
            if not (name in facts and inspect.isfunction(value))
        }
        self._facts = facts
        self._site_of = site_of
        self._for_people = for_people
        self._loops = 0
        self.watched: dict[str, None] = {}
        """jq for each part of a fact that has been read."""

    def value(self, node: ast.expr) -> Term:
        term = self._unwatched(node)
        if term.watch:
            self.watched[term.watch] = None
        return replace(term, watch=None)

    def test(self, node: ast.expr) -> Term:
        """Its truth, for which `and`, `or` and `if` need not keep their operands' values."""
        match node:
            case ast.BoolOp(operator, operands):
                word = " and " if isinstance(operator, ast.And) else " or "
                return Term(f"({word.join(self.test(each).jq for each in operands)})", BOOL)
            case ast.IfExp(test, body, otherwise):
                return _chosen(self.test(test), self.test(body), self.test(otherwise))
        term = self._unwatched(node)
        self._watch(term, only_for_none=term.kind.sort == "record")
        return self._at(node, partial(truth, term))

    def _watch(self, term: Term, *, only_for_none: bool) -> None:
        if term.watch and (term.kind.may_be_null or not only_for_none):
            self.watched[f"({term.watch} == null)" if only_for_none else term.watch] = None

    def _at(self, node: ast.expr, translate: Callable[[], Term]) -> Term:
        try:
            return translate()
        except Mistake as mistake:
            if mistake.site is None and (site := self._site_of(node)):
                raise Mistake(f"in `{ast.unparse(node):.80}`, {mistake}", site) from None
            raise

    def _unwatched(self, node: ast.expr) -> Term:
        def translate() -> Term:
            fixed = value_of(node, self._outside, [*self._variables])
            return self._translate(node) if fixed is VARIES else constant(fixed)

        return self._at(node, translate)

    def _translate(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                return self._variable(name)
            case ast.Attribute(owner, name):
                return self.attribute(self._unwatched(owner), name)
            case ast.Subscript(owner, ast.Slice(start, end, None)):
                ends = [self.value(each) if each else constant(None) for each in (start, end)]
                return containers.sliced(self.value(owner), *ends)
            case ast.Subscript(owner, index):
                return self._subscript(self._unwatched(owner), self.value(index))
            case ast.Compare(first, operators, others):
                pairs = zip([first, *others], operators, others, strict=False)
                tests = [self._compare(*each).jq for each in pairs]
                return Term(tests[0] if len(tests) == 1 else f"({' and '.join(tests)})", BOOL)
            case ast.BoolOp(word, operands):
                backwards = reversed([self.value(each) for each in operands])
                return reduce(lambda right, left: _either(word, left, right), backwards)
            case ast.UnaryOp(ast.Not(), operand):
                return self.test(operand).piped("not", BOOL)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return signed(self.value(operand), "-." if isinstance(sign, ast.USub) else ".")
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return calculate(self.value(left), _ARITHMETIC[type(operator)], self.value(right))
            case ast.IfExp(test, body, otherwise):
                return _chosen(self.test(test), self.value(body), self.value(otherwise))
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr(parts):
                pieces = ", ".join(self._words(each).jq for each in parts)
                return Term(f'([{pieces}] | join(""))', TEXT)
        return self._display(node)

    def _variable(self, name: str) -> Term:
        if name in self._variables:
            return self._variables[name]
        if name in self._facts:
            raise Mistake(f'"{name}" is a fact, so name it as a parameter: lambda {name}: ….')
        raise Mistake(f'"{name}" is not defined. {suggestion(name, [*self._variables])}')

    def attribute(self, owner: Term, name: str) -> Term:
        kind = owner.kind
        if kind.sort == "record" and (field := kind.fields.get(name)):
            self._watch(owner, only_for_none=True)
            watch = owner.watch and read_field(owner.watch, field)
            return Term(read_field(solid(owner).jq, field), field.kind, watch=watch)
        self._watch(owner, only_for_none=False)
        if kind.enum and name == "value":
            values = joined(kind_of(type(member.value)) for member in kind.enum)
            return Term(solid(owner).jq, replace(values, choices=kind.choices))
        if kind.sort == "duration" and name == "days":
            return floor_divided(by_value(solid(owner)), constant(DAY))
        if kind.sort in ("any", "dict"):
            advice = "Give it a type, or index it" if kind.sort == "any" else "Index it"
            raise Mistake(f'a value of type {kind.name} has no attributes. {advice}: ["{name}"].')
        if kind.sort != "record" or hasattr(kind.annotation, name):
            raise beyond_conditions(f'the attribute "{name}" of {kind.name}, which is no field,')
        raise Mistake(f'{kind.name} has no field "{name}". {suggestion(name, kind.fields)}')

    def _subscript(self, owner: Term, index: Term) -> Term:
        found = containers.indexed(owner, index)
        is_named = owner.kind.sort == "dict" and type(index.constant) is str
        self._watch(owner, only_for_none=is_named)
        if is_named and owner.watch:
            return replace(found, watch=owner.watch + step(index.constant))
        return found

    def _compare(self, one: ast.expr, operator: ast.cmpop, other: ast.expr) -> Term:
        left, right = self._unwatched(one), self._unwatched(other)
        is_test = isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq)
        for each, beside in ((left, right), (right, left)):
            self._watch(each, only_for_none=is_test and beside.constant is None)
        match operator:
            case ast.Eq() | ast.NotEq():
                return comparisons.equal(
                    left, right, "==" if isinstance(operator, ast.Eq) else "!="
                )
            case ast.Is() | ast.IsNot():
                return comparisons.identical(
                    left, right, "==" if isinstance(operator, ast.Is) else "!="
                )
            case ast.In():
                return containers.contains(left, right)
            case ast.NotIn():
                return containers.contains(left, right).piped("not", BOOL)
        return comparisons.ordered(left, right, _ORDERS[type(operator)])

    def _call(self, node: ast.Call) -> Term:
        options = {str(each.arg): self.value(each.value) for each in node.keywords}
        called = value_of(node.func, self._outside, [*self._variables])
        known = (each for each in (*calls.OF_VALUES, *calls.OF_STREAMS) if each is called)
        if (function := next(known, None)) is None:
            return self._method(node, called, options)
        if function in calls.OF_VALUES:
            return _applied(calls.OF_VALUES[function], *map(self.value, node.args), **options)
        if function in (min, max) and len(node.args) > 1:
            listed = containers.stream_of(self._listed("list", node.args))
            return _applied(calls.OF_STREAMS[function], listed, **options)
        streams = [self._stream(each) for each in node.args[:1]]
        return _applied(
            calls.OF_STREAMS[function], *streams, *map(self.value, node.args[1:]), **options
        )

    def _method(self, node: ast.Call, called: Any, options: dict[str, Term]) -> Term:
        is_of_a_value = called is VARIES or isinstance(getattr(called, "__self__", 0), str | dict)
        if not (isinstance(node.func, ast.Attribute) and is_of_a_value) or options:
            raise beyond_conditions(f"this call of {ast.unparse(node.func)}()")
        owner, method = calls.method_of(self.value(node.func.value), node.func.attr)
        if not node.args:
            return _applied(method, owner)
        return bound([owner, *map(self.value, node.args)], partial(_applied, method))

    def _words(self, part: ast.expr) -> Term:
        match part:
            case ast.FormattedValue(value, -1, None) if self._for_people:
                return solid(as_stored(self.value(value))).piped("tostring", TEXT)
            case ast.FormattedValue(value, -1, None):
                return calls.as_words(self.value(value))
            case ast.FormattedValue():
                raise beyond_conditions("a format such as {x:.2f} or {x!r}")
        return self.value(part)

    def _display(self, node: ast.expr) -> Term:
        match node:
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                return self._listed(_DISPLAYS[type(node)], elements)
            case ast.Dict(keys, values) if all(keys):
                pairs = [
                    (self.value(k), self.value(v))
                    for k, v in zip(filter(None, keys), values, strict=True)
                ]
                return _dict(pairs)
            case ast.ListComp() | ast.GeneratorExp():
                return calls.OF_STREAMS[list](self._loop(node.elt, node.generators))
            case ast.SetComp():
                return calls.as_set(self._loop(node.elt, node.generators))
            case ast.DictComp(key, value, loops):
                pair = ast.copy_location(ast.Dict([key], [value]), node)
                singles = self._loop(pair, loops)
                return Term(f"([{singles.jq}] | add // {{}})", singles.kind)
        raise beyond_conditions("this kind of expression")

    def _listed(self, sort: Sort, nodes: list[ast.expr]) -> Term:
        elements, element = alike([self.value(each) for each in nodes])
        parts = tuple(each.kind for each in elements) if sort == "tuple" else None
        listed = Term(
            f"[{', '.join(each.jq for each in elements)}]",
            replace(container(sort, element), parts=parts),
        )
        return calls.as_set(containers.stream_of(listed)) if sort == "set" else listed

    def _stream(self, node: ast.expr) -> Stream:
        if isinstance(node, ast.GeneratorExp):
            return self._loop(node.elt, node.generators)
        return containers.stream_of(self.value(node))

    def _loop(self, element: ast.expr, loops: list[ast.comprehension]) -> Stream:
        outer, jq = dict(self._variables), ""
        for loop in loops:
            source = self._stream(loop.iter)
            self._loops += 1
            variable = Term(f"$each{self._loops}", source.kind)
            self._assign(loop.target, variable)
            jq += f"{source.jq} as {variable.jq} | "
            jq += "".join(f"select({bare(self.test(each).jq)}) | " for each in loop.ifs)
        given = self.value(element)
        self._variables = outer
        return Stream(f"({jq}{given.jq})", given.kind)

    def _assign(self, target: ast.expr, value: Term) -> None:
        parts = None if value.kind.nullable else value.kind.parts
        match target:
            case ast.Name(name):
                self._variables[name] = value
            case ast.Tuple(targets) if parts and len(parts) == len(targets):
                for position, each in enumerate(targets):
                    self._assign(each, Term(f"{value.jq}[{position}]", parts[position]))
            case _:
                raise beyond_conditions(f"unpacking a value of type {value.kind}")


def _dict(pairs: list[tuple[Term, Term]]) -> Term:
    members = [(key, as_stored(value)) for key, value in pairs]
    kind = container("dict", joined(value.kind for _, value in members))
    if all(type(key.constant) is str for key, _ in members):
        fields = {key.constant: Field(key.constant, value.kind) for key, value in members}
        kind = replace(kind, name="the dict", read_fields=lambda: fields)
    jq = ", ".join(f"({containers.as_text(key).jq}): {value.jq}" for key, value in members)
    return Term(f"{{{jq}}}", kind)


def _either(operator: ast.boolop, left: Term, right: Term) -> Term:
    """`and` and `or` give one of their operands."""
    is_and = isinstance(operator, ast.And)
    if left.kind == right.kind == BOOL:
        return Term(f"({left.jq} {'and' if is_and else 'or'} {right.jq})", BOOL)
    kept = left if is_and else replace(left, kind=left.kind.solid)
    return _chosen(truth(left), *((right, kept) if is_and else (kept, right)))


def _chosen(test: Term, body: Term, otherwise: Term) -> Term:
    (one, other), kind = alike([body, otherwise])
    return Term(f"(if {bare(test.jq)} then {one.jq} else {other.jq} end)", kind)


def _applied(function: Callable[..., Term], *arguments: Term | Stream, **options: Term) -> Term:
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError:
        raise beyond_conditions("a call with these arguments") from None
    return function(*arguments, **options)
