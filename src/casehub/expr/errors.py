"""The two ways in which an expression goes wrong."""

from casehub.errors import CasehubError


class ExpressionSyntaxError(ValueError):
    """The text is no expression, or not one that is allowed. The message is the cause alone."""


class ExpressionError(CasehubError):
    """An expression failed on some data. The message has its label and the values it read."""
