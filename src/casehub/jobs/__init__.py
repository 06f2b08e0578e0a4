"""What runs after a commit: workers, observers, sub-cases, memory writes and erasure."""
