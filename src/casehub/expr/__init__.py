"""jq expressions: their values, what they read, and why they are false."""

from casehub.expr.clauses import Clause
from casehub.expr.errors import ExpressionError, ExpressionSyntaxError
from casehub.expr.expression import Expression, compile_expression
from casehub.expr.paths import Path, PathSet
from casehub.expr.reads import Comparison

__all__ = [
    "Clause",
    "Comparison",
    "Expression",
    "ExpressionError",
    "ExpressionSyntaxError",
    "Path",
    "PathSet",
    "compile_expression",
]
