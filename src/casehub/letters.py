"""Letters as a search compares them.

The indexes of memories and of cases store what comes of this, so it cannot change lightly.
"""

import re
import unicodedata
from functools import lru_cache

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# Unicode takes no stroke or hook off its letter, but it names the letter.
_LETTER_WITH_MARK = re.compile(r"LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH .*| BAR)?")
_SPELLED_OUT = {"æ": "ae", "œ": "oe", "ð": "d", "þ": "th"}


def caseless(text: str) -> str:
    """Each accent is a character of its own in it."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())


def unaccented(text: str) -> str:
    """Without case, accents or strokes: `Łódź` is `lodz`."""
    return _NON_ASCII.sub(lambda match: _bare(match[0]), caseless(text))


@lru_cache(maxsize=16_384)
def _bare(character: str) -> str:
    if "\u0300" <= character <= "\u036f":
        return ""
    letter = _LETTER_WITH_MARK.fullmatch(unicodedata.name(character, ""))
    return letter[1].lower() if letter else _SPELLED_OUT.get(character, character)
