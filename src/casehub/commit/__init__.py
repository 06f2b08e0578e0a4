"""The one way to change a case: load it, decide, and commit."""
