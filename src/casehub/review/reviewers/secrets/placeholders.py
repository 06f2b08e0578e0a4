"""Tells what stands in for a secret from a real one, which is random throughout."""

import re
from itertools import pairwise

# A random token hardly ever holds one of these.
_GIVEAWAYS = (
    *("example", "sample", "placeholder", "redacted", "changeme", "replace", "insert", "dummy"),
    *("fake", "your", "notreal", "notareal", "invalid", "secret", "token", "apikey", "foobar"),
)
_WORDS = (*_GIVEAWAYS, "test", "here", "mock", "demo", "this", "goes", "deadbeef", "qwerty", "asdf")
_MASK = re.compile(r"x{6}|X{6}|0{12}")
_REPEAT = re.compile(r"(.{2,16}?)\1{2,}|(.{6,24}?)\2")
_ONE_CASE = re.compile(r"[a-z_-]{24,}|[A-Z_-]{24,}")
_JUDGED = 400
_SHORTEST_SEQUENCE = 4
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
    if secret.startswith(_DOCUMENTED) or _MASK.search(secret) or _is_phrase(secret):
        return True
    if _word_pattern(_GIVEAWAYS).search(secret):
        return True
    return 2 * len(_predictable(secret)) >= len(secret)


def _is_phrase(secret: str) -> bool:
    """A fifth of random letters are vowels, and two fifths of a language's."""
    vowels = sum(each in "aeiou_-" for each in secret.lower())
    return bool(_ONE_CASE.fullmatch(secret)) and 3 * vowels >= len(secret)


def _predictable(secret: str) -> set[int]:
    """The positions in words, in repeats, and in sequences such as `aaaa`, `1234` or `a1b2c3d4`."""
    matches = (*_word_pattern(_WORDS).finditer(secret), *_REPEAT.finditer(secret))
    positions = {at for found in matches for at in range(*found.span())}
    for stride, offset in ((1, 0), (2, 0), (2, 1)):
        run: list[int] = []
        for before, at in pairwise(range(offset, len(secret), stride)):
            step = ord(secret[at].lower()) - ord(secret[before].lower())
            follows = abs(step) <= 1 or secret[before] + secret[at] == "90"
            run = [*(run or [before]), at] if follows else []
            if len(run) >= _SHORTEST_SEQUENCE + stride - 1:
                positions.update(run)
    return positions


def _word_pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"{word}|{word.title()}|{word.upper()}" for word in words))
