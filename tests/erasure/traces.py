"""Where a database could still hold a text."""

import asyncio
import subprocess
import sys

import asyncpg

_READ = "import sys, pathlib; sys.stdout.buffer.write(b''.join(p.read_bytes() for p in map(pathlib.Path, sys.argv[1:]) if p.is_file()))"  # noqa: E501


async def holds(db, text):
    """Whether the SQLite files' bytes, or any PostgreSQL table, hold `text`."""
    if not db.startswith("postgres"):
        # Closing a file in this process would drop SQLite's locks on it.
        command = [sys.executable, "-S", "-c", _READ, db, f"{db}-wal", f"{db}-shm"]
        read = await asyncio.to_thread(subprocess.run, command, capture_output=True, check=True)
        return text.encode() in read.stdout
    connection = await asyncpg.connect(db)
    try:
        tables = await connection.fetch(
            "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables"
            " WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
        )
        rows = [
            row[0]
            for [table] in tables
            for row in await connection.fetch(f"SELECT t::text FROM {table} t")
        ]
    finally:
        await connection.close()
    return any(text in row or text.encode().hex() in row for row in rows)
