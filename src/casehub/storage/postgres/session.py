"""Opening a session: a connection with the settings that its user needs."""

from collections.abc import Mapping

from casehub.storage.postgres.connection import (
    FAILURES,
    Connection,
    Unreachable,
    connect,
    unreachable,
)
from casehub.storage.postgres.pooler import PoolMode, pool_mode
from casehub.storage.postgres.url import Url

# The server, too, finds out within about ten seconds that its peer's machine has vanished.
_KEEPALIVES = {
    "tcp_keepalives_idle": "4",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
}
_HUB = {
    "search_path": "casehub",
    "default_transaction_isolation": "read committed",
    # Every statement is written to follow indexes. A plan is kept, and one that was made while a
    # table was empty, as the jobs often are, must still be good when it is full.
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
}
_COPY = """
RESET enable_seqscan; RESET enable_hashjoin; RESET enable_mergejoin;
SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET synchronous_commit = on
"""
_COPY_FACTOR = 20


async def hub_session(url: Url) -> Connection:
    # A paused node loses its locks well before its jobs are taken over.
    connection, mode = await _open(url, _HUB, idle_seconds=url.takeover / 2)
    if mode is not PoolMode.SESSION:
        raise Unreachable(
            f"{url.where} is a pooler in {mode.value} mode. A hub uses LISTEN, advisory locks and "
            "prepared statements, so connect in session mode, or to the server itself."
        )
    return connection


async def copy_session(url: Url) -> Connection:
    """It reads whole tables, in a transaction that stands idle while the other end works."""
    connection = await hub_session(url)
    connection.seconds *= _COPY_FACTOR
    try:
        await connection.execute(_COPY)
    except FAILURES as error:
        connection.terminate()
        raise unreachable(url, error) from None
    return connection


async def memory_session(url: Url) -> Connection:
    """Memory keeps nothing in a session, so it can do with one for each transaction."""
    connection, mode = await _open(url, {}, idle_seconds=url.statement_seconds)
    if mode is PoolMode.SESSION:
        return connection
    if mode is PoolMode.TRANSACTION and not url.settings:
        return await connect(url, shares_session=True)
    lacking = ", ".join(url.settings) if mode is PoolMode.TRANSACTION else "transactions"
    raise Unreachable(
        f"{url.where} is a pooler in {mode.value} mode, which cannot keep {lacking}. "
        "Connect in session mode, or to the server itself."
    )


async def _open(
    url: Url, settings: Mapping[str, str], idle_seconds: float
) -> tuple[Connection, PoolMode]:
    """The connection comes back closed if its session is shared."""
    connection = await connect(url)
    idle = {"idle_in_transaction_session_timeout": f"{idle_seconds * 1000:.0f}"}
    configured = False
    try:
        if (mode := await pool_mode(url, connection)) is PoolMode.SESSION:
            await connection.configure({**_KEEPALIVES, **url.settings, **settings, **idle})
            configured = True
        return connection, mode
    except FAILURES as error:
        refusal = unreachable(url, error)
    finally:
        if not configured:
            connection.terminate()
    raise refusal
