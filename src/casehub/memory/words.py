"""Text as the words that a search compares, the same for every database.

Databases store what this produces, so a change here must raise `VERSION`.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from casehub.letters import caseless, unaccented

VERSION = 2
"""A memory that is not ASCII, and whose words are of an earlier version, is indexed again."""

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_IDEOGRAPHS = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
# Thai and Lao, Myanmar, Khmer, kana, and Hangul, whose particles cling to their word.
_SYLLABLES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\uac00-\ud7af"
_UNSPACED = _IDEOGRAPHS + _SYLLABLES
_RUN = re.compile(f"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)")
_NON_ASCII = re.compile(r"[^a-z0-9 ]")
_LONE_SYLLABLE = re.compile(f"[{_SYLLABLES}]")

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a an the this that these those some any each every all both either neither other such
        i me my mine myself we us our ours ourselves you your yours yourself yourselves
        he him his himself she her hers herself it its itself they them their theirs themselves
        what which who whom whose when where why how
        am is are was were be been being have has had having do does did doing
        can could shall should will would might must
        and or but nor if then than because as so while until though although whether
        of at by for with about against between into onto through during before after above below
        to from up down in out on off over under again further once here there
        no not only own same too very just also more most
        s t d ll m re ve don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn
        """,
    )
)


def words(text: str) -> list[str]:
    """The words of `text`, without case, accents or strokes.

    Scripts that put no spaces between words give each character and each pair of characters.
    """
    return accented_words(text if text.isascii() else unaccented(text))


def accented_words(text: str) -> list[str]:
    """The words of `text`, without case."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = _NON_ASCII.sub(lambda match: _in_a_word(match[0]), caseless(text))
    found = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFC", plain)):
        if word:
            found.append(word)
        else:
            found += unspaced
            found += (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
    return found


def terms(question: str, split: Callable[[str], list[str]] = words) -> list[str]:
    """The distinct words that tell memories apart, or else all the words that there are."""
    every = list(dict.fromkeys(split(question)))
    telling = [
        word for word in every if word not in _STOP_WORDS and not _LONE_SYLLABLE.fullmatch(word)
    ]
    return telling or every


@lru_cache(maxsize=16_384)
def _in_a_word(character: str) -> str:
    is_variant_selector = "\ufe00" <= character <= "\ufe0f"
    if is_variant_selector or character == "\N{SOFT HYPHEN}":
        return ""
    category = unicodedata.category(character)
    if category == "So":
        return f" {character} "
    return character if category[0] in "LMN" else " "
