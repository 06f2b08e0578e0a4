"""Whether a pooler, such as PgBouncer, lets a connection keep its session on the server."""

from enum import Enum
from weakref import WeakKeyDictionary

from casehub.storage.postgres.connection import FAILURES, Connection, Unreachable, connect
from casehub.storage.postgres.url import Url

_ROUNDS = 4


class PoolMode(Enum):
    """For how long a connection has a session to itself. With no pooler, that is `SESSION`."""

    SESSION = "session"
    TRANSACTION = "transaction"
    STATEMENT = "statement"


_found: WeakKeyDictionary[Url, PoolMode] = WeakKeyDictionary()


async def pool_mode(url: Url, connection: Connection) -> PoolMode:
    """Found out on the first connection. It leaves nothing in sessions that others may share."""
    if url not in _found:
        # A pooler greets its clients with a process id of its own making.
        pooled = await _session_of(connection) != connection.driver.get_server_pid()
        _found[url] = await _mode_of_pooler(url, connection) if pooled else PoolMode.SESSION
    return _found[url]


async def _mode_of_pooler(url: Url, first: Connection) -> PoolMode:
    second = await connect(url)
    try:
        if await _keep_their_sessions(first, second):
            return PoolMode.SESSION
        return PoolMode.TRANSACTION if await _takes_transactions(second) else PoolMode.STATEMENT
    except TimeoutError:
        raise Unreachable(
            f"{url.where} cannot be reached: its pooler has no second connection free."
        ) from None
    finally:
        second.terminate()


async def _keep_their_sessions(first: Connection, second: Connection) -> bool:
    """A pooler gives out the session that was last freed, or each in turn. Either shows here."""
    firsts, seconds = set(), set()
    for _ in range(_ROUNDS):
        firsts |= {await _session_of(first), await _session_of(first)}
        seconds.add(await _session_of(second))
    return len(firsts) == len(seconds) == 1 and firsts != seconds


async def _takes_transactions(connection: Connection) -> bool:
    try:
        await connection.execute("BEGIN")
    except FAILURES as error:
        if "statement pooling" in str(error):
            return False
        raise
    await connection.execute("ROLLBACK")
    return True


async def _session_of(connection: Connection) -> int:
    # A statement with a name would stay behind in the session.
    asking = connection.driver.prepare("SELECT pg_backend_pid()", name="")
    statement = await connection.in_time(asking)
    return int(await connection.in_time(statement.fetchval()))
