"""Strikes credentials from the text of an error, which everyone who can see the case may read.

It goes by their places in URLs and headers, so it needs to know no secret. In doubt it strikes.
"""

import re

_STRUCK = "***"

# Many a password is written into a URL with its "@", "/" or "#" unescaped. One that begins as in
# "123/" looks like a port, so that is left where an "@" may follow a port: on the web.
_WEB_PORT = r"(?:(?<=http://)|(?<=https://)|(?<=ws://)|(?<=wss://))[^\s/:@]*:\d{1,5}[/?#]"
_USER = re.compile(rf"(?<=://)(?:(?!{_WEB_PORT})[^\s/:@\[]*:(?:(?!://)\S)*|[^\s/?#]+)(?=@)", re.I)
_URL_PATH = re.compile(r"(?:(?<=://)|(?<=url: ))[^\s/]*+/[^\s?#'\"<>]*")
# The last part of a webhook's address: long, and unlike a word or a hexadecimal id.
_OPAQUE_SEGMENT = re.compile(r"(?<=/)(?=[\w:-]*[a-z])(?=[\w:-]*[A-Z][\w:-]*?[A-Z])[\w:-]{20,}")
_PARAMETER = re.compile(r"(?<=[?&#])([\w.%\[\]-]++=)([^\s&#'\"<>]+)")
_SECRET_PARAMETER = re.compile(
    r"key|token|secret|pass|pwd|auth|sig|cred|code|session|ticket|jwt|app_?id|otp|pin\b", re.I
)
_PLAIN_VALUE = re.compile(
    r"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,4}|[\d.-]{1,12}|[\d-]{10}T[\d:.+%AZ-]+)\W?"
)

_SECRET_NAME = (
    r"(?:authorization|cookie|password|passwd|pwd|secret|credentials?|[-_]auth|[-_]signature"
    r"|[\w-]token|token(?=['\"=])|-key|(?:api|access|account|private|secret)_?key)"
)
_SCHEME = r"(?:Basic|Bearer|Digest|Negotiate|Token)"
_SENTENCE = r"(?<=: )(?-i:[A-Z][a-z]+ [a-z])"
# As Python and JSON show a mapping, a pair or an argument.
_QUOTED = re.compile(
    rf"""({_SECRET_NAME}(?:\\?["']\s?[:,]|\s?[:=])\s?b?(\\?["']))(?:(?!\2)(?:\\.|.))*+""", re.I
)
# A header may have several values.
_LISTED = re.compile(rf"""({_SECRET_NAME}\\?["']?\s?[:=]\s?[\[(])b?\\?["'][^\])\n]*+""", re.I)
_HEADER_LINE = re.compile(r"((?:authorization|cookie): ?)(?!b?\\?['\"])[^\r\n]+", re.I)
_UNQUOTED = re.compile(
    rf"""({_SECRET_NAME}(?:=|: ?))(?!b?\\?["'])(?:{_SCHEME} |(?!{_SENTENCE}))[^\s,;&'"]+""", re.I
)
# A parser's errors speak of tokens too, so the value has to be unlike a word, a name or a number.
_AFTER_TOKEN = re.compile(
    r"(\b(?i:token|api key)(?: provided)?(?:: ?| )['\"]?)"
    r"(?=[\w.~+/=-]*?(?:\d[A-Za-z]|[A-Za-z]-?\d{3})|[\w-]{24})[\w.~+/=-]{8,}"
)
_AFTER_SCHEME = re.compile(
    rf"(\b(?:{_SCHEME}|bearer) )(?![A-Z]?[a-z]{{1,15}}\b(?![-_]))[\w.~+/=-]{{6,}}"
)


def without_credentials(text: str) -> str:
    text = _USER.sub(_STRUCK, text)
    text = _URL_PATH.sub(lambda path: _OPAQUE_SEGMENT.sub(_STRUCK, path[0]), text)
    text = _PARAMETER.sub(_parameter, text)
    for after_its_name in (_LISTED, _QUOTED, _HEADER_LINE, _UNQUOTED, _AFTER_TOKEN, _AFTER_SCHEME):
        text = after_its_name.sub(rf"\1{_STRUCK}", text)
    return text


def _parameter(parameter: re.Match[str]) -> str:
    """Services call their keys anything, so only a plain word, number or date is left."""
    name, value = parameter.groups()
    harmless = _PLAIN_VALUE.fullmatch(value) and not _SECRET_PARAMETER.search(name)
    return parameter[0] if harmless else name + _STRUCK
