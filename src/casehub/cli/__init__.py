"""The `casehub` command."""

from casehub.cli.app import main

__all__ = ["main"]
