"""The database of several machines: the log in PostgreSQL, with jobs delivered by pgqueuer."""
