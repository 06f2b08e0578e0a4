"""The filters in a list's address, as they were typed, and the addresses that differ from it."""

from dataclasses import dataclass
from typing import Annotated, Self
from urllib.parse import urlencode

from fastapi import Depends, Query

from casehub import CaseFilter
from casehub.server.mount import link

_NEEDY = ("attention", "true")
_STALLED = ("status", "STALLED")


@dataclass(frozen=True, slots=True)
class ListQuery:
    pairs: tuple[tuple[str, str], ...]
    """Names and texts, none of them blank."""

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return [text for each, text in self.pairs if each == name]

    def filter(self) -> CaseFilter:
        """A person looks for `stalled` among the statuses."""
        pairs = (("stalled", "true") if pair == _STALLED else pair for pair in self.pairs)
        return CaseFilter.from_query(pairs)

    @property
    def tab(self) -> str:
        return self["status"] or ("attention" if _NEEDY in self.pairs else "")

    @property
    def narrowing(self) -> list[tuple[str, str]]:
        """What stays from one tab to the next."""
        return [pair for pair in self.pairs if pair != _pair_of(self.tab)]

    def on_tab(self, tab: str) -> Self:
        name, text = _pair_of(tab)
        return type(self)(tuple(self.narrowing)).but(**{name: text})

    def but(self, **texts: str) -> Self:
        kept = (pair for pair in self.pairs if pair[0] not in texts)
        return type(self)((*kept, *(pair for pair in texts.items() if pair[1])))

    def without(self, name: str, text: str) -> Self:
        return type(self)(tuple(pair for pair in self.pairs if pair != (name, text)))

    @property
    def list_link(self) -> str:
        return self._link("/cases")

    def act_link(self, action: str) -> str:
        return self._link(f"/bulk/{action}")

    def _link(self, path: str) -> str:
        return link(path) + (f"?{urlencode(self.pairs)}" if self.pairs else "")


def _pair_of(tab: str) -> tuple[str, str]:
    return _NEEDY if tab == "attention" else ("status", tab)


async def _list_query(
    *,
    search: str = "",
    status: str = "",
    attention: str = "",
    stalled: str = "",
    definition: str = "",
    subject: str = "",
    where: Annotated[list[str] | None, Query()] = None,
    fault: str = "",
    cause: str = "",
    parent: str = "",
    since: str = "",
    until: str = "",
) -> ListQuery:
    pairs = [
        ("search", search),
        ("status", status.upper()),
        ("attention", attention),
        ("stalled", stalled),
        ("definition", definition),
        ("subject", subject),
        *(("where", condition) for condition in where or ()),
        ("fault", fault),
        ("cause", cause),
        ("parent", parent),
        ("since", since),
        ("until", until),
    ]
    return ListQuery(tuple((name, text.strip()) for name, text in pairs if text.strip()))


TheQuery = Annotated[ListQuery, Depends(_list_query)]
