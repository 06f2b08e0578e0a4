"""Optional dependencies, imported on use."""

from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from casehub.errors import CasehubError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings what it needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise _missing("This", error.name, extra) from error


def require_installed(package: str, extra: str, *, needed_by: str) -> None:
    """The same check with no import, for a package that only another process uses."""
    with suppress(ImportError):
        if find_spec(package):
            return
    raise _missing(needed_by, package, extra)


def _missing(needed_by: str, module: str | None, extra: str) -> CasehubError:
    return CasehubError(
        f'{needed_by} needs casehub\'s "{extra}" extra, since {module} is not installed. '
        f'From a checkout of casehub, run: pip install ".[{extra}]"'
    )
