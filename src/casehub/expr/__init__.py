"""jq expressions: their values, what they read, and why they are false."""

from casehub.expr.analysis.clauses import Clause
from casehub.expr.analysis.reads import Comparison
from casehub.expr.analysis.uses import NULL, Trail, Use
from casehub.expr.errors import ExpressionError, ExpressionSyntaxError
from casehub.expr.expression import Expression, compile_expression
from casehub.expr.paths import Path, PathSet

__all__ = [
    "NULL",
    "Clause",
    "Comparison",
    "Expression",
    "ExpressionError",
    "ExpressionSyntaxError",
    "Path",
    "PathSet",
    "Trail",
    "Use",
    "compile_expression",
]
