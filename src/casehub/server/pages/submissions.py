"""What a page's form sends, once it is known to come from our own page."""

import hmac
import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse

from casehub.forms import MOST_FIELDS
from casehub.server.access import TheCaller
from casehub.server.mount import link

# What a removed row held is sent too.
_MOST_FIELDS = 3 * MOST_FIELDS
# To a browser, `//host` and `/\host` are other sites.
_OUR_OWN = re.compile(r"/(?![/\\])[!-~]*")


async def fields_of(request: Request) -> dict[str, str]:
    try:
        text = (await request.body()).decode()
        pairs = parse_qsl(
            text, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS
        )
    except UnicodeError:
        raise HTTPException(400, "The body is not a form in UTF-8.") from None
    except ValueError:
        raise HTTPException(400, f"A form may send up to {_MOST_FIELDS:,} fields.") from None
    # Browsers send every line break as CRLF, whatever was typed.
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


async def _posted(request: Request, caller: TheCaller) -> dict[str, str]:
    fields = await fields_of(request)
    given = fields.pop("form_key", "")
    if caller.form_key and not hmac.compare_digest(given.encode(), caller.form_key.encode()):
        raise HTTPException(403, "This form is from another session or site. Reload the page.")
    return fields


Posted = Annotated[dict[str, str], Depends(_posted)]


def is_our_own(place: str) -> bool:
    """Whether a place that a form names is safe to send a browser to."""
    return bool(_OUR_OWN.fullmatch(place))


def go_to(path: str, /, **query: object) -> RedirectResponse:
    """Takes what `link` takes."""
    return RedirectResponse(link(path, **query), 303)
