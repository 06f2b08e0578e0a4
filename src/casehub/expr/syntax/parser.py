"""Text to tree: purejq's parser, made to remember the author's text and to group as jq does.

Sugar is taken out here, so that later passes meet fewer kinds of node: `?` is `try`, `.["a"]` is
`.a`, interpolation is `+`, and `+=` is `|=`.
"""

# mypy: allow-untyped-calls

import math
import re
from collections.abc import Callable
from typing import Any

from purejq import JqParseError
from purejq.lexer import lex
from purejq.parser import Parser

from casehub.expr.errors import ExpressionSyntaxError
from casehub.expr.syntax.tree import IDENTITY, Node, balanced, bind
from casehub.value_survey import TOO_LARGE

_BLANK = re.compile(r"(?:\s+|#[^\n]*)*")
_SURROGATE = re.compile("[\ud800-\udfff]")
# A level costs the parser some 27 of Python's 1,000 frames, and its caller needs a few too.
_DEEPEST = 24


class Syntax:
    """A parsed expression."""

    def __init__(self, source: str) -> None:
        if _SURROGATE.search(source):
            raise ExpressionSyntaxError("the text holds a lone surrogate, which is not Unicode")
        try:
            tokens = lex(source)
        except JqParseError as error:
            cause = str(error)
            raise ExpressionSyntaxError(cause[0].lower() + cause[1:]) from None
        except ValueError:
            raise ExpressionSyntaxError("a number or an escape is out of range") from None
        if len(tokens) == 1:
            raise ExpressionSyntaxError("the expression is empty")
        self._source = source
        self._parser = _Parser(tokens, source)
        self.tree: Node = self._parser.whole()

    def text(self, node: Node) -> str:
        """What the author wrote for a pipe, or for an operand of `|`, `and` or `or`."""
        _, start, end = self._parser.spans[id(node)]
        return self._source[_skip_blanks(self._source, start) : end]


def _skip_blanks(source: str, position: int) -> int:
    blanks = _BLANK.match(source, position)
    return blanks.end() if blanks else position


