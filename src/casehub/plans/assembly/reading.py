"""What one step or goal reads of the facts, and so what it waits for and what it rests on."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from string import Formatter
from typing import Any

from casehub.definition import BUILT_IN_PANELS
from casehub.expr import ExpressionSyntaxError, compile_expression
from casehub.plans.assembly.facts import Fact, Facts
from casehub.plans.assembly.signatures import REQUIRED, Parameter, parameters_of
from casehub.plans.conditions.constants import constant
from casehub.plans.conditions.source import Source
from casehub.plans.conditions.terms import (
    MEETS_NONE,
    Term,
    alike,
    as_stored,
    bare,
    by_value,
    literal,
    solid,
    step,
)
from casehub.plans.conditions.translator import Translator
from casehub.plans.declarations import Written
from casehub.plans.kinds import ANY, FLOAT, NONE, Kind, is_untyped, joined, kind_of, misfit
from casehub.plans.mistakes import Mistake

_FIELD_OF = re.compile(r"\(?(\.\w+)[\w.]*( [!=]= null)?\)?")
_PLAIN_PATH = re.compile(r"(\.[A-Za-z_]\w*)+")


class Reading:
    def __init__(self, facts: Facts, *, waits: bool = True) -> None:
        """Unless it `waits`, its expressions are read at any time, and are null without a fact."""
        self._facts = facts
        self._waits = waits
        self.variables: dict[str, Term] = {}
        """What its formulas may name besides facts."""
        self.needed: dict[str, Fact] = {}
        self.used: dict[str, Fact] = {}
        self.evidence: dict[str, None] = {}

    def aside(self, *, waits: bool = True) -> "Reading":
        """One for what the step waits for, and yet does not rest on."""
        other = Reading(self._facts, waits=waits)
        other.variables, other.needed, other.used = self.variables, self.needed, self.used
        return other

    def prerequisites(self) -> dict[str, list[str]]:
        needs = [name for name, fact in self.needed.items() if fact.may_be_missing]
        uses = [n for n, fact in self.used.items() if fact.origin == "result" and n not in needs]
        return {"needs": needs, **({"uses": uses} if uses else {})}

    def evidence_jq(self) -> str | None:
        """Without what a whole fact in it already says."""
        whole = {fact.jq for fact in {**self.needed, **self.used}.values()} & self.evidence.keys()
        parts = [
            each
            for each in self.evidence
            if each in whole or (path := _FIELD_OF.fullmatch(each)) is None or path[1] not in whole
        ]
        return f"[{', '.join(parts)}]" if parts[1:] else next(iter(parts), None)

    def fact(self, name: str, *, is_needed: bool) -> Fact:
        fact = self._facts[name]
        (self.needed if is_needed else self.used)[name] = fact
        return fact

    def _fitting(self, parameter: Parameter) -> Fact:
        is_needed = parameter.default is REQUIRED
        fact = self.fact(parameter.name, is_needed=is_needed)
        given = fact.promised if is_needed or _may_give_none(fact) else fact.promised.solid
        check_fit(parameter, given, f'the fact "{fact.name}"')
        return fact

    # What work is given

    def argument(self, parameter: Parameter) -> tuple[Fact, str | None]:
        """Its fact, and jq that tells when to pass that, if the default applies at other times."""
        fact, is_optional = self._fitting(parameter), parameter.default is not REQUIRED
        self.evidence[fact.jq] = None
        if _may_give_none(fact):
            self.evidence[_is_there(fact)] = None
        takes_null = parameter.default is None and kind_of(parameter.annotation).may_be_null
        may_lack = is_optional and (fact.may_be_missing or fact.kind.may_be_null)
        return fact, _is_there(fact) if may_lack and not takes_null else None

    def shown(self, names: Iterable[str]) -> dict[str, str]:
        found = {name: self.fact(name, is_needed=False).jq for name in names}
        self.evidence |= dict.fromkeys(found.values())
        return found

    # Formulas

    def condition(self, formula: Written) -> str:
        if isinstance(formula, str):
            return self._jq(formula)
        return bare(self._translated(formula, Translator.test, "false").jq)

    def value(self, formula: Written, *, for_people: bool = False) -> Term:
        if isinstance(formula, str):
            return Term(f"({self._jq(formula)})", ANY)
        return self._translated(formula, _stored_value, "null", for_people=for_people)

    def measure(self, formula: Written) -> str:
        """For a value that is sorted or weighed, which a decimal's text would not allow."""
        term = self.value(formula)
        if term.kind.sort == "decimal":
            return bare(term.piped("if . != null then tonumber end", FLOAT).jq)
        return bare(term.jq)

    def deadline(self, formula: Written) -> str:
        """With a zone, which a time may lack. A date means the beginning of that day."""
        term = self.value(formula)
        if term.kind.sort in ("moment", "day"):
            kind = replace(term.kind, nullable=True)
            since_epoch = by_value(replace(term, kind=kind))
            term = as_stored(replace(since_epoch, kind=replace(since_epoch.kind, sort="moment")))
        return bare(term.jq)

    def text(self, formula: Written) -> str:
        """A template gives null if one of its values is missing."""
        if not isinstance(formula, str):
            return bare(self.value(formula, for_people=True).jq)
        parts = [
            literal(part) if isinstance(part, str) else f"({solid(part).jq} | tostring)"
            for part in self._parts(formula)
        ]
        return bare(_caught(f"({' + '.join(parts) or 'null'})", "null"))

    def title(self, template: str) -> str:
        """With insertions as a definition writes them. A missing value is left blank."""
        return "".join(
            part.replace("#{", '#{"#"}{') if isinstance(part, str) else _insertion(part)
            for part in self._parts(template)
        )

    def _parts(self, template: str) -> Iterator[str | Term]:
        if not isinstance(template, str):
            raise Mistake(
                f'this needs a template, as in "Order {{order.id}}", not {template!r:.60}.'
            )
        try:
            pieces = list(Formatter().parse(template))
        except ValueError as error:
            raise Mistake(f"{template!r} is no template: {error}.") from None
        for text, field, format, conversion in pieces:
            yield from filter(None, [text])
            if field is None:
                continue
            name, *attributes = names = field.split(".")
            if format or conversion or not all(each.isidentifier() for each in names):
                raise Mistake(f"in {template!r}, braces hold a fact or a field: {{payment.id}}.")
            fact = self._term(Parameter(name, default=None))
            translator = Translator({}, {}, (), lambda node: None)
            term = reduce(translator.attribute, attributes, replace(fact, watch=fact.jq))
            self.evidence[term.watch or term.jq] = None
            yield term

    def _translated(
        self,
        source: Source,
        translate: Callable[[Translator, ast.expr], Term],
        otherwise: str,
        *,
        for_people: bool = False,
    ) -> Term:
        if not isinstance(source, Source):
            raise Mistake(f"this needs a lambda, a function or jq, not {source!r:.60}.")
        body, variables, presences = source.body(), {}, []
        for parameter in parameters_of(source):
            with source.blaming(parameter.name):
                variables[parameter.name] = self._term(parameter)
            if parameter.name not in self.variables:
                presences += self._presence(self._facts[parameter.name], parameter)
        translator = Translator(
            variables, source.outside, self._facts, source.site_of, for_people=for_people
        )
        term = translate(translator, body)
        self.evidence |= translator.watched
        jq = _caught(term.jq, otherwise)
        if presences and not self._waits:
            jq = f"(if {' and '.join(presences)} then {jq} else {otherwise} end)"
        return Term(jq, term.kind)

    def _presence(self, fact: Fact, parameter: Parameter) -> list[str]:
        """That a fact is there is evidence too, since all that is read of it may be null."""
        is_needed = fact.may_be_missing and parameter.default is REQUIRED
        if is_needed:
            self.evidence[_is_there(fact)] = None
        return [_is_there(fact)] * is_needed

    def _term(self, parameter: Parameter) -> Term:
        if parameter.name in self.variables:
            return self.variables[parameter.name]
        fact = self._fitting(parameter)
        if parameter.annotation is not Any and is_untyped(fact.kind):
            declared = kind_of(parameter.annotation)
            fact = replace(fact, kind=joined([declared, NONE]) if fact.kind.nullable else declared)
        term = Term(fact.jq, fact.kind, watch=fact.jq)
        if parameter.default is REQUIRED or not (fact.may_be_missing or fact.kind.may_be_null):
            return term
        if parameter.default is None:
            return replace(term, kind=replace(fact.kind, nullable=True))
        there = term if fact.origin == "result" else replace(term, kind=fact.kind.solid)
        (one, other), kind = alike([there, constant(parameter.default)])
        jq = f"(if {_is_there(fact)} then {one.jq} else {other.jq} end)"
        return Term(jq, kind, watch=jq)

    def _jq(self, source: str) -> str:
        """Whatever it reads is taken as a parameter with a default is."""
        try:
            variables = ("item", "key") if self.variables else ()
            reads = compile_expression(source, panels=BUILT_IN_PANELS, variables=variables).reads
        except ExpressionSyntaxError as error:
            raise Mistake(f"text is taken as jq, and {source!r:.80} is none: {error}") from None
        by_key = {field.key: name for name, field in self._facts.input.items()}
        for panel, *keys in sorted(reads):
            if panel == "working" and not keys:
                raise Mistake(f"{source!r:.80} reads all facts at once. Name those that it needs.")
            if panel == "working":
                self.fact(by_key.get(keys[0], keys[0]), is_needed=False)
            if panel in ("working", "semantic"):
                path = "".join(map(step, keys if panel == "working" else [panel, *keys]))
                self.evidence[f"[{path}?]"] = None
        return source


