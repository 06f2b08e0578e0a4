"""Secrets that stand for principals: tokens, sign-in links, and browsers' sessions.

A secret has 256 random bits, so a plain hash is enough to keep it. A session holds only while its
row does, and a row goes with the token that opened it.
"""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from datetime import timedelta

from casehub.bridge import HomeLoop
from casehub.case.model.instants import Instant, later, moment
from casehub.errors import InvalidInput, NotFound
from casehub.identity import SESSION_LIFE, Grant, GrantKind, Principal
from casehub.storage.database import Database, Row
from casehub.storage.statements import Sql, Statement, named_statements
from casehub.values import decode, encode

SQL = named_statements("casehub.storage", "sql/tokens.sql")


LINK_LIFE = timedelta(minutes=15)

# Lets secret scanners, and people, know a token when they see one.
_PREFIX = "casehub_"


class Tokens:
    def __init__(self, database: Database, now: Callable[[], Instant]) -> None:
        self._database = database
        self._now = now
        self._home = HomeLoop()

    async def create(self, principal: Principal) -> str:
        """A token, which holds until it is revoked. It cannot be shown again."""
        return await self._add(_PREFIX + _secret(), "token", principal, None)

    async def create_link(self, principal: Principal) -> str:
        """A code that opens one session, soon. Left in a log or a history, it opens nothing."""
        return await self._add(_secret(), "link", principal, later(self._now(), LINK_LIFE))

    async def session_from_token(self, token: str) -> str | None:
        session, now = _secret(), self._now()
        values = _digest(token), _new_id(), _digest(session), now, later(now, SESSION_LIFE)
        return await self._open(session, await self.find(token, "token"), "token", values)

    async def session_from_link(self, code: str) -> str | None:
        session, now = _secret(), self._now()
        values = _digest(code), _digest(session), now, later(now, SESSION_LIFE)
        return await self._open(session, await self.find(code, "link"), "link", values)

    async def find(self, secret: str, kind: GrantKind) -> Grant | None:
        rows = await self._fetch(SQL["by_digest"], _digest(secret), kind, self._now())
        return _grant(rows[0]) if rows else None

    async def stands(self, grant: Grant) -> bool:
        return bool(await self._fetch(SQL["stands"], grant.id, self._now()))

    async def listed(self, tenant: str | None = None) -> list[Grant]:
        """Oldest first: tokens, and the links and sessions that belong to no token."""
        grants = map(_grant, await self._fetch(SQL["listed"], self._now()))
        return [grant for grant in grants if tenant in (None, grant.principal.tenant)]

    async def named(self, name: str) -> Grant:
        """By its id, a unique prefix of that, or the token itself."""
        if grant := await self.find(name, "token"):
            return grant
        matches = [grant for grant in await self.listed() if name and grant.id.startswith(name)]
        if len(matches) > 1:
            raise InvalidInput(f'"{name}" begins the id of more than one token. Give more of it.')
        if not matches:
            # What was given may be a secret, so it is not repeated.
            raise NotFound("There is no such token. `casehub token list` shows their ids.")
        return matches[0]

    async def revoke(self, grant: Grant) -> None:
        """End it, and the sessions that were opened with it."""
        await self._write((SQL["revoke"], (grant.id,)))

    async def _add(
        self, secret: str, kind: GrantKind, who: Principal, expiry: Instant | None
    ) -> str:
        now, names = self._now(), (encode(sorted(who.groups)), encode(sorted(who.roles)))
        row = _new_id(), _digest(secret), kind, who.tenant, who.id, *names, now, expiry
        await self._write((SQL["drop_expired"], (now,)), (SQL["add"], row))
        return secret

    async def _open(
        self, session: str, source: Grant | None, kind: GrantKind, values: Row
    ) -> str | None:
        if source is None:
            return None  # A stranger's guess costs no write.
        await self._write(
            (SQL["drop_expired"], (self._now(),)), (SQL[f"session_from_{kind}"], values)
        )
        return session if await self.find(session, "session") else None

    async def _fetch(self, sql: Sql, *arguments: object) -> Sequence[Row]:
        """A server may run on another event loop than the hub does."""
        return await self._home.run(self._database.fetch(sql, *arguments))

    async def _write(self, *statements: Statement) -> None:
        await self._home.run(self._database.write(*statements))


def _secret() -> str:
    return secrets.token_hex(32)


def _new_id() -> str:
    return secrets.token_hex(6)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()


def _grant(row: Row) -> Grant:
    id, kind, tenant, person, groups, roles, created_at, expires_at = row
    return Grant(
        id=id,
        kind=kind,
        principal=Principal(person, tenant=tenant, groups=decode(groups), roles=decode(roles)),
        created_at=moment(created_at),
        expires_at=None if expires_at is None else moment(expires_at),
    )
