"""The path under which the application is served, and the one way to write an address of ours.

Routes, templates and redirects name a page as if the application were at a host's root: `/cases`.
`link` puts the mount in front. The page script takes its addresses from the page.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote, urlencode

from fastapi import Request
from starlette.types import Scope

# A template's macros see nothing of the request that they are rendered for.
_mount: ContextVar[str] = ContextVar("casehub_mount", default="")


def link(path: str, /, **query: object) -> str:
    """The address of one of our paths, with those of the parameters that have a value."""
    given = {name: value for name, value in query.items() if value}
    return _mount.get() + (f"{path}?{urlencode(given)}" if given else path)


def own_path(request: Request) -> str:
    """The path that was asked for, without the mount. It is the one that routes are matched to."""
    path: str = request.scope["path"]
    return path.removeprefix(request.scope["root_path"])


@contextmanager
def mounted(scope: Scope) -> Iterator[Scope]:
    """Gives a scope of our own, whose path begins with its mount, and points `link` there."""
    mount = scope.get("root_path", "").rstrip("/")
    path = mount + (_below(mount, scope) or "/")
    token = _mount.set(quote(mount))
    try:
        yield {**scope, "root_path": mount, "path": path, "state": dict(scope.get("state", {}))}
    finally:
        _mount.reset(token)


def _below(mount: str, scope: Scope) -> str:
    path: str = scope["path"]
    # A proxy may have taken its own part of the mount off the path.
    for prefix in (mount, mount.removeprefix(scope.get("app_root_path", "").rstrip("/"))):
        if f"{path}/".startswith(f"{prefix}/"):
            return path.removeprefix(prefix)
    return path
