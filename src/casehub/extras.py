"""Optional dependencies, imported on use."""

from importlib import import_module
from types import ModuleType

from casehub.errors import CasehubError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings what it needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise CasehubError(
            f'This needs casehub\'s "{extra}" extra, since {error.name} is not installed. '
            f'From a checkout of casehub, run: pip install ".[{extra}]"'
        ) from error
