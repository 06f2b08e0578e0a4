"""Templates, and the words in which they show times and values. All that they insert is escaped."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from casehub.case.explain.explanation import counted
from casehub.server.mount import link
from casehub.server.pages.assets import edition
from casehub.values import Json, encode, hundredths, show, storable

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def render(request: Request, template: str, *, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(html_of(request, template, **context), status)


def html_of(request: Request, template: str, **context: Any) -> str:
    html = templates.get_template(template).render(
        me=getattr(request.state, "caller", None),
        now=request.state.site.hub.now(),
        **context,
    )
    # A browser drops a NUL in silence, which would make two texts look alike.
    return storable(html).replace("\0", "␀")


def _from_now(time: datetime, now: datetime) -> str:
    seconds = (time - now).total_seconds()
    for unit, length in _UNITS:
        if abs(seconds) >= length:
            count = round(abs(seconds) / length)
            return f"in {count} {unit}" if seconds > 0 else f"{count} {unit} ago"
    return "in a moment" if seconds > 1 else "just now"


def _in_utc(time: datetime | str, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return moment.astimezone(UTC).strftime(pattern)


def _indented(value: Json) -> str:
    return msgspec.json.format(encode(value), indent=2).decode()


def _is_plain(value: Json) -> bool:
    """Text that reads as itself without quotes: not `12`, `null` or nothing at all."""
    if not isinstance(value, str) or not value or value != value.strip():
        return False
    return (
        value not in ("null", "true", "false") and not value.lstrip("-").replace(".", "").isdigit()
    )


templates = Environment(
    loader=PackageLoader("casehub.server.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(link=link, edition=edition())
templates.filters.update(
    from_now=_from_now,
    utc=_in_utc,
    indented=_indented,
    brief=show,
    hundredths=hundredths,
    thousands="{:,}".format,
    plain_number="{:.15g}".format,
    counted=counted,
    json_size=lambda value: len(encode(value)),
)
templates.tests.update(plain=_is_plain)
