"""The security review: secrets in any language, and dangerous calls in Python."""

import re

from casehub import worker
from casehub.review.change import Change, ChangedFile, holds_python
from casehub.review.findings import Finding, Review
from casehub.review.paths import is_product, is_test
from casehub.review.reviewers import ruff
from casehub.review.reviewers.secrets.scanner import has_secret, secrets_in

# exec, eval, a shell, yaml.load, and TLS with no verification.
_SERIOUS = frozenset({"S102", "S307", "S602", "S605", "S506", "S501"})
# Asserts, passwords (which are detect-secrets'), and what nearly every program does.
_IGNORED = "S101,S105,S106,S107,S110,S112,S113,S311,S603,S607"
_WAIVED = re.compile(r"#\s*(nosec\b|noqa\b(?!:)|noqa:.*\bS\d)", re.IGNORECASE)
_SUSPECT = re.compile(
    r"\b(eval|exec|system|[pP]open\d?|get(status)?output|subprocess|shell|pickle|marshal|yaml"
    r"|load|verify)\b"
)


@worker("security-review", name="secrets-and-calls", attempts=2, concurrency=4)
def review_security(change: Change) -> Review:
    calls = ruff.check(change.files, "--select=S", f"--ignore={_IGNORED}", "--ignore-noqa")
    return Review(
        findings=[*secrets_in(change), *(_finding(call) for call in calls if _matters(call))]
    )


def deserves_a_look(file: ChangedFile) -> bool:
    """A quick guess, which errs towards yes, at whether the review could reject this file."""
    suspect = holds_python(file) and any(_SUSPECT.search(line.text) for line in file.added)
    return suspect or has_secret(file)


def _matters(call: ruff.Diagnostic) -> bool:
    return call.rule in _SERIOUS or (call.rule.startswith("S") and not is_test(call.path))


def _finding(call: ruff.Diagnostic) -> Finding:
    """The change's own waiver makes a finding advice, and never hides it."""
    harmless = "seems safe" in call.message or _WAIVED.search(call.line.text)
    return Finding(
        path=call.path,
        line=call.line.number,
        rule=call.rule,
        message=call.message,
        serious=call.rule in _SERIOUS and is_product(call.path) and not harmless,
    )