def wording(formula: Written | None) -> str | None:
    return formula.text_of(formula.body()) if isinstance(formula, Source) else None


def check_fit(parameter: Parameter, given: Kind, what: str) -> None:
    wanted = kind_of(parameter.annotation)
    if cause := misfit(wanted, given):
        raise Mistake(f'the parameter "{parameter.name}: {wanted}" cannot take {what}: {cause}.')


def object_of(members: Mapping[str, str]) -> str:
    return f"{{{', '.join(f'{step(key)[1:]}: {jq}' for key, jq in members.items())}}}"


def _stored_value(translator: Translator, node: ast.expr) -> Term:
    return as_stored(translator.value(node))


def _may_give_none(fact: Fact) -> bool:
    """A result of None is there. Null from outside is the lack of a value."""
    return fact.origin == "result" and fact.kind.may_be_null


def _is_there(fact: Fact) -> str:
    return f"has({literal(fact.name)})" if _may_give_none(fact) else f"{fact.jq} != null"


def _caught(jq: str, otherwise: str) -> str:
    if MEETS_NONE not in jq:
        return jq
    return f'(try ({bare(jq)}) catch (if . == "None" then {otherwise} else error end))'


def _insertion(term: Term) -> str:
    jq = term.watch or term.jq
    return f"#{{{jq[1:] if _PLAIN_PATH.fullmatch(jq) else _without_braces(jq)}}}"


def _without_braces(jq: str) -> str:
    """A brace would end an insertion. In jq that reads a field, only a default can hold one."""
    found = re.search(r'["{]', jq)
    if found is None:
        return jq
    value, end = json.JSONDecoder().raw_decode(jq, found.start())
    text = literal(value if isinstance(value, str) else literal(value))
    text = text.replace("{", r"\u007b").replace("}", r"\u007d")
    written = text if isinstance(value, str) else f"({text} | fromjson)"
    return jq[: found.start()] + written + _without_braces(jq[end:])
