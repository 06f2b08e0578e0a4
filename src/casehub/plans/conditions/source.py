"""Finds the syntax tree of a lambda or a function, in a file or in a notebook's cell."""

import ast
import builtins
import inspect
import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import CodeType
from typing import Any, TypeAlias

from casehub.plans.mistakes import Mistake, Site

Function: TypeAlias = ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef


class Source:
    """Made when a function is declared, since its file and the names around it may change later."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        self._code: CodeType | None = None
        if inspect.isfunction(function):
            self._code = function.__code__
            linecache.checkcache(self._code.co_filename)
            self._lines = linecache.getlines(self._code.co_filename, function.__globals__)
            self._outside = _names_around(function)

    def __repr__(self) -> str:
        """Messages quote what the author gave."""
        return "a function"

    @property
    def outside(self) -> dict[str, Any]:
        """The values of its free names. One that had none at the declaration is read now."""
        return {**vars(builtins), **_names_around(self.function), **self._outside}

    def site_of(self, node: ast.expr | ast.stmt | ast.arg) -> Site:
        assert self._code
        return Site(self._code.co_filename, node.lineno)

    @contextmanager
    def blaming(self, parameter: str) -> Iterator[None]:
        """Place a mistake at the line of this parameter, if the source can be found."""
        try:
            yield
        except Mistake as mistake:
            with suppress(Mistake):
                for each in ast.walk(self.node().args):
                    if isinstance(each, ast.arg) and each.arg == parameter:
                        mistake.site = mistake.site or self.site_of(each)
            raise

    def text_of(self, node: ast.expr) -> str:
        """As it was written, unless comments or line breaks would get in the way."""
        if node.lineno != node.end_lineno:
            return ast.unparse(node)
        return self._lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()

    def body(self) -> ast.expr:
        node = self.node()
        if isinstance(node, ast.Lambda):
            return node.body
        match node.body[ast.get_docstring(node) is not None :]:
            case [ast.Return(ast.expr() as value)] if isinstance(node, ast.FunctionDef):
                return value
        raise Mistake(
            f"{node.name}() must be a plain def with one return statement and nothing else, since "
            "it is translated and never called. Compute the rest in a worker.",
            self.site_of(node),
        )

    def node(self) -> Function:
        code = self._code
        if code is None:
            raise Mistake(f"this needs a lambda, a function or jq, not {self.function!r:.60}.")
        named = _functions_in("".join(self._lines)).get((code.co_name, code.co_firstlineno), [])
        found = [each for each in named if _spans(each, code)]
        # Of two that lie in each other, the instructions are the inner one's.
        found = [each for each in found if not any(_holds(each, other) for other in found)]
        if len({ast.dump(each) for each in found}) != 1:
            raise Mistake(
                f"the source of {code.co_name} cannot be found in {code.co_filename}. "
                "Write the plan in a file or a notebook, or give the condition as jq."
            )
        return found[0]


def _names_around(function: Any) -> dict[str, Any]:
    known = function.__globals__
    names = {name: known[name] for name in _names_in(function.__code__) if name in known}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            names[name] = cell.cell_contents
    return names


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


@lru_cache(maxsize=16)
def _functions_in(text: str) -> dict[tuple[str, int], list[Function]]:
    """By name and first line, as a code object has them."""
    found: dict[tuple[str, int], list[Function]] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Lambda):
                found.setdefault(("<lambda>", node.lineno), []).append(node)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(each.lineno for each in (node, *node.decorator_list))
                found.setdefault((node.name, first), []).append(node)
    return found


def _spans(node: Function, code: CodeType) -> bool:
    """Python knows the columns of each instruction, which tells two lambdas on a line apart."""
    if not isinstance(node, ast.Lambda):
        return True
    start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    return all(
        start <= (line or 0, column or 0) and (last_line or 0, last_column) <= end
        for line, last_line, column, last_column in code.co_positions()
        if last_column
    )


def _holds(outer: Function, inner: Function) -> bool:
    return outer is not inner and inner in ast.walk(outer)
