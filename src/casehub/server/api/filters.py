"""The query parameters that say which cases are meant."""

from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, TypeAlias

from fastapi import Depends, Query, Request

from casehub import CaseFilter, Status
from casehub.definition.report import one_slip_apart

Text: TypeAlias = str | None


def filter_beside(*own: str, lenient: bool = False) -> Callable[..., CaseFilter]:
    """A dependency for a route whose other parameters are `own`.

    An unknown parameter is refused, since a lost filter finds too much. A `lenient` route, which
    has always ignored them, refuses only what is nearly a filter's name.
    """

    def is_filter(name: str) -> bool:
        is_near = any(one_slip_apart(name, each.name) for each in fields(CaseFilter))
        return name not in own and (is_near or not lenient)

    def read(
        request: Request,
        # These only describe the parameters. `CaseFilter` reads them.
        status: Status | None = None,
        definition: Text = None,
        subject: Text = None,
        stalled: bool | None = None,
        where: Annotated[
            list[str] | None, Query(description="`customer=c26`, `amount>100`")
        ] = None,
        search: Annotated[Text, Query(description="Words; or an id, key or subject.")] = None,
        attention: bool | None = None,
        fault: Annotated[Text, Query(description="Text that its fault contains.")] = None,
        cause: Annotated[Text, Query(description="One that `/cases/faults` gives.")] = None,
        parent: Annotated[Text, Query(description="The id of its parent.")] = None,
        since: Annotated[Text, Query(description="Started at this date or time, or later.")] = None,
        until: Annotated[Text, Query(description="Started before this date or time.")] = None,
    ) -> CaseFilter:
        pairs = request.query_params.multi_items()
        return CaseFilter.from_query(pair for pair in pairs if is_filter(pair[0]))

    return read


TheFilter = Annotated[CaseFilter, Depends(filter_beside())]
