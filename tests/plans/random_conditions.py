"""Random Python of the subset that conditions may use, and random facts for it to read."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field


class Colour(Enum):
    RED = "red"
    BLUE = ""


class Size(StrEnum):
    SMALL = "a"
    LARGE = ""


class Level(IntEnum):
    LOW = 0
    HIGH = 2


class Line(BaseModel):
    count: int = 1
    price: float | None = 2.5
    name: str = Field("b", alias="the name")
    ok: bool = True
    money: Decimal = Decimal("1.10")
    at: datetime
    day: date
    colour: Colour = Colour.RED
    size: Size | None = None
    level: Level = Level.HIGH
    grade: Literal["a", "b"] = "a"
    inner: "Line | None" = None


class Start(BaseModel):
    line: Line
    maybe: Line | None = None
    lines: list[Line] = []
    numbers: list[int | None] = []
    words: list[str] | None = None
    stock: dict[str, int] = {}
    by_number: dict[int, str] = {}
    pair: tuple[int, str] = (0, "")
    loose: dict[str, Any] = {}


LIMIT, WORDS, RATES = 2, frozenset({"a", "É", ""}), {"a": 1, "b": 0}
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)

_INTS = [-7, -2, -1, 0, 0, 1, 1, 2, 3, 10]
_FLOATS = [-1.5, 0.0, 0.25, 1.0, 2.5]
_TEXTS = [
    "",
    "a",
    "b",
    "ab",
    " a b\n",
    "É",
    "éß",
    "12",
    "٣",
    "a,b,",
    '"\\(.)',
    "\u2003",
    "\x1c",
    "😀",
]
_MONEY = ["0", "0.00", "1.1", "1.10", "-0.5", "1E+1", "10", "0.1000000000000000000001", "0.1"]
_ZONES = [UTC, timezone(timedelta(hours=2)), timezone(timedelta(hours=-5, minutes=-30))]
_STEPS = [timedelta(), timedelta(microseconds=1), timedelta(hours=-1), timedelta(days=2)]

# Each sort of value, and the ways to write one. The first few read facts and nothing else.
_LEAVES = {
    "line": ["line", "line", "line", "maybe", "line.inner"],
    "int": ["<line>.count", "(+<line>.level)", "pair[0]", "len(lines)"],
    "float": ["<line>.price"],
    "text": ["<line>.name", "pair[-1]"],
    "bool": ["<line>.ok"],
    "money": ["<line>.money"],
    "moment": ["<line>.at"],
    "day": ["<line>.day"],
    "span": ["(<line>.at - NOON)", "(<line>.day - date(2026, 1, 1))"],
    "ints": ["numbers"],
    "texts": ["words"],
}
_CONSTANTS = {
    "int": ["0", "1", "-3", "LIMIT", "Level.HIGH"],
    "float": ["0.25", "-1.5", "1.0"],
    "text": [*map(repr, _TEXTS), "Size.SMALL"],
    "money": ["Decimal('1.1')", "Decimal('0.1')", "10", "0"],
    "moment": ["NOON", "NOON + timedelta(days=2)"],
    "day": ["date(2026, 1, 2)"],
    "span": ["timedelta(hours=-1)", "timedelta(days=2)", "timedelta(microseconds=1)"],
    "ints": ["[0, 1]", "[]"],
    "texts": ["['a', 'b']"],
}
_RULES = {
    "line": """lines[<int?>] ; (<line> or line) ; <line>.inner ; (<line> if <any> else maybe)""",
    "int": """(<int> + <int?>) ; (<int?> - <int>) ; (<int> * <bool>) ; (<int> // <int?>)
        ; (<int?> % <int>) ; (-<int>) ; (<int> + True)
        ; abs(<int>) ; (<int> ** 2) ; len(<text>) ; len(<ints>)
        ; len(stock) ; <ints>[<int?>] ; stock[<text?>] ; stock.get(<text?>) ; RATES[<text>]
        ; stock.get(<text?>, <int?>) ; sum(<ints>) ; sum(stock.values(), <int?>) ; int(<float>)
        ; sum(x.count > <int?> for x in lines) ; max(<ints>) ; min(<int>, <int?>) ; <span>.days
        ; min((x.count for x in lines if x.ok), default=<int?>) ; (<int> or <int?>)
        ; (<int> and <int?>) ; (<int?> if <any> else <int>) ; len({x.name for x in lines})
        ; len({x.money for x in lines}) ; len({x.name: x.count for x in lines})""",
    "float": """(<float> + <int?>) ; (<float?> * <float>) ; (<int> / <int?>) ; (<float?> / <float>)
        ; abs(<float>) ; max(<float>, <int?>, <float?>) ; (<float> or <float?>)
        ; (loose['n'] + <int?>) ; <span>.total_seconds()""",
    "text": """(<text> + <text?>) ; <text>.lower() ; <text>.upper() ; <text>.strip()
        ; <text>.lstrip() ; <text>.rstrip() ; <text>[<int?>] ; <text>[<int?>:] ; <text>[1:-1]
        ; <text>.removeprefix(<text?>) ; <text>.removesuffix(<text?>) ; <text>.join(<texts>)
        ; <texts>[<int?>] ; max(<texts>) ; by_number[<line>.count] ; (<text> or <text?>)
        ; <line>.colour.value[:] ; str(<line>.count) ; f'{line.count}-{maybe.name}{line.day}'""",
    "money": """(<money> + <money?>) ; (<money> - <int>) ; (<money> * <int>) ; abs(<money>)
        ; sum(x.money for x in lines) ; max(<money>, <money>) ; (<money> or Decimal(3))""",
    "moment": """(<moment> + <span?>) ; (<moment> - <span?>) ; max(x.at for x in lines)
        ; (<moment> if <any> else NOON)""",
    "day": """(<day> + <span?>) ; (<day> - <span?>) ; min(<day>, <day?>)""",
    "span": """(<moment> - <moment?>) ; (<day?> - <day>) ; (<span> + <span?>) ; (<span> * 2)""",
    "ints": """[x.count for x in lines] ; [n for n in <ints> if n] ; [<int>, <int?>]
        ; [n + x.count for x in lines for n in <ints> if x.ok] ; (<ints> + <ints?>)
        ; <ints>[:<int?>] ; list(by_number) ; [n for k, n in stock.items() if k != <text?>]""",
    "texts": """<text>.split() ; <text>.split(',') ; list(stock) ; list(<text>)
        ; [x.name.upper() for x in lines] ; (<texts> or ['a'])""",
    "bool": """(<int> <order> <int?>) ; (<float> <order> <int?>) ; (<text> <order> <text?>)
        ; (<int?> <order> <float> <order> <int?>) ; (<money> <order> <money?>)
        ; (<moment> <order> <moment?>) ; (<day> <order> <day?>) ; (<span> <order> <span?>)
        ; (<bool> == <int?>) ; (<ints> == <ints?>) ; (<texts> != <texts?>) ; (not <any>)
        ; (<any> is None) ; (<line> is not None) ; (<bool> is True) ; bool(<any>)
        ; (<line>.colour is Colour.BLUE) ; (<line>.colour != Colour.RED) ; (<line>.size == 'a')
        ; (<line>.grade in ('b', None)) ; (<text> in WORDS) ; (<text?> in <text>)
        ; (<int?> not in <ints>) ; (<text?> in <texts>) ; (<text?> in stock) ; (<int?> in by_number)
        ; (<int> in range(2)) ; (<money> in [x.money for x in lines]) ; (pair == (<int>, <text?>))
        ; (<moment?> in [x.at for x in lines]) ; <text>.startswith(<text?>) ; <text>.isspace()
        ; <text>.endswith(('a', 'b')) ; <text>.isdecimal() ; any(<ints>) ; all(<texts>)
        ; any(x.price > <float?> for x in lines) ; all([x.inner.ok for x in lines])
        ; all(any(y.count < x.count for y in lines) or <bool> for x in lines)
        ; (loose['n'] <order> <int?>) ; (loose['n'] <order> loose.get('m'))
        ; (loose['any'] == <text?>)
        ; (loose['any'] == <int?>) ; (<text?> in loose['some']) ; (len(loose['some']) > 1)
        ; (<bool> and <bool>) ; (<bool> or <bool>)""",
    "any": """<bool> ; <bool> ; <bool> ; <int> ; <float> ; <text> ; <line> ; <ints> ; <money>
        ; <span> ; <day> ; <line>.colour ; <line>.size ; stock ; loose['any'] ; loose.get('m')""",
    "test": """<any> ; (<test> and <test>) ; (<test> or <test>) ; (not <test>)
        ; (<test> if <test> else <test>)""",
}
_HOLE = re.compile(r"<(\w+)(\??)>")


def random_expression(rng, sort, depth, *, or_constant=False):
    """A hole with `?` may be a constant. Each rule has another, so none is all constant."""
    if sort == "order":
        return rng.choice(["<", "<=", ">", ">=", "==", "!="])
    if or_constant and rng.random() < 0.5:
        return f"({rng.choice(_CONSTANTS[sort])})"
    ways = [way.strip() for way in _RULES[sort].split(";")]
    if depth <= 0 or (sort == "line" and rng.random() < 0.7):
        ways = _LEAVES.get(sort) or (["<any>"] if sort == "test" else ways)
    inner = depth - (sort != "any")
    return _HOLE.sub(
        lambda hole: random_expression(rng, hole[1], inner, or_constant=bool(hole[2])),
        rng.choice(ways),
    )


def random_input(rng):
    """As JSON from outside, which may leave out any field that has a default."""
    return _some(
        rng,
        {
            "maybe": rng.choice([None, _line(rng), _line(rng)]),
            "lines": [_line(rng) for _ in range(rng.randrange(4))],
            "numbers": rng.choices([*_INTS, None], k=rng.randrange(4)),
            "words": rng.choices(_TEXTS, k=rng.randrange(4)),
            "stock": {text: rng.choice(_INTS) for text in rng.sample(_TEXTS[:5], 3)},
            "by_number": {str(n): rng.choice(_TEXTS) for n in rng.sample(range(-1, 4), 3)},
            "pair": [rng.choice(_INTS), rng.choice(_TEXTS)],
            "loose": {
                "n": rng.choice([*_INTS, *_FLOATS, True, False, None]),
                "m": rng.choice([*_INTS, True, None]),
                "any": rng.choice([None, True, False, 0, 1, 0.0, "", "a", [], [0], {}, {"a": 0}]),
                "some": rng.choice(["", "ab", ["a", 1], {"b": None}, None]),
            },
        },
    ) | {"line": _line(rng)}


def _line(rng, depth=2):
    at = (NOON + rng.choice(_STEPS)).astimezone(rng.choice(_ZONES))
    return _some(
        rng,
        {
            "count": rng.choice(_INTS),
            "price": rng.choice([*_FLOATS, None]),
            "the name": rng.choice(_TEXTS),
            "ok": rng.random() < 0.5,
            "money": rng.choice([*_MONEY, 10, 0.1]),
            "colour": rng.choice(["red", ""]),
            "size": rng.choice(["a", "", None]),
            "level": rng.choice([0, 2]),
            "grade": rng.choice("ab"),
            "inner": _line(rng, depth - 1) if depth else None,
        },
    ) | {"at": at.isoformat(), "day": f"2026-01-0{rng.randint(1, 3)}"}


def _some(rng, members):
    return {key: value for key, value in members.items() if rng.random() < 0.85}
