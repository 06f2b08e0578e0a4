"""Mutates sound definitions, and expects the loader to raise nothing but DefinitionError."""

import argparse
import random
import re
import sys
import time
import traceback
from pathlib import Path

from casehub.definition import mermaid, parse_definition, stored
from casehub.errors import DefinitionError, InvalidInput
from casehub.textfile import decode_text

ROOT = Path(__file__).parents[2]
FILES = [*Path(__file__).parent.glob("files/*.yaml"), *ROOT.glob("examples/*/*.yaml")]
SOUND = [path.read_text("utf-8") for path in sorted(FILES)]

VALUES = [
    *"~ true 0 -1 1.5 1e999 .nan 0x1F 0o9 [] {} [[]] [~] '' . .. $item $key *staff &staff".split(),  # noqa: SIM905
    *"working semantic close APPROVED REROUTE PT0S P1Y P99999999999D ../etc Europe # #/a".split(),  # noqa: SIM905
    *["", "9" * 5000, "9" * 400, "x" * 600, "[" * 200, "[" * 90 + "]" * 90, "{a: {b: ~}}"],
    *['"\\ud800"', '"\\0"', '"\\UFFFFFFFF"', '"a\\nb"', '"#{"', '"#{}"', '"#{a b}"', "'\"'"],
    *["!!binary aGk=", "!!python/name:os.system", "!!int x", "!<%ff> a", "{<<: 1}", "|\n", "? a"],
    *["{$ref: '#'}", "{$ref: 1}", "{$schema: []}", "{$id: '[', $ref: '#a'}", "{pattern: (}"],
    *["'* * L-1 * 5L#2'", "'0 0 30 2 *'", "'.a < 1'", "'. < .'", "'.semantic != 1'", "'{(.a): 1}'"],
]
MARKS = [
    *"\t\n\r :-,[]{}&*!|>'\"%@`#?\\\0\x7f\x85\u2028\ufeffé",
    "---\n",
    "%YAML 1.1\n---\n",
    "<<: ",
]
WORD = re.compile(r"\w+")
VALUE = re.compile(r"(?<=: )(\[[^\[\]\n]*\]|\{[^{}\n]*\}|\"[^\"\n]*\"|'[^'\n]*'|[^,{}\[\]\n]+)")


def mutate(text, rng):
    def swap(pattern, new):
        matches = list(pattern.finditer(text))
        if not matches:
            return text
        match = rng.choice(matches)
        return text[: match.start()] + new + text[match.end() :]

    other, lines = rng.choice(SOUND), text.split("\n")
    at, row = rng.randint(0, len(text)), rng.randrange(len(lines))
    mutations = [
        lambda: swap(VALUE, rng.choice(VALUES)),
        lambda: swap(VALUE, rng.choice(VALUES)),
        lambda: swap(VALUE, rng.choice(VALUE.findall(other))),
        lambda: swap(WORD, rng.choice(WORD.findall(other))),
        lambda: swap(re.compile("==|!=|>=|<|>| and "), rng.choice(["<", ">", "!=", " or ", "|"])),
        lambda: text[:at] + rng.choice(MARKS) + text[at:],
        lambda: text[:at] + text[at + rng.choice([1, 1, 8, len(text)]) :],
        lambda: "\n".join(lines[:row] + lines[row + 1 :]),
        lambda: "\n".join([*lines[:row], rng.choice(other.split("\n")), *lines[row:]]),
    ]
    return rng.choice(mutations)()


def mutant(seed):
    """The bytes of a file. The same seed always gives the same one."""
    rng = random.Random(seed)
    text = rng.choice(SOUND)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        text = mutate(text, rng)
    if rng.random() < 0.95:
        return text.encode()
    data = bytearray(text.encode(rng.choice(["utf-8", "utf-16", "utf-16-be", "utf-32"])))
    data.insert(rng.randint(0, len(data)), rng.randrange(256))
    return bytes(data)


def loads(data):
    """Whether the file loads. Raises if it is refused in any way but the promised one."""
    try:
        text = decode_text(data, "case.yaml")
    except InvalidInput:
        return False
    try:
        definition = parse_definition(text, file="case.yaml")
    except DefinitionError as error:
        for problem in str(error).split("\n"):
            assert re.match(r"case\.yaml:\d+: \S", problem) and problem.isprintable(), problem
        return False
    mermaid(definition)
    data = stored.dump(definition)
    assert stored.dump(stored.restore(data, hash="", file="", source="")) == data
    return True


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz-definitions", description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=60)
    parser.add_argument("seed", type=int, nargs="?", default=random.randrange(10**9))
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    tried = loaded = faults = 0
    while not tried or time.monotonic() < deadline:
        seed = options.seed + tried
        tried += 1
        try:
            loaded += loads(mutant(seed))
        except Exception:
            faults += 1
            traceback.print_exc(limit=-4)
            print(f"To repeat it: {parser.prog} 0 {seed}\n", file=sys.stderr)
    print(f"From seed {options.seed}: {tried:,} files, {loaded:,} loaded, {faults:,} faults.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
