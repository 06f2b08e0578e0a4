"""Who has answered for an item, and whether that still counts."""

from msgspec.structs import replace

from casehub.case.model.state import (
    Answerer,
    Item,
    State,
)


def answered(state: State, item: Item, person: str, *, signalled: bool = False) -> Item:
    """Each person is kept once, with the time of their first answer."""
    given = min((by.given for by in item.answerers if by.person == person), default=state.seq)
    others = tuple(by for by in item.answerers if by.person != person)
    return replace(item, answerers=(*others, Answerer(person, given, signalled=signalled)))


def voided(state: State, item: Item) -> Item:
    """The item, with none of the answers that it has had still standing."""
    if not item.answerers:
        return item
    ended = tuple(replace(by, voided=by.voided or state.seq) for by in item.answerers)
    return replace(item, answerers=ended)
