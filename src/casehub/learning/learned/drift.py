"""When the truth last changed, by how the suggestions themselves have fared."""

from collections.abc import Iterable
from math import log

_WORSE = 4
"""A change makes the odds of a wrong suggestion this many times what its confidence says."""
_PROOF = 12
"""The log of the likelihood ratio that counts as proof. Chance reaches it less than once in
160,000 cases, and nine wrong suggestions in a row do if they were sure."""
_LEAST_DOUBT = 0.01


def last_change(suggestions: Iterable[tuple[float | None, bool]]) -> int:
    """Where the last run of too many wrong suggestions began, or 0 if there was none.

    Each is a confidence, if there was a suggestion, and whether it is known to have been wrong.
    This is Page's CUSUM test, for the start of such a run and then for its end.
    """
    change, began, level, failing = 0, 0, 0.0, False
    for place, (confidence, wrong) in enumerate(suggestions):
        step = 0.0 if confidence is None else _surprise(confidence, wrong)
        level = max(level + (-step if failing else step), 0)
        if level > _PROOF:
            change = change if failing else began
            level, failing = 0, not failing
        if level == 0:
            began = place + 1
    return change


def _surprise(confidence: float, wrong: bool) -> float:
    doubt = max(1 - confidence, _LEAST_DOUBT)
    return log((_WORSE if wrong else 1) / (1 + (_WORSE - 1) * doubt))
