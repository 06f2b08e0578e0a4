"""Events and snapshots as bytes."""

from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from casehub.case.model.facts import FACTS, Entry
from casehub.case.model.instants import Instant
from casehub.case.model.ledger import Owner
from casehub.case.model.panels import ABSENT
from casehub.case.model.state import State
from casehub.errors import StorageError
from casehub.expr import Path
from casehub.values import Json, encode

SNAPSHOT_FORMAT = 2
"""Raise it when `State` changes. Other snapshots are then passed over, and the log is folded."""

Outline = tuple[str, str | None, tuple[str, ...]]
"""An event's type, its binding, and the panels that it changed."""

decode_outlines = msgspec.json.Decoder(list[Outline]).decode
_split = msgspec.json.Decoder(list[Raw]).decode
_UNRECALLED: dict[str, Json] = {"memory": [], "precedents": [], "suggestion": None}
_DECODERS = {name: msgspec.json.Decoder(fact).decode for name, fact in FACTS.items()}


def encode_entries(entries: Sequence[Entry]) -> tuple[bytes, bytes]:
    """The outline and the data of one commit, apart, so that the data can be erased."""
    outlines = [(type(each.fact).__name__, each.binding, each.changed_panels) for each in entries]
    return encode(outlines), encode([entry.fact for entry in entries])


def decode_entries(last_seq: int, at: Instant, outline: bytes, data: bytes) -> list[Entry]:
    try:
        outlines = decode_outlines(outline)
        first = last_seq - len(outlines) + 1
        return [
            Entry(seq, at, binding, _DECODERS[kind](fact), changed)
            for seq, ((kind, binding, changed), fact) in enumerate(
                zip(outlines, _split(data), strict=True), first
            )
        ]
    except (msgspec.DecodeError, KeyError, ValueError) as error:
        raise StorageError(f"Event {last_seq} of a case cannot be read: {error!r}.") from error


class _Layer(Struct, omit_defaults=True):
    path: Path
    owner: Owner | None = None
    value: Json = ABSENT


class _Snapshot(Struct):
    state: State
    layers: list[_Layer]


def encode_snapshot(state: State) -> bytes:
    """Leaves out what is derived, and what was recalled."""
    # Each key keeps its place, so that the panel reads the same after a restart.
    episodic = {**state.panels["episodic"], **{key: _UNRECALLED[key] for key in state.recalled}}
    panels = {**state.panels, "episodic": episodic}
    bare = replace(state, recalled={}, panels=panels, ledger={})
    bare.live, bare.asking, bare.asking_counts, bare.seen = {}, {}, {}, {}
    bare.waits_changed = False
    bare.working_count, bare.touched, bare.owned = 0, set(), set()
    layers = [
        _Layer(path, owner, value)
        for layers in state.ledger.values()
        for (owner, path), value in layers.items()
    ]
    return encode(_Snapshot(bare, layers))


def decode_snapshot(data: bytes, recalled: dict[str, Json]) -> State:
    """The state, except for `seen`: the contexts of earlier firings are in the log."""
    snapshot = msgspec.json.decode(data, type=_Snapshot)
    state = snapshot.state
    state.recalled = recalled
    state.panels["episodic"].update(recalled)
    for layer in snapshot.layers:
        state.ledger.setdefault(layer.path[:2], {})[layer.owner, layer.path] = layer.value
    items = [item for keyed in state.items.values() for item in keyed.values()]
    for item in sorted([*items, *state.aside.values()], key=lambda item: item.id):
        state.keep(item)
    return state
