"""Exports that are imported on first use, so that `casehub --help` need not load the engine."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_exports(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A module's `__getattr__`. `homes` maps a module to the names that it exports."""
    home_of = {name: module for module, names in homes.items() for name in names.split()}

    def find(name: str) -> object:
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(home_of[name]), name)

    return find


def lazy_names(package: str) -> Callable[[], list[str]]:
    """A module's `__dir__`, which also lists what has not been imported yet."""
    module = sys.modules[package]
    return lambda: sorted({*vars(module), *module.__all__})
