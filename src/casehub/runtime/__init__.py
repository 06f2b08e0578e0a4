"""Runs commands and jobs: `open_hub`, `Hub`, `Case`, workers and observers."""
