"""Random Pydantic models, each with a value and with how a person would enter that value.

The person sees what a renderer is given: labels, options and edits. They know no name's spelling.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from functools import reduce
from itertools import count
from random import Random
from typing import Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, create_model

from casehub.forms import Control, Group

TEXTS = [
    "plain",
    "12",
    "null",
    " padded ",
    "two\nlines",
    "é東京🙂",
    '"quoted"',
    "<b>&amp;",
    "a.b~c",
]
KEYS = ["name", "unit price", "a.b", "a~0", "x:rows", "ünï", "outcome", "a-2e-b", "0"]
SPELLINGS = ["low", "LOW", "in progress", "n/a", "é", "1", 1, 2.5, "it's", "a\nb", "", "<i>"]

_numbers = count()


@dataclass(frozen=True)
class Spot:
    """A field, which is looked up anew after each change to the form."""

    find: Callable[[], Any]
    typed: dict

    def inner(self, pick):
        return Spot(lambda: pick(self.find().fields), self.typed)

    def labelled(self, label):
        return self.inner(lambda fields: next(each for each in fields if each.label == label))

    def at(self, position):
        return self.inner(operator.itemgetter(position))

    def write(self, text):
        self.typed[self.find().name] = text

    def choose(self, wanted):
        [option] = [each for each in self.find().options if each.label == wanted]
        self.write(option.text)

    def press(self, kind):
        edit = next((each for each in self.find().edits if each.kind == kind), None)
        if edit:
            self.typed[edit.name] = edit.text

    def remove(self):
        edit = self.find().removal
        self.typed[edit.name] = edit.text

    def clear(self):
        field = self.find()
        if isinstance(field, Control):
            self.write("")
        elif field.kind in ("union", "moment"):
            self.at(0).clear()
        elif field.removal and field.removal.text == "":
            self.remove()
        else:
            while self.find().fields:
                self.at(0).remove()
            if any("none" in each.label and each.kind == "restore" for each in self.find().edits):
                edit = self.find().edits[-1]
                self.typed[edit.name] = edit.text


@dataclass(frozen=True)
class Kind:
    annotation: Any
    make: Callable[[], Any]
    enter: Callable[[Spot, Any], None]
    name: str = ""
    """As a union offers it."""


class Tree(BaseModel):
    label: int
    left: "Tree | None" = None
    branches: list["Tree"] = []


class Models:
    def __init__(self, seed):
        self.random = Random(seed)

    def model(self, depth=0, tag=None):
        keys = self.random.sample(KEYS, self.random.randint(1, 4))
        kinds = {f"f{n}": self.kind(depth + 1) for n in range(len(keys))}
        fields = {
            name: (kind.annotation, Field(alias=key, title=name, **self._default(kind)))
            for (name, kind), key in zip(kinds.items(), keys, strict=True)
        }
        if tag:
            fields["tag"] = (Literal[tag], tag)
        model = create_model(f"Model{next(_numbers)}", **fields)

        def enter(spot, value):
            spot.press("add")
            for number, (name, kind) in enumerate(kinds.items()):
                kind.enter(spot.at(number), getattr(value, name))

        def make():
            return model(**dict(zip(keys, (each.make() for each in kinds.values()), strict=True)))

        return Kind(model, make, enter, model.__name__)

    def _default(self, kind):
        return {"default": kind.make()} if self.random.random() < 0.3 else {}

    def kind(self, depth):
        holders = [self.list, self.map, self.tuple, self.model, self.union, self.tagged, self.tree]
        if depth > 2 or self.random.random() < 0.5:
            kind = self.random.choice(self.scalars())
        else:
            kind = self.random.choice(holders)(depth)
        return self.optional(kind) if self.random.random() < 0.25 else kind

    def scalars(self):
        random = self.random
        return [
            self.text(),
            self.integer(),
            self.enum(),
            self.moment(),
            self.boolean(),
            self._typed(float, lambda: random.uniform(-9, 9) * 10 ** random.randint(-9, 25), repr),
            Kind(Decimal, self._decimal, self._enter_amount),
            self.date(),
            self._typed(time, lambda: time(random.randrange(24), 5, random.randrange(2)), str),
            self._typed(UUID, lambda: UUID(int=random.getrandbits(128)), str),
            self._typed(
                timedelta,
                lambda: timedelta(minutes=random.randrange(9000)),
                lambda length: f"{length.days} days, {length.seconds // 60} min",
            ),
        ]

    def _typed(self, annotation, make, spell, name=""):
        return Kind(annotation, make, lambda spot, value: spot.write(spell(value)), name)

    def text(self):
        def spell(text):
            return text if text.strip() and not text.endswith("\n") else f'"{text}"'

        return self._typed(
            str, lambda: self.random.choice([*TEXTS, "", " ", "ends\n"]), spell, "Text"
        )

    def date(self):
        return self._typed(date, lambda: date.fromordinal(self.random.randint(1, 10**6)), str)

    def integer(self):
        def make():
            return self.random.randint(-(10**20), 10**20) // 10 ** self.random.randint(0, 20)

        return Kind(int, make, self._enter_amount, "Whole number")

    def _decimal(self):
        digits = self.random.randint(0, 10 ** self.random.choice([4, 4, 7, 25]))
        return Decimal(digits).scaleb(-self.random.randint(0, 4))

    def _enter_amount(self, spot, amount):
        """In the way of some country. Asked what was meant, they say."""
        group, mark = self.random.choice(
            [(",", "."), (".", ","), (" ", ","), ("", "."), ("'", ".")]
        )
        spot.write(f"{amount:,}".translate(str.maketrans({",": group, ".": mark})))
        for meaning in spot.find().meanings:
            if Decimal(meaning.label.replace("\u202f", "")) == amount:
                spot.write(meaning.text)

    def boolean(self):
        def enter(spot, value):
            spot.choose("Yes" if value else "No")

        return Kind(bool, lambda: self.random.random() < 0.5, enter, "Yes or no")

    def enum(self):
        values = self.random.sample(SPELLINGS, self.random.randint(2, 5))
        members = Enum(f"Enum{next(_numbers)}", {f"m{n}": each for n, each in enumerate(values)})

        def enter(spot, member):
            spot.write(spot.find().options[values.index(member.value)].text)

        return Kind(members, lambda: self.random.choice(list(members)), enter)

    def moment(self):
        zones = {
            "": None,
            "UTC": UTC,
            "-03:30": timezone(-timedelta(hours=3, minutes=30)),
            "Asia/Kolkata": ZoneInfo("Asia/Kolkata"),
        }

        def make():
            start = datetime(2020, 1, 1, tzinfo=self.random.choice(list(zones.values())))
            return start + timedelta(seconds=self.random.randrange(10**8))

        def enter(spot, value):
            spot.at(0).write(f"{value:%Y-%m-%dT%H:%M:%S}")
            spot.at(1).write(next(name for name, zone in zones.items() if zone == value.tzinfo))

        return Kind(datetime, make, enter)

    def optional(self, kind):
        def enter(spot, value):
            return spot.clear() if value is None else kind.enter(spot, value)

        return Kind(kind.annotation | None, lambda: self.random.choice([None, kind.make()]), enter)

    def list(self, depth):
        item = self.kind(depth + 1)

        def make():
            return [item.make() for _ in range(self.random.randint(0, 3))]

        return Kind(list[item.annotation], make, _rows_of(item.enter), "List")

    def map(self, depth):
        item = self.kind(depth + 1)

        def make():
            return {
                key: item.make() for key in self.random.sample(TEXTS, self.random.randint(0, 2))
            }

        def enter_entry(spot, entry):
            spot.labelled("Name").write(entry[0])
            item.enter(spot.at(1), entry[1])

        def enter(spot, value):
            _rows_of(enter_entry)(spot, list(value.items()))

        return Kind(dict[str, item.annotation], make, enter, "Named values")

    def tuple(self, depth):
        parts = [self.kind(depth + 1) for _ in range(2)]

        def enter(spot, value):
            spot.press("add")
            for number, part in enumerate(parts):
                part.enter(spot.at(number), value[number])

        annotation = tuple[parts[0].annotation, parts[1].annotation]
        return Kind(annotation, lambda: tuple(each.make() for each in parts), enter)

    def union(self, depth):
        kinds = {int: self.integer(), str: self.text(), bool: self.boolean()}
        kinds |= {list: self.list(depth), dict: self.map(depth)}
        return self._either(dict(self.random.sample(list(kinds.items()), 2)))

    def tagged(self, depth):
        models = [self.model(depth, tag) for tag in ("cat", "dog")]
        return self._either({each.annotation: each for each in models})

    def _either(self, kinds):
        def enter(spot, value):
            kind = kinds[type(value)]
            spot.at(0).choose(kind.name)
            kind.enter(spot.at(1), value)

        annotation = reduce(operator.or_, (each.annotation for each in kinds.values()))
        return Kind(annotation, lambda: self.random.choice(list(kinds.values())).make(), enter)

    def tree(self, _depth):
        def make(height=2):
            below = [make(height - 1) for _ in range(self.random.randint(0, height))]
            left = make(height - 1) if height and self.random.random() < 0.5 else None
            return Tree(label=self.random.randrange(99), left=left, branches=below)

        def enter(spot, tree):
            spot.press("add")
            spot.labelled("Label").write(str(tree.label))
            left = spot.labelled("Left")
            enter(left, tree.left) if tree.left else left.clear()
            _rows_of(enter)(spot.labelled("Branches"), tree.branches)

        return Kind(Tree, make, enter)


def _rows_of(enter_row):
    def enter(spot, values):
        assert isinstance(spot.find(), Group)
        while len(spot.find().fields) > len(values):
            spot.at(0).remove()
        for number, value in enumerate(values):
            if number == len(spot.find().fields):
                spot.press("add")
            enter_row(spot.at(number), value)
        if not values:
            spot.press("empty")

    return enter


def filled_in(seed, fill):
    """A model, a value of it, and what a person has typed. `fill` takes a schema and the typed."""
    kind = Models(seed).model()
    value, schema, typed = kind.make(), kind.annotation.model_json_schema(), {}
    kind.enter(Spot(lambda: fill(schema, typed).root, typed), value)
    return kind.annotation, value, typed
