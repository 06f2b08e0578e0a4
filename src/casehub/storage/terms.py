"""Values and words as terms: bytes that sort as the values do, alike in every database.

Terms are stored, so their spelling cannot change.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from casehub.case.explain.captions import LONGEST_LABEL, Caption, Scalar, as_stored, scalars_in
from casehub.letters import unaccented
from casehub.values import storable

WORDS = ""
"""The name under which a caption's words are stored. No field has it."""
NO_VALUE = b""
"""Stands for a field without a value, whose name is then still known."""

_LONGEST_VALUE = 200
_LONGEST_WORD = 100
_READ_ON = 32
_MOST_WORDS = 500

# Thai, Lao, Myanmar, Khmer, kana and ideographs put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_WORD_OR_SIGN = re.compile(rf"[^\W_{_UNSPACED}]+|.")
_NINES_COMPLEMENT = str.maketrans("0123456789", "9876543210")


def folded(text: str) -> str:
    """Without case, accents or strokes, and with single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", unaccented(text))
    return " ".join(text.lower().replace("\0", " ").split())


def value_term(value: Scalar) -> bytes:
    """Its first byte tells its kind. The end of a long one is a digest, and so has no order."""
    if isinstance(value, bool):
        return b"b%d" % value
    term = (f"t{as_stored(value)}" if isinstance(value, str) else f"n{_sortable(value)}").encode()
    if len(term) <= _LONGEST_VALUE:
        return term
    return term[:_LONGEST_VALUE] + hashlib.sha256(term).digest()[:16]


def word_terms(caption: Caption) -> set[bytes]:
    values = (each for value in caption.fields.values() for each in scalars_in(value))
    texts = [caption.label or "", *(each for each in values if isinstance(each, str))]
    return set(islice((term for text in texts for term in _words_of(text)), _MOST_WORDS))


def title_terms(title: str) -> set[bytes]:
    return set(_words_of(storable(title[:LONGEST_LABEL])))


def word_term(word: str) -> bytes:
    """`word` is folded."""
    return word.encode()[:_LONGEST_WORD]


def beginning_with(prefix: bytes) -> tuple[bytes, bytes]:
    """The lowest such term, and one past the highest. UTF-8 has no byte 255."""
    return prefix, prefix + b"\xff"


def _words_of(text: str) -> Iterator[bytes]:
    """A term starts at each word and each sign, and runs on without spaces.

    So `DE89 3704` is found by `de893704`, and `50%` by `50%` but not by `5%`.
    """
    pieces = folded(text).split()
    squeezed, offset = "".join(pieces), 0
    for piece in pieces:
        for word in _WORD_OR_SIGN.finditer(piece):
            start = offset + word.start()
            yield word_term(squeezed[start : max(offset + len(piece), start + _READ_ON)])
        offset += len(piece)


def _sortable(number: float) -> str:
    """Its sign, its magnitude and its digits. Integers stay exact, and `900.0` is `900`."""
    exact = Decimal(repr(number) if isinstance(number, float) else number)
    if not exact:
        return "1"
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    size = f"{exact.adjusted() + 5000:04}{digits}"
    return f"2{size}" if exact > 0 else f"0{size.translate(_NINES_COMPLEMENT)}~"
