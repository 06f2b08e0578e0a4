"""From a file's bytes to its text, in whichever usual encoding it has."""

import codecs
import io
import re
import string
import tokenize
from contextlib import suppress
from dataclasses import dataclass

from casehub.review.paths import is_media, is_python

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_EBCDIC = "cp037"
_SAMPLE = 8192
_PLAIN = re.compile(r"[ -~\t\r\n\x85]")
_CONTROL = bytes([*range(7), *range(14, 26), *range(28, 32)])
_WIDE_WORD = re.compile(rb"(?:[ -~]\0{1,3}){8}")
_NARROW_WORD = re.compile(rb"\w{3}[ -~]{0,2}[=:][ -~]{16}|\w{20}")
# In UTF-16, one byte of each is "0" and the other is often a letter.
_KANA = re.compile("[\u3040-\u30ff]{2,}")
# Letters and digits in UTF-16, read in the other byte order or one byte off.
_SWAPPED = "".join(chr(ord(each) << 8) for each in string.ascii_letters + "123456789")
_SWAPPED_WORD = re.compile(f"[{_SWAPPED}]{{8}}")
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM|II\*\0|MM\0\*|\0\0[\x01\x02]\0|icns|RIFF|.{4}ftyp"
    rb"|wOF[F2]|OTTO|ttcf|\0\x01\0\0|.{34}LP|ID3|\xff[\xe0-\xfb]|OggS|fLaC|\x1aE\xdf\xa3",
    re.DOTALL,
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True, slots=True)
class Content:
    text: str | None = None
    encoding: str = "utf-8"
    unread: bool = False


def decode(path: str, raw: bytes) -> Content:
    """A picture, a font or a recording has no text to read. Any other binary file is unread."""
    if raw.startswith(_LFS_POINTER):
        return Content(unread=not is_media(path))
    if is_media(path) and _MEDIA.match(raw) and b"\0" in raw:
        return Content()
    # A PDF may be nearly all ASCII, and still has its text compressed.
    if not raw.startswith(b"%PDF-") and (encoding := _encoding(path, raw)):
        text = raw.decode(encoding, errors="replace").removeprefix("\ufeff")
        if encoding == _EBCDIC:
            text = text.replace("\x85", "\n")
        # A shell appends in its own encoding, whatever the file's is.
        return Content(text, encoding, unread=_is_mixed(text, raw, encoding))
    return Content(unread=True)


def _encoding(path: str, raw: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    if is_python(path) and (declared := _declared_by_python(raw)):
        return declared
    is_utf8 = _decodes(raw, "utf-8")
    if is_utf8 and b"\0" not in raw:
        return "utf-8"
    if unmarked := _unmarked_encoding(raw[:_SAMPLE]):
        return unmarked
    # Random bytes are one tenth control codes.
    if len(raw) - len(raw.translate(None, _CONTROL)) > 1 + len(raw) // 100:
        return None
    # Latin-1 keeps the ASCII of every other legacy encoding, and all that is judged is ASCII.
    return "utf-8" if is_utf8 else "latin-1"


def _unmarked_encoding(sample: bytes) -> str | None:
    """It shows itself by giving mostly ASCII, or else lines that are printable throughout."""
    texts = {each: sample.decode(each, errors="replace") for each in (*_WIDE, _EBCDIC)}
    for encoding, text in texts.items():
        if len(_PLAIN.findall(text)) > (0.95 if encoding == _EBCDIC else 0.5) * len(text):
            return encoding
    for encoding in _WIDE:
        # The sample may end half way through a character.
        text = texts[encoding].removesuffix("\ufffd")
        printable = "\ufffd" not in text and "".join(text.split()).isprintable()
        if printable and "\n" in text and not _is_mixed(text, sample, encoding):
            return encoding
    return None


def _declared_by_python(raw: bytes) -> str | None:
    """What Python runs is the text in the encoding that its first two lines name."""
    with suppress(SyntaxError):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        if not encoding.startswith("utf-8") and _decodes(raw, encoding):
            return encoding
    return None


def _decodes(raw: bytes, encoding: str) -> bool:
    try:
        raw.decode(encoding)
    except (UnicodeError, LookupError):
        return False
    return True


def _is_mixed(text: str, raw: bytes, encoding: str) -> bool:
    if encoding.startswith(("utf-16", "utf-32")):
        # Chinese in UTF-16 may look like ASCII too, but not like a setting or a token.
        if _NARROW_WORD.search(raw) and "\ufffd" not in text:
            raw = _KANA.sub(" ", text).encode(encoding)
        return bool(_NARROW_WORD.search(raw) or _SWAPPED_WORD.search(text))
    return "\0" in text and bool(_WIDE_WORD.search(raw))
