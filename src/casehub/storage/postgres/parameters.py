"""The parameters of a PostgreSQL URL, by what libpq means by them.

asyncpg reads some of them, and would send the rest to the server as settings. So each is left to
asyncpg, done here, or refused by name. One that libpq does not know is a setting of the server.
"""

import re
import ssl
from collections.abc import Mapping
from contextlib import suppress

from casehub.errors import InvalidInput

_FOR_DRIVER = {
    *("host", "port", "dbname", "database", "user", "password", "passfile", "service"),
    *("sslmode", "sslnegotiation", "sslcert", "sslkey", "sslpassword", "sslrootcert", "sslcrl"),
    *("ssl_min_protocol_version", "ssl_max_protocol_version", "krbsrvname", "gsslib"),
    *("target_session_attrs", "application_name", "options"),
}
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_ONLY_WITH: dict[str, tuple[str, ...]] = {
    "channel_binding": ("prefer", "disable"),
    "client_encoding": ("UTF8", "UTF-8", "unicode", "auto"),
    "gssdelegation": ("0",),
    "gssencmode": ("prefer", "disable"),
    "load_balance_hosts": ("disable",),
    "max_protocol_version": ("3.0", "3.2", "latest"),
    "min_protocol_version": ("3.0",),
    "replication": ("false", "off", "no", "0"),
    "requiressl": ("0", "1"),
    "ssl": ("true",),
    "sslcertmode": ("allow",),
    "sslcompression": ("0",),
    "sslsni": ("1",),
    **dict.fromkeys(("hostaddr", "require_auth", "requirepeer", "sslcrldir", "sslkeylogfile"), ()),
    **dict.fromkeys(("oauth_client_id", "oauth_client_secret", "oauth_issuer", "oauth_scope"), ()),
    **dict.fromkeys(("scram_client_key", "scram_server_key"), ()),
}
"""The values that can be honoured. To ignore another would often drop a protection in silence."""
_INSTEAD = {
    "channel_binding": "To be sure of the server, write sslmode=verify-full&sslrootcert=system.",
    "hostaddr": "Give the address as the host.",
    "ssl": "Write sslmode=… for any other.",
}
# A peer whose machine has vanished says nothing. These find out within about ten seconds.
_TCP_OPTIONS = {
    "keepalives_idle": ("TCP_KEEPIDLE", 4),
    "keepalives_interval": ("TCP_KEEPINTVL", 2),
    "keepalives_count": ("TCP_KEEPCNT", 3),
    "tcp_user_timeout": ("TCP_USER_TIMEOUT", 30_000),
}
_OWN = {"casehub.takeover": 30.0, "casehub.patience": 30.0}
_SHORTEST, _LONGEST = 0.1, 86_400
_NO_SETTINGS = {
    *_FOR_DRIVER,
    *_ONLY_WITH,
    *_TCP_OPTIONS,
    *_OWN,
    *("connect_timeout", "fallback_application_name", "keepalives"),
}


class Parameters:
    """No refusal quotes a value, which may be a secret."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = given
        for name, value in given.items():
            _check(name, value)

    def for_driver(self) -> dict[str, str]:
        given = self._given
        found = {"application_name": given.get("fallback_application_name") or "casehub"}
        if given.get("ssl") or given.get("requiressl") == "1":
            found["sslmode"] = "require"
        found |= {name: value for name, value in given.items() if name in _FOR_DRIVER}
        if found.get("sslrootcert") == "system":
            if found.setdefault("sslmode", "verify-full") != "verify-full":
                raise InvalidInput("sslrootcert=system in the URL needs sslmode=verify-full.")
            found["sslrootcert"] = _system_certificates()
        return found

    def files(self) -> dict[str, str]:
        return {name: path for name, path in self.for_driver().items() if path and name in _FILES}

    def settings(self) -> dict[str, str]:
        given = self._given.items()
        return {name: value for name, value in given if value and name not in _NO_SETTINGS}

    def tcp_options(self) -> dict[str, int]:
        """By their names in `socket`. A zero leaves the system's own."""
        found = {
            option: self.integer(name, usual) for name, (option, usual) in _TCP_OPTIONS.items()
        }
        return {option: value for option, value in found.items() if value > 0}

    def integer(self, name: str, default: int) -> int:
        text = self._given.get(name) or str(default)
        if not re.fullmatch(r"\s*-?[0-9]{1,9}\s*", text):
            raise InvalidInput(f"{name} in the URL takes a whole number.")
        return int(text)

    def seconds(self, name: str) -> float:
        with suppress(ValueError):
            if _SHORTEST <= (seconds := float(self._given.get(name, _OWN[name]))) <= _LONGEST:
                return seconds
        raise InvalidInput(f"{name} in the URL takes seconds, from {_SHORTEST} to {_LONGEST}.")


def _check(name: str, value: str) -> None:
    if name not in _OWN and (name.startswith("casehub.") or f"casehub.{name}" in _OWN):
        raise InvalidInput(
            f"The URL has an unknown parameter {name!r:.80}. "
            f"Those of casehub are {' and '.join(_OWN)}."
        )
    allowed = _ONLY_WITH.get(name)
    if allowed is not None and value and value.lower() not in map(str.lower, allowed):
        unless = f", except as {' or '.join(allowed)}" if allowed else ""
        raise InvalidInput(
            f"The URL's parameter {name} is not supported by asyncpg, casehub's driver{unless}. "
            + _INSTEAD.get(name, "Leave it out.")
        )


def _system_certificates() -> str:
    if file := ssl.get_default_verify_paths().cafile:
        return file
    raise InvalidInput(
        "sslrootcert=system finds no file of trusted certificates. Give the path of one."
    )
