"""A decision in the making: a private copy of the state, and the events that lead to it."""

from operator import attrgetter, itemgetter

from casehub.case.model import facts
from casehub.case.model.facts import Entry, Fact
from casehub.case.model.fold import apply
from casehub.case.model.instants import Instant
from casehub.case.model.panels import Panels
from casehub.case.model.reader import Reader
from casehub.case.model.stages import Stages
from casehub.case.model.state import Item, State
from casehub.case.rules.routing import Routes
from casehub.definition import Binding, Definition
from casehub.errors import InvalidInput
from casehub.expr import Path, PathSet
from casehub.limits import Limits
from casehub.values import encode

_PANEL = itemgetter(0)
_ID = attrgetter("id")
_LAYERING = facts.PlanItemOpened, facts.PlanItemWithdrawn


class Memo:
    """What one decision may tell the next, to save work. Losing it changes no outcome."""

    __slots__ = ("guards", "reader", "size")

    def __init__(self, reader: Reader | None = None) -> None:
        self.guards: dict[str, bool] = {}
        """By binding, its guard when it was last considered, which shows when one turns true."""
        self.reader = reader or Reader()
        self.size: int | None = None
        """An estimate of the context's bytes that errs high."""


class Draft:
    """Takes any number of commands. The state that it was given is never changed."""

    stages: Stages
    """Worked out in each round, for a definition that has them."""

    def __init__(
        self,
        definition: Definition,
        state: State,
        now: Instant,
        routes: Routes,
        limits: Limits,
        memo: Memo | None = None,
    ) -> None:
        self.definition = definition
        self.before = state
        self.state = state.copy()
        self.now = now
        self.routes = routes
        self.limits = limits
        self.memo = memo or Memo()
        self.read = self.memo.reader
        self.entries: list[Entry] = []

    def begin(self) -> None:
        """Forget what the previous command changed: it has been acted on."""
        self.read.failures.clear()
        self.since = self.state.seq
        self.everything = False
        """Look at every expression, whatever it reads."""
        self.changed = PathSet()
        self.went: list[Path] = []
        """What retractions have taken back."""
        self.revision = 0
        self.freed: dict[str, dict[str, bool]] = {}
        """By binding and key, items that have ended: True where one was cut short."""
        self.prompted: set[str] = set()
        """Bindings whose own timer has fired."""

    def emit(self, fact: Fact, binding: str | None = None) -> list[Path]:
        entry = Entry(self.state.seq + 1, self.now, binding, fact)
        paths = apply(self.state, entry)
        self.entries.append(entry)
        if paths:
            entry.changed_panels = tuple(dict.fromkeys(map(_PANEL, paths)))
            self.changed.update(paths)
            self.revision += 1
        elif self.state.provisional and self.state.asking and type(fact) in _LAYERING:
            # Repeating another's `contextWrite` changes no value, yet changes what its task reads.
            self.revision += 1
        return paths

    def touches(self, reads: PathSet) -> bool:
        return self.everything or reads.overlaps(self.changed)

    def touched_items(self, binding: Binding, reads_by_key: PathSet) -> list[Item]:
        """Those of a binding's items for which something that they read may have changed."""
        items, keys = self.state.items.get(binding.name, {}), self.touched_keys(reads_by_key)
        if keys is None:
            return list(items.values())
        return sorted((items[key] for key in keys if key in items), key=_ID)

    def touched_keys(self, reads_by_key: PathSet) -> set[str] | None:
        """None is every key."""
        return None if self.everything else reads_by_key.keys_reached_by(self.changed)

    @property
    def lot(self) -> str:
        """Text that differs from one choice to the next, for rules that would draw lots."""
        return f"{self.state.case_id}/{self.state.seq}"

    def binding_of(self, item: Item) -> Binding:
        return self.definition.bindings[item.binding]

    def free(self, item: Item, *, cut_short: bool = False) -> None:
        self.freed.setdefault(item.binding, {})[item.key] = cut_short

    def cancel_child(self, item: Item) -> None:
        if item.child:
            self.emit(facts.ChildCancelled(item.child.id, item.child.started), item.binding)

    def withdraw(self, item: Item, reason: str) -> list[Path]:
        """End a live item without a result, and take back its `contextWrite`."""
        self.cancel_child(item)
        self.free(item, cut_short=True)
        return self.emit(facts.PlanItemWithdrawn(item.id, reason), item.binding)

    def fault(self, reason: str, binding: str | None = None, item: int | None = None) -> None:
        if item is not None or reason not in self.state.faults:
            since = None if self.state.halted else self.since
            self.emit(facts.CaseFaulted(reason, item, since), binding)

    def surely_has_room(self, size: int) -> bool:
        """Count a write of `size` bytes, if the estimate alone shows that it fits."""
        known = self.memo.size
        if known is None or known + size > self.limits.context_bytes:
            return False
        self.memo.size = known + size
        return True

    def require_room(self, size: int, after: Panels) -> None:
        """Refuse a write of `size` bytes if it leaves the context, `after`, too large."""
        if self.surely_has_room(size):
            return
        exact, limit = len(encode(after)), self.limits.context_bytes
        if exact > limit:
            raise InvalidInput(
                f"The case's context would be {exact:,} bytes, "
                f"over the limit context_bytes of {limit:,}."
            )
        self.memo.size = exact


MARKED_ONCE = "marked once"
"""The words by which a fault is known to be about work that has acted on old evidence."""


def fault_subject(item: Item) -> str:
    """How a fault names an item. `cause_of` finds the key by these words, to group faults."""
    return f'Binding "{item.binding}"' + (f' for "{item.key}"' if item.key else "")
