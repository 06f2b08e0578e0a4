"""What is wrong with a plan, and where its author wrote that."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from casehub.definition.report import advice, one_line
from casehub.errors import DefinitionError


class Site(NamedTuple):
    file: str
    line: int


class Mistake(Exception):
    """Whoever knows the place best gives it its site."""

    def __init__(self, message: str, site: Site | None = None) -> None:
        super().__init__(message)
        self.site = site


class Mistakes:
    """Gathered, so that the author hears of them all at once."""

    def __init__(self) -> None:
        self._found: dict[tuple[Site, str], None] = {}

    def add(self, site: Site, message: str) -> None:
        self._found[site, message] = None

    @contextmanager
    def of(self, subject: str, site: Site) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            self.add(mistake.site or site, f"{subject}: {mistake}")
        except RecursionError:
            self.add(site, f"{subject}: it is nested too deep, or is defined by itself.")

    def raise_if_any(self) -> None:
        if self._found:
            lines = (f"{site.file}:{site.line}: {text}" for site, text in sorted(self._found))
            raise DefinitionError("\n".join(map(one_line, lines)))


def beyond_conditions(what: str) -> Mistake:
    return Mistake(f"{what} cannot be used in a condition. Compute it in a worker.")


def suggestion(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, n=1, cutoff=0.75)
    return f'Did you mean "{close[0]}"?' if close else advice(name, known)
