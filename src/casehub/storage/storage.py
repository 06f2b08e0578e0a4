"""The storage port: every operation that the rest of casehub may ask of a database."""

import os
from collections.abc import Callable

from casehub.case.model.instants import Instant
from casehub.storage.database import Database, Feed
from casehub.storage.open import open_database
from casehub.storage.search.finder import Finder
from casehub.storage.search.traces import Traces
from casehub.storage.tables.backlog import Backlog
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.directory import Directory
from casehub.storage.tables.erasures import Erasures
from casehub.storage.tables.inbox import Inbox
from casehub.storage.tables.log import Log
from casehub.storage.tables.messages import Messages
from casehub.storage.tables.precedents import Precedents
from casehub.storage.tables.pruning import Pruner
from casehub.storage.tables.roster import Members
from casehub.storage.tables.tokens import Tokens
from casehub.storage.tables.trust import TrustTotals
from casehub.storage.tables.turns import Turns
from casehub.storage.tables.whole_logs import WholeLogs


class Storage:
    """An open database, as groups of named operations. No SQL passes through it."""

    def __init__(self, database: Database, now: Callable[[], Instant]) -> None:
        self._database = database
        self.address = database.address
        self.append = database.append
        self.shared_writer = database.shared_writer
        self.feed: Feed = database
        self.backlog = Backlog(database)
        self.definitions = Definitions(database)
        self.directory = Directory(database)
        self.erasures = Erasures(database)
        self.inbox = Inbox(database)
        self.log = Log(database, self.definitions.get)
        self.finder = Finder(database, self.log)
        self.members = Members(database)
        self.messages = Messages(database)
        self.precedents = Precedents(database)
        self.pruner = Pruner(database)
        self.queue = database.queue
        self.tokens = Tokens(database, now)
        self.traces = Traces(database)
        self.trust = TrustTotals(database)
        self.turns = Turns(database)
        self.whole_logs = WholeLogs(database)

    async def close(self) -> None:
        await self._database.close()


async def open_storage(address: str | os.PathLike[str], now: Callable[[], Instant]) -> Storage:
    """Open it, and install or upgrade its schema. `now` is the clock that tokens expire by."""
    return Storage(await open_database(address), now)
