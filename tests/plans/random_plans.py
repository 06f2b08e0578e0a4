"""Random plans with optional branches, and what calling their functions in order would give."""

from dataclasses import dataclass, field

NUMBERS = ("a", "b", "c")
SIGNAL = "news"
LIST = "list[int]"

_HEAD = """
from dataclasses import dataclass
from casehub import CasePlan

@dataclass
class Start:
    a: int
    b: int
    c: int
    rows: list[int]

plan = CasePlan("random", input=Start)
plan.signal("news", int)
plan.signal("end", bool)
plan.goal("ended", lambda end: end)
"""


@dataclass
class Step:
    name: str
    defaults: dict[str, str | None]
    """Of its parameters, as Python. None is no default."""
    condition: str | None

    read_defaults: dict[str, str | None]
    """Those of its condition."""
    each: str | None
    """The list that it fans out over, which may be a result."""
    gives: str

    @property
    def facts(self):
        return {*self.defaults, *self.read_defaults, *filter(None, [self.each])}

    @property
    def needs(self):
        pairs = (*self.defaults.items(), *self.read_defaults.items())
        return {name for name, default in pairs if default is None} | {self.each or "rows"}

    def text(self):
        options = [f'each="{self.each}", key=lambda row: row'] if self.each else []
        if self.condition:
            options.append(f"when=lambda {_parameters(self.read_defaults)}: {self.condition}")
        given = {**({"row": None} if self.each else {}), **self.defaults}
        arguments = ", ".join(f"{name}={name}" for name in given)
        return (
            f"@plan.worker({', '.join(options)})\n"
            f"async def {self.name}({_parameters(given)}) -> {self.gives}:\n"
            f"    return await called({self.name!r}, dict({arguments}))\n"
        )

    def result(self, arguments):
        """From a small range, so that a correction often leads to the same result."""
        number = sum(
            (at + 2) * _size(each) for at, (_, each) in enumerate(sorted(arguments.items()))
        )
        if self.gives == LIST:
            return [row for row in range(3) if number >> row & 1]
        is_none = self.gives == "int | None" and number % 3 == 0
        return None if is_none else (number + len(self.name)) % 4


def _parameters(defaults):
    ordered = sorted(defaults.items(), key=lambda each: each[1] is not None)
    return ", ".join(name if default is None else f"{name}={default}" for name, default in ordered)


def _size(value):
    if isinstance(value, dict | list):
        return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 7 if value is None else value


def random_steps(rng):
    steps = []
    for number in range(rng.randint(4, 9)):
        lists = [each.name for each in steps if each.gives == LIST]
        keyed = {*lists, *(each.name for each in steps if each.each)}
        known = [*NUMBERS, SIGNAL, *(each.name for each in steps for _ in range(2))]

        def some(most, keyed=keyed, known=known):
            names = dict.fromkeys(rng.choices(known, k=rng.randint(1, most)))
            return {
                name: "None"
                if name == SIGNAL
                else rng.choice([None, "None", "None" if name in keyed else "1"])
                for name in names
            }

        read = some(2) if rng.random() < 0.55 else {}
        tests = [
            rng.choice(
                ["{}", "not {}", "len({}) > 1"]
                if name in keyed
                else ["{} != 1", "{} < 3", "{} is None or {} > 0"]
            ).replace("{}", name)
            for name in read
        ]
        condition = rng.choice([" and ", " or "]).join(f"({each})" for each in tests) or None
        each = rng.choice(["rows", *lists * 2]) if rng.random() < (0.5 if lists else 0.2) else None
        gives = rng.choice(["int", "int", "int | None", "int" if each else LIST])
        steps.append(Step(f"s{number}", some(3), condition, read, each, gives))
    return steps


def program_of(rng, steps):
    """The order of declaration is not that of the work."""
    return _HEAD + "\n".join(each.text() for each in rng.sample(steps, len(steps)))


@dataclass
class InOrder:
    facts: dict
    calls: list = field(default_factory=list)


def in_order(steps, given):
    done = InOrder(dict(given))
    facts = done.facts
    for step in steps:
        if not (step.needs <= facts.keys() and _holds(step, facts)):
            continue
        arguments = _values(step.defaults, facts)
        if step.each:
            calls = {str(row): {"row": row, **arguments} for row in facts[step.each]}
            facts[step.name] = {key: step.result(each) for key, each in calls.items()}
        else:
            calls, facts[step.name] = {"": arguments}, step.result(arguments)
        done.calls += [(step.name, each) for each in calls.values()]
    return done


def _values(defaults, facts):
    return {
        name: facts[name] if name in facts else eval(default) for name, default in defaults.items()
    }


def _holds(step, facts):
    try:
        return step.condition is None or eval(step.condition, _values(step.read_defaults, facts))
    except TypeError:  # It has met None.
        return False


def touched_by(corrected, steps, before, after):
    """The steps that read what was corrected, or the result of one that did."""
    changed, touched = {corrected}, set()
    for step in steps:
        if step.facts & changed:
            touched.add(step.name)
            if step.name in before.facts or step.name in after.facts:
                changed.add(step.name)
    return touched
