"""What a tree shows without running: what it reads, what it writes, and its clauses."""
