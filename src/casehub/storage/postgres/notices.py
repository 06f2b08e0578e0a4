"""What a transaction tells every node as it commits. It is a hint: nodes also look unasked."""

import msgspec
from msgspec import Struct

CHANNEL = "casehub"
_LONGEST = 7900
"""NOTIFY carries less than 8,000 bytes."""


class Notice(Struct, frozen=True):
    node: str = ""
    cases: list[str] | None = None
    """Those that it may have changed. None is "any"."""
    queued: dict[str, int] = {}
    """How many tickets it left to be claimed, by queue."""
    other_jobs: bool = True
    """Whether it may have added or changed jobs besides."""

    def encode(self) -> str:
        encoded = msgspec.json.encode(self)
        return encoded.decode() if len(encoded) <= _LONGEST else Notice(self.node).encode()


_decode = msgspec.json.Decoder(Notice).decode


def read_notice(payload: str) -> tuple[int, Notice]:
    """The transaction's place in the feed, or 0 if it has none, and its notice."""
    place, _, notice = payload.partition(" ")
    try:
        return int(place), _decode(notice)
    except ValueError:  # The channel is open to anyone in the database.
        return 0, Notice()