class _Parser(Parser):
    def __init__(self, tokens: list[Any], source: str | None) -> None:
        """Tokens inside a string have no `source`: their positions are not kept."""
        super().__init__(tokens)
        self.source = source
        # Each entry holds its node, so that the id stays taken.
        self.spans: dict[int, tuple[Node, int, int]] = {}
        self.furthest = 0

    def whole(self) -> Node:
        try:
            tree: Node = self.parse_program()
        except JqParseError:
            raise ExpressionSyntaxError(self._unexpected()) from None
        return tree

    def peek(self) -> Any:
        self.furthest = self.pos
        return super().peek()

    def expect(self, kind: str, value: str | None = None) -> Any:
        if not self.at(kind, value):
            self.furthest = self.pos
            wanted = f"`{value}`" if value else "a name"
            raise ExpressionSyntaxError(f"{self._unexpected()}; expected {wanted}")
        return self.next()

    def _unexpected(self) -> str:
        if self.source is None:
            return r"bad syntax inside `\(…)`"
        kind, _, end = self.toks[self.furthest]
        if kind == "EOF":
            return "the expression ends too soon"
        start = _skip_blanks(self.source, self._end_before(self.furthest))
        return f"unexpected `{self.source[start:end]:.40}` at character {start + 1}"

    def _end_before(self, token: int) -> int:
        return int(self.toks[token - 1][2]) if token else 0

    def _spanned(self, parse: Callable[[], Node]) -> Node:
        start = self._end_before(self.pos)
        node = parse()
        self.spans.setdefault(id(node), (node, start, self._end_before(self.pos)))
        return node

    def _chain(self, tag: str, kind: str, joint: str, operand: Callable[[], Node]) -> Node:
        start = self._end_before(self.pos)
        operands = [self._spanned(operand)]
        while self.accept(kind, joint):
            operands.append(self._spanned(operand))
        node = balanced((tag,), operands)
        self.spans.setdefault(id(node), (node, start, self._end_before(self.pos)))
        return node

    def parse_pipe(self) -> Node:
        return self._spanned(super().parse_pipe)

    def parse_comma(self) -> Node:
        return self._chain("comma", "OP", ",", self.parse_alt)

    def parse_or(self) -> Node:
        return self._chain("or", "KW", "or", self.parse_and)

    def parse_and(self) -> Node:
        return self._chain("and", "KW", "and", self.parse_cmp)

    def parse_alt(self) -> Node:
        node = self._chain("alt", "OP", "//", self.parse_assign)
        bound: Node = self._maybe_as(node)
        return bound

    def parse_funcdef(self) -> Node:
        raise ExpressionSyntaxError("`def` is not allowed, since it may never end")

    def parse_assign(self) -> Node:
        node: Node = super().parse_assign()
        if node[0] != "assign" or node[1] in ("=", "|="):
            return node
        _, operator, place, operand = node
        given = ("var", " operand")
        update: Node = ("binop", operator[0], IDENTITY, given)
        if operator == "//=":
            update = ("alt", IDENTITY, given)
        return bind(" operand", operand, ("assign", "|=", place, update))

    def parse_unary(self, allow_as: bool = True) -> Node:
        node: Node = super().parse_unary(allow_as)
        match node:
            case ("neg", ("const", int() | float() as number)) if not isinstance(number, bool):
                return ("const", -number)
        return node

    def parse_postfix(self, allow_as: bool = True) -> Node:
        return _steps(super().parse_postfix(allow_as))

    def parse_primary(self) -> Node:
        if self.depth >= _DEEPEST:
            raise ExpressionSyntaxError(f"the expression is nested more than {_DEEPEST} deep")
        if self.at("KW", "import") or self.at("KW", "include"):
            raise ExpressionSyntaxError(f"`{self.peek()[1]}` is not allowed, since it reads files")
        node: Node = super().parse_primary()
        match node:
            case ("const", float(number)) if math.isinf(number):
                node = ("call", "infinite", [])
            case ("const", int(number)) if abs(number) >= TOO_LARGE:
                raise ExpressionSyntaxError("an integer has more than 4,000 digits")
            case ("index", base, key):
                node = _index(base, key)
            case ("if", branches, None):
                node = ("if", branches, IDENTITY)
        return ("primary", node)

    def _parse_object_entry(self) -> tuple[Node, Node]:
        key, value = super()._parse_object_entry()
        return key, _index(*value[1:]) if value[0] == "index" else value

    def _str_node(self, parts: list[Any], fmt: str | None) -> Node:
        pieces: list[Node] = []
        for part in parts:
            if isinstance(part, str):
                pieces.append(("const", _SURROGATE.sub("\ufffd", part)))
            else:
                inner = _Parser(part[1], None)
                # `{"\(k)"}` holds `k` twice, so these double as they nest, and get fewer levels.
                inner.depth = self.depth + 2
                pieces.append(("pipe", inner.whole(), ("format", fmt or "text")))
        return balanced(("binop", "+"), pieces or [("const", "")])


def _steps(node: Node) -> Node:
    """Finish a chain such as `.a[0].b?`, whose start is marked `primary`."""
    match node:
        case ("primary", start):
            return tuple(start)
        case ("opt", ("field" | "index" | "slice" | "iterate" as tag, base, *details)):
            return _optional_step(tag, _steps(base), details)
        case ("opt", body):
            return ("try", _steps(body), None)
        case ("index", base, key):
            return _index(_steps(base), key)
    return (node[0], _steps(node[1]), *node[2:])


def _optional_step(tag: str, base: Node, details: list[Any]) -> Node:
    """In jq the `?` of `.a[k]?` forgives the last step only, and neither `.a` nor `k`."""
    computed = {
        f" step {number}": detail
        for number, detail in enumerate(details)
        if isinstance(detail, tuple) and detail[0] != "const"
    }
    given = [
        ("var", f" step {number}") if f" step {number}" in computed else detail
        for number, detail in enumerate(details)
    ]
    step = _index(IDENTITY, given[0]) if tag == "index" else (tag, IDENTITY, *given)
    node: Node = ("pipe", base, ("try", step, None))
    for name, detail in reversed(computed.items()):
        node = bind(name, detail, node)
    return node


def _index(base: Node, key: Node) -> Node:
    if key[0] == "const" and isinstance(key[1], str):
        return ("field", base, key[1])
    return ("index", base, key)
