"""Secrets on added lines, by the patterns of detect-secrets.

Its detectors are asked only to match text. Its scanner is left alone, since that reads global
settings, loads plugins, and sends what it finds to the issuer to be verified. A finding never
holds the secret.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from casehub.review.change import ChangedFile
from casehub.review.findings import Finding
from casehub.review.paths import is_product

if TYPE_CHECKING:
    from detect_secrets.plugins.base import BasePlugin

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
# Some patterns take quadratic time, so a long line is read in overlapping pieces.
_PIECE, _OVERLAP = 1000, 250


def has_credential(file: ChangedFile) -> bool:
    return any(_kind(line.text, _CERTAIN) for line in file.added)


def may_hold_secret(text: str) -> bool:
    return _kind(text, _CERTAIN + _POSSIBLE) is not None


def secrets_in(file: ChangedFile) -> Iterator[Finding]:
    product = is_product(file.path)
    for line in file.added:
        if kind := _kind(line.text, _CERTAIN):
            # Tests need keys of their own, but never a provider's token.
            serious = (product or kind != "Private Key") and not _ALLOWED.search(line.text)
            message = f"{kind}: remove it, and revoke it if it is real."
        elif product and not _ALLOWED.search(line.text) and (kind := _kind(line.text, _POSSIBLE)):
            serious, message = False, f"{kind}: this may be a secret."
        else:
            continue
        yield Finding(
            path=file.path, line=line.number, rule="secret", message=message, serious=serious
        )


def _kind(text: str, detectors: tuple[str, ...]) -> str | None:
    for start in range(0, len(text), _PIECE - _OVERLAP):
        piece = text[start : start + _PIECE]
        for detector in _detectors(detectors):
            if any(detector.analyze_string(piece)):
                return detector.secret_type
    return None


@cache
def _detectors(names: tuple[str, ...]) -> list["BasePlugin"]:
    places = (name.split(".") for name in names)
    return [getattr(import_module(f"detect_secrets.plugins.{at}"), name)() for at, name in places]
