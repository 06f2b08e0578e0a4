"""Random jq expressions and data, from a seeded generator."""

from casehub.expr.syntax.vocabulary import ALLOWED, FORMATS

OF_JQ = {each for each in ALLOWED if each[0] not in ("downcase", "upcase")}

KEYS = ["a", "b", "c"]
SCALARS = [None, True, False, 0, 1, 2, -1, 3, 0.5, -2.5, "", "a", "b", "a,b", "Ab é", "12"]
OPERATORS = ["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "and", "or", "//", ",", "|"]
ASSIGNMENTS = ["=", "|=", "+=", "-=", "*=", "//="]
LITERALS = ["null", "true", "false", "0", "1", "2", "-1", "1.5", '"a"', '"b"', '""', "[]", "{}"]
TAKES_A_PLACE = {"path", "del", "pick"}


def random_value(rng, depth=3, keys=KEYS):
    kind = rng.random() if depth else 0
    if kind < 0.35:
        return rng.choice(SCALARS)
    if kind < 0.6:
        return [random_value(rng, depth - 1, keys) for _ in range(rng.randrange(4))]
    return random_object(rng, depth, keys)


def random_object(rng, depth=3, keys=KEYS):
    chosen = rng.sample(keys, rng.randint(0, len(keys)))
    return {key: random_value(rng, depth - 1, keys) for key in chosen}


class Writer:
    def __init__(self, rng, keys=KEYS, builtins=OF_JQ):
        self.rng = rng
        self.keys = keys
        self.builtins = sorted(builtins)

    def key(self):
        return self.rng.choice(self.keys)

    def leaf(self, names):
        return self.rng.choice(
            [
                ".",
                f".{self.key()}",
                f".{self.key()}",
                f".{self.key()}.{self.key()}",
                f'.["{self.key()}"]',
                self.rng.choice(LITERALS),
                self.rng.choice(LITERALS),
                self.rng.choice(names or ["."]),
                f"{self.rng.choice(names or ['(.)'])}.{self.key()}",
                ".[]?",
            ]
        )

    def place(self, depth, names):
        if depth <= 0:
            steps = [f".{self.key()}", f".{self.key()}?", ".[0]", ".[-1]", ".[]", ".[]?", ".[1:]"]
            return self.rng.choice([*steps, f".{self.key()}.{self.key()}"])
        one, other = self.place(depth - 1, names), self.place(depth - 1, names)
        test = self.expression(depth - 1, names)
        return self.rng.choice(
            [
                one,
                f"({one} | {other})",
                f"({one}, {other})",
                f"({one} // {other})",
                f"({one} | select({test}))",
                f"first({one})",
                f"(if {test} then {one} else {other} end)",
                "(.. | numbers)",
            ]
        )

    def call(self, depth, names):
        name, arity = self.rng.choice(self.builtins)
        write = self.place if name in TAKES_A_PLACE else self.expression
        arguments = "; ".join(write(depth - 1, names) for _ in range(arity))
        return f"{name}({arguments})" if arity else name

    def expression(self, depth, names=()):
        if depth <= 0 or self.rng.random() < 0.1:
            return self.leaf(names)
        pick = self.rng.choice

        def e(*more):
            return self.expression(depth - 1, (*names, *more))

        return pick(
            [
                lambda: f"({e()} {pick(OPERATORS)} {e()})",
                lambda: f"({e()} {pick(OPERATORS)} {e()})",
                lambda: f"({e()} {pick(OPERATORS[:5])} {e()} {pick(OPERATORS)} {e()})",
                lambda: f"({e()} | {e()})",
                lambda: f"({e()} | {e()})",
                lambda: f"({e()} | {self.call(depth, names)})",
                lambda: f"({e()} | {self.call(depth, names)})",
                lambda: self.call(depth, names),
                lambda: f"({e()} | not)",
                lambda: f'({e()} | has("{self.key()}"))',
                lambda: f"select({e()})",
                lambda: f"({e()}).{self.key()}{pick(['', '?'])}",
                lambda: f"({e()})[{e()}]{pick(['', '?'])}",
                lambda: f"({e()})[{pick(['', '1:', ':-1', '0'])}]{pick(['', '?'])}",
                lambda: f"[{e()}]",
                lambda: f"{{{self.key()}, {self.key()}: {e()}}}",
                lambda: f"{{({e()} | values): {e()}}}",
                lambda: f'{pick(["", "@json ", "@uri "])}"<\\({e()})\\({self.leaf(names)})"',
                lambda: f"({e()} | @{pick(FORMATS[:-1])})",
                lambda: f"if {e()} then {e()} {pick(['', f'else {e()}'])} end",
                lambda: f'(try {e()} catch "caught")',
                lambda: f"({e()})?",
                lambda: f"({e()} as $x | {e('$x')})",
                lambda: f"({e()} as {{{self.key()}: $x}} | {e('$x')})",
                # The brackets keep clear of two slips in jq: `?//` catches errors from further
                # down the pipe, and `reduce` loses its input when it has a second start.
                lambda: f"[{e()} as [$x] ?// $y | {e('$x', '$y')}][]",
                lambda: f"reduce ({e()}) as $x ([{e()}][0]; {e('$x')})",
                lambda: f"foreach ({e()}) as $x ({e()}; {e('$x')}; {e('$x')})",
                lambda: f"({self.place(depth - 1, names)} {pick(ASSIGNMENTS)} {e()})",
            ]
        )()
