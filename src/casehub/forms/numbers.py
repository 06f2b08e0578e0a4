"""Numbers as people write them: `2,190.50`, `2.190,50` and `2 190,5` are the same.

Nobody's locale is trusted, since an amount is as often pasted as typed. What can be read in two
ways, as `7.190` can, is asked about.
"""

import math
import re
from decimal import Decimal

from casehub.forms.fields import Option
from casehub.forms.readings import Reading, Unreadable

_MOST_CHARACTERS = 400
_PLAINER = str.maketrans("−\u00a0\u202f\u2009'’", "-     ")
_PARTS = re.compile(r"([+-]?) ?([0-9., ]*[0-9][.,]?)([eE][+-]?[0-9]{1,3})?")
# Groups of two are India's: 12,34,567.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([., ])(?:(?:[0-9]{3}\1)*|(?:[0-9]{2}\1)*)[0-9]{3}")


def read_integer(text: str) -> Reading:
    whole = [each for each in _meanings(text) if each == each.to_integral_value()]
    number = int(_the_one(whole, "Enter a whole number, such as 1200."))
    return Reading(number, spoken(number))


def read_number(text: str) -> Reading:
    number = _exactly(text)
    value = nearest(number)
    if Decimal(repr(value)) != number:
        rounded = Option(written(value), spoken(value))
        raise Unreadable(f"Not all those digits can be kept. Will {rounded.label} do?", [rounded])
    return Reading(value, spoken(value))


def read_decimal(text: str) -> Reading:
    """A number, so that guards can compare it. Text only if a float would lose digits."""
    number = _exactly(text)
    value = nearest(number)
    return Reading(value if Decimal(repr(value)) == number else f"{number:f}", spoken(number))


def written(number: float | Decimal) -> str:
    """So that it can be read in only one way."""
    text = str(number)
    return f"{text}0" if len(_meanings(text)) > 1 else text


def spoken(number: float | Decimal) -> str:
    """With thin spaces between thousands, which no country takes for a decimal mark."""
    return f"{number:,}".replace(",", "\u202f")


def _exactly(text: str) -> Decimal:
    return _the_one(_meanings(text), "Enter a number, such as 1200.50.")


def nearest(number: Decimal) -> float:
    if number.as_tuple().exponent == 0:
        return int(number)
    if not math.isfinite(approximate := float(number)):
        raise Unreadable("That number is too large.")
    return approximate


def _the_one(meanings: list[Decimal], wanted: str) -> Decimal:
    if not meanings:
        raise Unreadable(wanted)
    if len(meanings) > 1:
        plain = [Decimal(f"{each.normalize():f}") for each in meanings]
        options = [Option(written(each), spoken(each)) for each in plain]
        raise Unreadable(f"Do you mean {options[0].label} or {options[1].label}?", options)
    return meanings[0]


def _meanings(text: str) -> list[Decimal]:
    return sorted(set(numbers_by_mark(text).values()), key=abs, reverse=True)


def numbers_by_mark(text: str) -> dict[str, Decimal]:
    """What the text means where the decimal mark is a point, and where it is a comma."""
    parts = _PARTS.fullmatch(text.translate(_PLAINER).strip())
    if not parts or len(text) > _MOST_CHARACTERS:
        return {}
    sign, digits, exponent = parts.groups("")
    found = {}
    for mark in ".,":
        whole, has_mark, fraction = digits.partition(mark)
        is_grouped = not exponent and _GROUPED.fullmatch(whole)
        if (is_grouped or _is_digits(whole)) and _is_digits(fraction):
            bare = re.sub("[., ]", "", whole)
            found[mark] = Decimal(f"{sign}0{bare}{'.' * len(has_mark)}{fraction}{exponent}")
    return found


def _is_digits(text: str) -> bool:
    return not text or text.isdigit()
