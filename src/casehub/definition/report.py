"""A file's problems, gathered so that its author hears of them all at once."""

from collections.abc import Collection, Iterable

from casehub.definition.model import Problem
from casehub.values import show

_MOST_LISTED = 20


class Report:
    def __init__(
        self, file: str, problems: Iterable[Problem] = (), *, is_stored: bool = False
    ) -> None:
        self.file = file
        self.is_stored = is_stored
        """The file comes from a database, so no check that is newer than it may refuse it."""
        self._problems = dict.fromkeys(problems)

    def error(self, line: int, message: str) -> None:
        self.warn(line, message, None)

    def warn(self, line: int, message: str, code: str | None) -> None:
        problem = Problem(file=self.file, line=line, message=one_line(message), code=code)
        self._problems[problem] = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(sorted(self._problems, key=lambda problem: problem.line))

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self._problems if problem.code is None]

    @property
    def failed(self) -> bool:
        return bool(self.errors)

    def __len__(self) -> int:
        return len(self._problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def one_line(text: str) -> str:
    """Text with line breaks and control codes spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def listing(words: Iterable[str], conjunction: str = "or") -> str:
    """As in `a, b or c`."""
    *others, last = words
    if len(others) > _MOST_LISTED:
        return f"{', '.join(others[:_MOST_LISTED])} {conjunction} others"
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def advice(name: str, known: Collection[str]) -> str:
    """What to say after refusing a name."""
    for candidate in known:
        if one_slip_apart(name.casefold(), candidate.casefold()):
            return f"Did you mean {show(candidate)}?"
    return f"Choose from {listing(map(show, known))}." if known else "There are none."


def one_slip_apart(one: str, other: str) -> bool:
    """Whether at most one character is added, dropped, changed, or swapped with its neighbour."""
    if abs(len(one) - len(other)) > 1:
        return False
    shorter = min(len(one), len(other))
    start = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    one, other = one[start:], other[start:]
    swapped = one[1:2] + one[:1] + one[2:]
    return one[1:] in (other, other[1:]) or other[1:] == one or swapped == other
