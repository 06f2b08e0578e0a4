"""The keys that were added after the first release, and what one reading of a file does with them.

The first release ignored such a key, so a file may hold one with any value, or a near miss of one.
"""

from collections.abc import Callable
from typing import TypeAlias

KeyPath: TypeAlias = tuple[str | int, ...]
"""The way from the top of a file to one key in it, as in `("spec", "bindings", 2, "when")`."""


class LaterKeys:
    def __init__(self, admits: Callable[[KeyPath], bool]) -> None:
        self.admits = admits
        """Whether to read the later key at a path. One that is not read is absent."""
        self.used: dict[KeyPath, int] = {}
        """The line of each that was read and does not merely state its default, in file order."""
        self.unusable: dict[KeyPath, str] = {}
        """The first error under each of them."""
        self.near_misses: list[tuple[int, str]] = []
        """Lines and messages. They are errors only in a strict file, which is known last."""

    def forget(self, path: KeyPath) -> bool:
        """Count a later key that states its default as absent, unless an error left it so."""
        return path not in self.unusable and self.used.pop(path, None) is not None

    def blame(self, path: KeyPath, message: str) -> None:
        """Hold an error against the innermost later key that it lies under, if there is one."""
        for depth in range(len(path), 0, -1):
            if path[:depth] in self.used:
                self.unusable.setdefault(path[:depth], message)
                return
