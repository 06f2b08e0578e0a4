"""A PostgreSQL URL: what casehub reads from it, and what of it may be shown."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, unquote

from casehub.errors import InvalidInput

_HOST = r"(?:\[[^\]/?#@]*\]|[^:/?#@,\[\]]*)(?::[0-9]{0,5})?"
_URL = re.compile(
    r"\w+://(?:[^:/?#@]*(?::(?P<password>[^/?#@]*))?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^?#@]*)?)(?:\?(?P<query>[^#@]*))?"
)
# PostgreSQL accepts any setting with a dot in its name, so the same URL also opens a memory.
_DEFAULTS = {"casehub.takeover": 30.0, "casehub.patience": 30.0}
_SHORTEST, _LONGEST = 0.1, 86_400


@dataclass(frozen=True, slots=True)
class Url:
    text: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    where: str
    takeover: float
    """Seconds without a heartbeat after which a node's jobs go to another."""
    patience: float
    """Seconds for which a caller waits for a server that has gone."""

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        match = _URL.fullmatch(text)
        if not match:
            # There is no telling which part is the password, so none is quoted.
            raise InvalidInput(
                "This is not a PostgreSQL URL. Write postgresql://user:password@host:5432/database,"
                " and percent-encode any of @ : / ? # within a part."
            )
        query = dict(parse_qsl(match["query"] or "", keep_blank_values=True))
        for name in query.keys() - _DEFAULTS.keys():
            if name.startswith("casehub.") or f"casehub.{name}" in _DEFAULTS:
                raise InvalidInput(
                    f"The URL has an unknown parameter {name!r:.80}. "
                    f"Those of casehub are {' and '.join(_DEFAULTS)}."
                )
        password = match["password"] or ""
        secrets = password, unquote(password), query.get("password"), query.get("sslpassword")
        return cls(
            text,
            tuple(filter(None, secrets)),
            f"PostgreSQL at {match['place']}" if match["place"] else "PostgreSQL",
            *(_seconds(name, query.get(name)) for name in _DEFAULTS),
        )

    def hide(self, text: str) -> str:
        for secret in self.secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text


def _seconds(name: str, given: str | None) -> float:
    if given is None:
        return _DEFAULTS[name]
    with suppress(ValueError):
        if _SHORTEST <= float(given) <= _LONGEST:
            return float(given)
    raise InvalidInput(f"{name} in the URL takes seconds, from {_SHORTEST} to {_LONGEST}.")
