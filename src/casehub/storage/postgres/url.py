"""A PostgreSQL URL: what casehub reads from it, and what of it may be shown."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, unquote, urlencode

from casehub.errors import InvalidInput
from casehub.storage.postgres.parameters import Parameters

_HOST = r"(?:\[[^\]/?#@]*\]|[^:/?#@,\[\]]*)(?::[0-9]{0,5})?"
_PAIR = r"[^#@&=]*(?:=[^#&]*)?"
_URL = re.compile(
    r"\w+://(?P<login>(?P<user>[^:/?#@]*)(?::(?P<password>[^/?#@]*))?@)?"
    rf"(?P<place>(?P<hosts>{_HOST}(?:,{_HOST})*)(?P<path>/[^?#@]*)?)"
    rf"(?:\?(?P<query>{_PAIR}(?:&{_PAIR})*))?"
)
_CONNECT_SECONDS = 10
_SHORTEST_WAIT = 2
"""As libpq's for connecting. A sound server under load can take so long."""


@dataclass(frozen=True, eq=False, repr=False)
class Url:
    text: str
    secrets: tuple[str, ...]
    where: str
    targets: tuple[str, ...]
    """For each host in turn, a URL with only what asyncpg reads."""
    settings: Mapping[str, str]
    """For the server."""
    files: Mapping[str, str]
    """The paths that connecting may read, by their parameters."""
    keepalives: bool
    tcp_options: Mapping[str, int]
    connect_seconds: float
    """For each host."""
    statement_seconds: float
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
        parameters = Parameters(query)
        password = match["password"] or ""
        secrets = password, unquote(password), query.get("password"), query.get("sslpassword")
        patience = parameters.seconds("casehub.patience")
        connect_seconds: float = parameters.integer("connect_timeout", 0)
        if connect_seconds <= 0:
            connect_seconds = min(_CONNECT_SECONDS, patience)
        return cls(
            text=text,
            secrets=tuple(filter(None, secrets)),
            where=f"PostgreSQL at {match['place']}" if match["place"] else "PostgreSQL",
            targets=_targets(match, parameters.for_driver()),
            settings=parameters.settings(),
            files=parameters.files(),
            keepalives=parameters.integer("keepalives", 1) != 0,
            tcp_options=parameters.tcp_options(),
            connect_seconds=max(connect_seconds, _SHORTEST_WAIT),
            statement_seconds=max(patience, _SHORTEST_WAIT),
            takeover=parameters.seconds("casehub.takeover"),
            patience=patience,
        )

    def hide(self, text: str) -> str:
        for secret in self.secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text


def _targets(url: re.Match[str], query: Mapping[str, str]) -> tuple[str, ...]:
    hosts, path = url["hosts"].split(","), url["path"] or ""
    port = query.get("port", "")
    if port.isdigit():
        hosts = [f"{host}:{port}" if host and not _port(host) else host for host in hosts]
    ahead = {
        "host": ",".join(host.removesuffix(f":{_port(host)}").strip("[]") for host in hosts),
        "port": ",".join(dict.fromkeys(map(_port, hosts))) if any(hosts) else "",
        "dbname": path[1:],
        "user": url["user"],
        "password": url["password"],
    }
    for name, value in ahead.items():
        # libpq would take the parameter, and asyncpg the other.
        if value and query.get(name) and query[name] != unquote(value):
            raise InvalidInput(f"The URL gives its {name} twice, and differently. Keep one.")
    if re.fullmatch(r":[0-9]+", url["hosts"]):
        # asyncpg would look up the empty name, where libpq takes the parameter or its default.
        hosts, query = [""], {**query, "port": _port(url["hosts"])}
    login = url["login"] or ""
    return tuple(f"postgresql://{login}{host}{path}?{urlencode(query)}" for host in hosts)


def _port(host: str) -> str:
    return host.rpartition("]")[2].partition(":")[2]
