"""Who wrote what, so that a write can be taken back as if it had never happened.

Each top-level key that a binding has written keeps its writes in order. Taking some back replays
the others, so a later write by someone else stays, and an overwritten value returns.
"""

from collections.abc import Callable, Container
from itertools import islice
from typing import TypeAlias

from msgspec import Struct

from casehub.case.model.panels import ABSENT, Panels, lookup, put
from casehub.expr import Path
from casehub.values import Json, same


class Owner(Struct, frozen=True, array_like=True, gc=False):
    binding: str
    key: str
    provisional: bool
    """A `contextWrite`, not a result."""


Layers: TypeAlias = dict[tuple[Owner | None, Path], Json]
Ledger: TypeAlias = dict[Path, Layers]

_LATEST = 64


def record(ledger: Ledger, panels: Panels, owner: Owner | None, path: Path, value: Json) -> None:
    """Note a write that is about to be made. One with no owner is never taken back."""
    root = path[:2]
    layers = ledger.get(root)
    if owner is None and (layers is None or path == root):
        ledger.pop(root, None)
        return
    if layers is None:
        layers = ledger[root] = {(None, root): lookup(panels, root)}
    # An owner's earlier write to the same path can never show again, and order matters.
    layers.pop((owner, path), None)
    layers[owner, path] = value


def results_of(ledger: Ledger, binding: str, keys: Container[str]) -> list[Path]:
    """Where these keys of a binding have written results."""
    return [
        path
        for layers in ledger.values()
        for owner, path in layers
        if owner and owner.binding == binding and owner.key in keys and not owner.provisional
    ]


def is_repeated(layers: Layers, owner: Owner, path: Path) -> bool:
    """Whether the latest writes show that nothing would change without this one."""
    is_passed = False
    for (by, at), value in islice(reversed(layers.items()), _LATEST):
        if at == path and by != owner:
            # A later write hides this one, and an earlier one has to be the same.
            return not is_passed or same(value, layers[owner, path])
        if at == path:
            is_passed = True
        elif at[: len(path)] == path[: len(at)]:
            return False
    return False


def less(ledger: Ledger, goes: Callable[[Owner], bool]) -> Ledger:
    """For each key that the chosen owners have written, the layers that would remain."""
    remaining = {}
    for root, layers in ledger.items():
        kept = {by: value for by, value in layers.items() if by[0] is None or not goes(by[0])}
        if len(kept) < len(layers):
            remaining[root] = kept
    return remaining


def replayed(panels: Panels, ledger: Ledger) -> Panels:
    """`panels` with each key in `ledger` built again from its layers."""
    for root, layers in ledger.items():
        panels = put(panels, root, _replay(layers))
    return panels


def _replay(layers: Layers) -> Json:
    # Each object is copied once and then changed in place, so that a fan-out replays in one pass.
    top: dict[str, Json] = {}
    copies = {id(top): top}
    for (_, path), value in layers.items():
        parent = top
        for key in path[1:-1]:
            child = parent.get(key)
            if id(child) not in copies:
                child = parent[key] = dict(child) if type(child) is dict else {}
                copies[id(child)] = child
            parent = parent[key]
        if value is ABSENT:
            parent.pop(path[-1], None)
        else:
            parent[path[-1]] = value
    return next(iter(top.values()), ABSENT)
