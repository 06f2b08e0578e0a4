"""W and Loop on other systems. `benchmarks.workloads` says what each module offers."""

DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
"""What casehub sets on SQLite. The last matters only on macOS."""
