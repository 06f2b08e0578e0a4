"""A hub over HTTP, as an API and as pages, and as tools for an agent."""

from typing import TYPE_CHECKING

from casehub.extras import require
from casehub.lazy import lazy_names

if TYPE_CHECKING:
    from casehub.server.app import create_app
    from casehub.server.tools import create_mcp
else:
    __dir__ = lazy_names(__name__)

    def __getattr__(name):
        # Each needs an extra that the other does without.
        homes = {"create_app": ("app", "server"), "create_mcp": ("tools", "mcp")}
        if name not in homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, extra = homes[name]
        return getattr(require(f"{__name__}.{module}", extra), name)


__all__ = ["create_app", "create_mcp"]
