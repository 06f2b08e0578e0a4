"""What the builtins that are borrowed from purejq cost, since they count nothing themselves."""

# mypy: allow-untyped-calls

from collections.abc import Callable

from purejq import ops

from casehub.budget.meter import breadth, spend, spend_on_whole
from casehub.values import Json

_SHOWN = 40
"""purejq puts fewer characters of a value into an error."""


def pay_for_json(value: Json) -> None:
    spend_on_whole(value, 4, text=4)


def pay_for_split(text: Json, separator: Json) -> None:
    if type(text) is str and type(separator) is str:
        spend(2 * breadth(text))
        spend(text.count(separator) // 2)


def _for_each(steps: float) -> Callable[[Json], None]:
    return lambda value: spend(int(steps * len(value)) if type(value) in (str, list, dict) else 0)


def _as_text(value: Json) -> None:
    if type(value) is not str:
        pay_for_json(value)


def _by_breadth(value: Json, *arguments: Json) -> None:
    spend(2 + breadth(value) + sum(map(breadth, arguments)))


def _case_change(text: Json) -> None:
    if type(text) is str:
        spend(breadth(text) if text.isascii() else len(text) // 2)


def _date(value: Json, *arguments: Json) -> None:
    spend(100 + sum(8 * len(each) for each in (value, *arguments) if type(each) in (str, list)))


PRICES: dict[str, Callable[..., None]] = {
    **dict.fromkeys(("utf8bytelength", "trim", "ltrim", "rtrim"), _by_breadth),
    **dict.fromkeys(("ltrimstr", "rtrimstr", "reverse"), _by_breadth),
    **dict.fromkeys(("startswith", "endswith"), lambda _, piece: _by_breadth(piece)),
    **dict.fromkeys(("ascii_downcase", "ascii_upcase", "downcase", "upcase"), _case_change),
    **dict.fromkeys(("tostring", "error"), _as_text),
    **dict.fromkeys(("fromdate", "gmtime", "mktime", "strftime", "strptime"), _date),
    "tojson": pay_for_json,
    "keys": _for_each(2),
    "keys_unsorted": _for_each(0.25),
    "explode": _for_each(0.25),
    "implode": _for_each(3),
    "fromjson": _for_each(0.25),
    "split": pay_for_split,
    "bsearch": lambda _, target: spend_on_whole([target], 60, text=20),
}
"""By name, a function of the input and the arguments' values that spends what the call will."""


def _beginning(value: Json) -> Json:
    """A small value whose JSON begins as that of `value` does."""
    room = iter(range(_SHOWN))

    def cut(part: Json) -> Json:
        if type(part) is list:
            return [cut(each) for each, _ in zip(part, room, strict=False)]
        if type(part) is dict:
            members = zip(part.items(), room, strict=False)
            return {key: cut(each) for (key, each), _ in members}
        return part[:_SHOWN] if type(part) is str else part

    return cut(value)


# To show the start of a value in an error, purejq writes out all of it. The text stays the same,
# also for others who use purejq in this process.
_short = ops._short
ops._short = lambda value: _short(_beginning(value))
