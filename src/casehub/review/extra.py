"""The libraries of the `review` extra, which are imported on use."""

from importlib.util import find_spec

from casehub import CasehubError


def require_extra(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise CasehubError(
                f'This needs casehub\'s "review" extra, since {module} is not installed. '
                'From a checkout of casehub, run: pip install ".[review]"'
            )
