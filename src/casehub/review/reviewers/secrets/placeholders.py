"""Tells what stands in for a secret from a real one, which is random throughout."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

# A random token hardly ever holds one of these.
_GIVEAWAYS = (
    *("example", "sample", "placeholder", "redacted", "changeme", "replace", "insert", "dummy"),
    *("fake", "your", "notreal", "notareal", "invalid", "secret", "token", "apikey", "foobar"),
)
_WORDS = (
    *_GIVEAWAYS,
    *("test", "here", "mock", "demo", "this", "goes", "key", "access", "bogus", "todo"),
    *("deadbeef", "qwerty", "asdf"),
)
_MASK = re.compile(r"x{6}|X{6}|0{12}")
_REPEAT = re.compile(r"(.{2,16}?)\1{2,}|(.{6,24}?)\2")
_ONE_CASE = re.compile(r"[a-z_-]{24,}|[A-Z_-]{24,}")
# As in `camelCase`, `kebab-case` and `UPPER_CASE`.
_PART = re.compile(r"[A-Z][a-z]+|(?<![A-Za-z0-9])(?:[a-z]+|[A-Z]+(?![a-z]))")
_SYLLABLES = re.compile(r"(?:[^aeiouy]{0,3}[aeiouy]{1,3})+[^aeiouy]{0,4}", re.IGNORECASE)
_LONGEST_WORD = 14
_JUDGED = 400
# How the secrets begin that providers print in their manuals, or build into their emulators.
_DOCUMENTED = (
    "16C7e42F292c",  # GitHub
    "1B4a2e778383",
    "4eC39HqLyjWD",  # Stripe
    "Eby8vdM02xNO",  # Azure's storage emulator
    "C2y6yDjf5/R+",  # Azure's Cosmos DB emulator
)


def is_placeholder(secret: str) -> bool:
    secret = secret[:_JUDGED]
    return bool(
        secret.startswith(_DOCUMENTED)
        or _MASK.search(secret)
        or _word_pattern(_GIVEAWAYS).search(secret)
        or _is_phrase(secret)
        or _is_name(secret)
        or 2 * len(_predictable(secret)) >= len(secret)
    )


def _is_phrase(secret: str) -> bool:
    """A fifth of random letters are vowels, and two fifths of a language's."""
    vowels = sum(each in "aeiou_-" for each in secret.lower())
    return bool(_ONE_CASE.fullmatch(secret)) and 3 * vowels >= len(secret)


def _is_name(secret: str) -> bool:
    """Nearly all of it is words that can be spoken, parted by capitals or by punctuation."""
    parts = (part for part in _PART.findall(secret) if len(part) <= _LONGEST_WORD)
    words = [part for part in parts if _SYLLABLES.fullmatch(part)]
    spelled, letters = "".join(words).lower(), sum(map(str.isalpha, secret))
    rare = sum(map(secret.lower().count, "jqxz"))
    return (
        len(words) >= 3
        and len(spelled) >= max(0.85 * letters, 0.55 * len(secret))
        and sum(map(spelled.count, "aeiouy")) >= 0.3 * len(spelled)
        and rare <= letters // 30
    )


def _predictable(secret: str) -> set[int]:
    """The positions in words, in repeats, and in sequences such as `aaaa`, `1234` or `a1b2c3d4`."""
    matches = (*_word_pattern(_WORDS).finditer(secret), *_REPEAT.finditer(secret))
    positions = {at for found in matches for at in range(*found.span())}
    every = range(len(secret))
    letters = [at for at in every if secret[at].isalpha()]
    return positions.union(
        _sequences(secret, every, steps=(-1, 0, 1), shortest=4),
        _sequences(secret, every[::2], steps=(-1, 0, 1), shortest=5),
        _sequences(secret, every[1::2], steps=(-1, 0, 1), shortest=5),
        _sequences(secret, letters, steps=(1, 2), shortest=7),
    )


def _sequences(
    secret: str, among: Iterable[int], *, steps: tuple[int, ...], shortest: int
) -> Iterator[int]:
    """The positions in runs where each character is one of these `steps` from the one before."""
    run: list[int] = []
    for before, at in pairwise(among):
        step = ord(secret[at].lower()) - ord(secret[before].lower())
        follows = step in steps or secret[before] + secret[at] == "90"
        run = [*(run or [before]), at][-shortest:] if follows else []
        if len(run) == shortest:
            yield from run


def _word_pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"{word}|{word.title()}|{word.upper()}" for word in words))
