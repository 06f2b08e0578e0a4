"""The port that a rule engine fills."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from casehub import CasehubError, InvalidInput
from casehub.rules.facts import Fact, FactType
from casehub.textfile import read_text


class RuleError(CasehubError):
    """Rules cannot be loaded, a value does not fit its fact type, or a rule failed or looped."""


@dataclass(frozen=True, slots=True)
class Run:
    """`fired` has a rule's name for each firing. `concluded` is by type, and not yet checked."""

    fired: list[str]
    concluded: dict[str, list[Fact]]


Program: TypeAlias = Callable[[Mapping[str, Sequence[Fact]], int], Run]
"""Insert facts, given by type, into an empty working memory, and fire at most so many rules.

Any number of threads may call it at once.
"""


class RuleEngine(ABC):
    """Rule files are read once, so that editing one never changes a process that is running."""

    def __init__(self, *files: str | os.PathLike[str]) -> None:
        if not files:
            raise InvalidInput(f"{type(self).__name__} needs at least one rule file.")
        self._sources = {os.fspath(file): read_text(file) for file in files}

    @abstractmethod
    def compile(self, types: Sequence[FactType], conclusions: Sequence[FactType]) -> Program:
        """Declare `types` and load the rules, or raise `RuleError` with file and line."""
