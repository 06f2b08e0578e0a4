"""Secrets on added lines, by the patterns of detect-secrets.

Its detectors are asked only to match text. Its scanner is left alone, since that reads global
settings, loads plugins, and sends what it finds to the issuer to be verified. A finding never
holds the secret.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from casehub.review.change import ChangedFile
from casehub.review.findings import Finding
from casehub.review.paths import is_product

# Formats that hardly anything but a real credential has.
_CERTAIN = (
    "aws.AWSKeyDetector",
    "azure_storage_key.AzureStorageKeyDetector",
    "github_token.GitHubTokenDetector",
    "gitlab_token.GitLabTokenDetector",
    "openai.OpenAIDetector",
    "private_key.PrivateKeyDetector",
    "pypi_token.PypiTokenDetector",
    "sendgrid.SendGridDetector",
    "slack.SlackDetector",
    "square_oauth.SquareOAuthDetector",
    "stripe.StripeDetector",
)
_POSSIBLE = (
    "basic_auth.BasicAuthDetector",
    "discord.DiscordBotTokenDetector",
    "jwt.JwtTokenDetector",
    "keyword.KeywordDetector",
    "npm.NpmDetector",
    "telegram_token.TelegramBotTokenDetector",
)
_ALLOWED = re.compile(r"pragma: ?allowlist secret")
# After an escape such as \n, a word begins.
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])[A-Za-z0-9]")
# Some patterns take quadratic time, so a long line is read in overlapping pieces.
_PIECE, _OVERLAP = 1000, 250


def has_credential(file: ChangedFile) -> bool:
    return any(_credential(line.text) for line in file.added)


def may_hold_secret(text: str) -> bool:
    return bool(_credential(text) or _possible_secret(text))


def secrets_in(file: ChangedFile) -> Iterator[Finding]:
    product = is_product(file.path)
    for line in file.added:
        if kind := _credential(line.text):
            # Tests need keys of their own, but never a provider's token.
            serious = (product or kind != "Private Key") and not _ALLOWED.search(line.text)
            message = f"{kind}: remove it, and revoke it if it is real."
        elif product and not _ALLOWED.search(line.text) and (kind := _possible_secret(line.text)):
            serious, message = False, f"{kind}: this may be a secret."
        else:
            continue
        yield Finding(
            path=file.path, line=line.number, rule="secret", message=message, serious=serious
        )


def _credential(text: str) -> str | None:
    """The kind of one that starts a word. Inside a word, `weighs_` would be a GitHub token."""
    for start in _starts(text):
        for kind, pattern in _certain_patterns():
            for found in pattern.finditer(text, start, start + _PIECE):
                if not _INSIDE_A_WORD.match(text, found.start()):
                    return kind
    return None


def _possible_secret(text: str) -> str | None:
    for start in _starts(text):
        for detector in _detectors(_POSSIBLE):
            if any(detector.analyze_string(text[start : start + _PIECE])):
                return str(detector.secret_type)
    return None


def _starts(text: str) -> range:
    return range(0, len(text), _PIECE - _OVERLAP)


@cache
def _certain_patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(each.secret_type, found) for each in _detectors(_CERTAIN) for found in each.denylist]


@cache
def _detectors(names: tuple[str, ...]) -> list[Any]:
    places = (name.split(".") for name in names)
    return [getattr(import_module(f"detect_secrets.plugins.{at}"), name)() for at, name in places]
