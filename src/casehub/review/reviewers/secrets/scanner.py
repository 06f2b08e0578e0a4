"""Secrets on added lines: credentials by their format, and guesses by detect-secrets.

Its detectors are asked only to match text. Its scanner is left alone, since that reads global
settings, loads plugins, and sends what it finds to the issuer to be verified. A finding never
holds the secret.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from typing import Any

from casehub.review.change import Change, ChangedFile, Line
from casehub.review.findings import Finding
from casehub.review.patch import all_lines
from casehub.review.paths import is_product
from casehub.review.reviewers.secrets.placeholders import is_placeholder
from casehub.review.reviewers.secrets.private_keys import private_keys
from casehub.review.reviewers.secrets.tokens import tokens_in, unknown_token_in

_GUESSERS = ("basic_auth.BasicAuthDetector", "jwt.JwtTokenDetector", "keyword.KeywordDetector")
_PRIVATE_KEY = "Private Key"
_ALLOWED = re.compile(r"pragma: ?allowlist secret")
# Firebase has every app ship these files, whose key only names the project.
_PUBLIC_SETTINGS = ("google-services.json", "GoogleService-Info.plist")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{28,}")
_KEY_LINE = re.compile(r"PRIVATE KEY|(?<![\w+/])[A-Za-z0-9+/]{64}")
# Some guesses take quadratic time, so a long line is read in overlapping pieces.
_PIECE, _OVERLAP = 1000, 250


@dataclass(frozen=True, slots=True)
class _Credential:
    kind: str
    line: Line
    secret: str = field(repr=False)
    is_placeholder: bool


def secrets_in(change: Change) -> Iterator[Finding]:
    """One that a later commit removed is still there for whoever fetches the branch."""
    seen = set()
    for file in change.files:
        credentials = list(_credentials(file))
        seen |= {each.secret for each in credentials}
        yield from (_finding(file, each) for each in credentials)
        if is_product(file.path):
            yield from _guesses(file, {each.line.number for each in credentials})
    for sha, files in change.history.items():
        for file in files:
            for each in _credentials(file):
                if each.secret not in seen and not each.is_placeholder:
                    seen.add(each.secret)
                    yield _finding(file, each, commit=sha)


def has_secret(file: ChangedFile) -> bool:
    return any(not each.is_placeholder for each in _credentials(file)) or any(
        _unknown_token(line.text) for line in file.added
    )


def secret_lines(lines: Sequence[Line]) -> set[int]:
    """The numbers of those that should not be shown to anyone. It errs towards yes."""
    # A key's last line may be too short to be told from other text.
    in_keys = {
        number + after for key in private_keys(lines) for number in key.lines for after in (0, 1)
    }
    return in_keys | {
        line.number
        for line in lines
        if _KEY_LINE.search(line.text) or any(_on_line(line)) or _guess(line.text)
    }


def without_tokens(text: str) -> str:
    for _, secret in tokens_in(text):
        text = text.replace(secret, "…")
    return text


def _finding(file: ChangedFile, found: _Credential, commit: str | None = None) -> Finding:
    if found.is_placeholder:
        advice = "this looks like a placeholder."
    elif commit:
        advice = f"commit {commit:.10} holds it. Revoke it, and rewrite the branch without it."
    else:
        advice = "remove it, and revoke it if it is real."
    harmless = (
        found.is_placeholder
        or _ALLOWED.search(found.line.text)
        # Tests need keys of their own, but never a provider's token.
        or (found.kind == _PRIVATE_KEY and not is_product(file.path))
        or (found.kind == "Google API Key" and file.path.endswith(_PUBLIC_SETTINGS))
    )
    return Finding(
        path=file.path,
        line=found.line.number,
        rule="secret",
        message=f"{found.kind}: {advice}",
        serious=not harmless,
    )


def _credentials(file: ChangedFile) -> Iterator[_Credential]:
    """A key that replaces another changes only its body, so the whole text is searched."""
    added = {line.number: line for line in file.added}
    for key in private_keys(all_lines(file.text) if file.text and added else file.added):
        if line := next(filter(None, map(added.get, key.lines)), None):
            # Far into a key, a word may turn up by chance.
            unreal = key.is_cut_short or is_placeholder(key.body[:100].replace("AAA", ""))
            yield _Credential(_PRIVATE_KEY, line, key.body, unreal)
    for line in file.added:
        yield from _on_line(line)


def _on_line(line: Line) -> Iterator[_Credential]:
    for kind, secret in tokens_in(line.text):
        yield _Credential(kind, line, secret, is_placeholder(secret))
    # Kubernetes, Docker and HTTP's Basic scheme keep their secrets in Base64.
    for run in _BASE64.findall(line.text):
        decoded = base64.b64decode(run[:-1] + "==" if len(run) % 4 == 1 else run + "==")
        if decoded.isascii():
            inner = ChangedFile(path="", status="added", added=all_lines(decoded.decode()))
            yield from (replace(each, line=line) for each in _credentials(inner))


def _guesses(file: ChangedFile, certain: set[int]) -> Iterator[Finding]:
    for line in file.added:
        if line.number in certain or _ALLOWED.search(line.text):
            continue
        if kind := _guess(line.text):
            message = f"{kind}: this may be a secret."
            yield Finding(path=file.path, line=line.number, rule="secret", message=message)


def _guess(text: str) -> str | None:
    for start in range(0, len(text), _PIECE - _OVERLAP):
        for detector in _guessers():
            if any(detector.analyze_string(text[start : start + _PIECE])):
                return str(detector.secret_type)
    return "Random Value" if _unknown_token(text) else None


def _unknown_token(text: str) -> bool:
    secret = unknown_token_in(text)
    return secret is not None and not is_placeholder(secret)


@cache
def _guessers() -> list[Any]:
    places = (name.split(".") for name in _GUESSERS)
    return [getattr(import_module(f"detect_secrets.plugins.{at}"), name)() for at, name in places]
