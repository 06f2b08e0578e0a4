"""What a page's form sends, once it is known to come from our own page."""

import hmac
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse

from casehub.server.access import TheCaller
from casehub.server.mount import link

_MOST_FIELDS = 1000


async def fields_of(request: Request) -> dict[str, str]:
    try:
        text = (await request.body()).decode()
        pairs = parse_qsl(
            text, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS
        )
    except ValueError:
        raise HTTPException(400, "The body is not a form in UTF-8.") from None
    # Browsers send every line break as CRLF, whatever was typed.
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


async def _posted(request: Request, caller: TheCaller) -> dict[str, str]:
    fields = await fields_of(request)
    given = fields.pop("form_key", "")
    if caller.form_key and not hmac.compare_digest(given.encode(), caller.form_key.encode()):
        raise HTTPException(403, "This form is from another session or site. Reload the page.")
    return fields


Posted = Annotated[dict[str, str], Depends(_posted)]


def go_to(path: str, /, **query: object) -> RedirectResponse:
    """Takes what `link` takes."""
    return RedirectResponse(link(path, **query), 303)
