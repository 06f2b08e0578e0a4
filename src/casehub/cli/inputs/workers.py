"""Collects the workers and observers of the files and modules that `--workers` names."""

import importlib
import sys
import traceback
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from casehub import CasehubError, CasePlan, InvalidInput, Observer, Worker
from casehub.plans.plan import with_sub_plans, workers_of


class Loaded(NamedTuple):
    workers: list[Worker[..., Any]]
    observers: list[Observer[..., Any]]


def load_workers(sources: Iterable[Path]) -> Loaded:
    """Those at a module's top level, alone or in a list or tuple, in the order written.

    A plan there brings its own.
    """
    loaded: list[object] = []
    for source in dict.fromkeys(sources):
        found = [
            each
            for value in vars(load_module(source)).values()
            for each in (value if isinstance(value, list | tuple) else [value])
            if isinstance(each, Worker | Observer | CasePlan)
        ]
        if not found:
            raise InvalidInput(
                f"{source}: there is no worker or observer at its top level. "
                'Decorate a function with @worker("capability").'
            )
        loaded += found
    loaded += workers_of(with_sub_plans(each for each in loaded if isinstance(each, CasePlan)))
    return Loaded(
        [each for each in dict.fromkeys(loaded) if isinstance(each, Worker)],
        [each for each in dict.fromkeys(loaded) if isinstance(each, Observer)],
    )


def load_module(source: Path) -> ModuleType:
    name = str(source)
    is_module = source.suffix != ".py" and all(part.isidentifier() for part in name.split("."))
    if not is_module and not source.is_file():
        cause = (
            "this is a folder, not a Python file" if source.is_dir() else "there is no such file"
        )
        raise InvalidInput(f"{name}: {cause}.")
    try:
        return _import_module(name) if is_module else _import_file(source.resolve())
    except SyntaxError as error:
        place = f"{error.filename or name}:{error.lineno or 1}"
        raise InvalidInput(f"{place}: this is not valid Python: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InvalidInput(f"{name}: there is no such file or module.") from None
        kind = "" if isinstance(error, CasehubError) else f"{type(error).__name__}: "
        raise InvalidInput(f"{_place(error, name)}: loading it failed. {kind}{error}") from None


def _import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    """Under its own name where that is free, so that its neighbours import this very module."""
    _make_importable(path.parent)
    name = path.stem
    while module := sys.modules.get(name):
        if getattr(module, "__file__", None) == str(path):
            return module
        name += "_"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    # Dataclasses and pydantic look their module up while it loads.
    module = sys.modules[name] = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _make_importable(folder: Path) -> None:
    # Last, so that a file called email.py or token.py hides nothing that the engine needs.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _place(error: BaseException, name: str) -> str:
    """The line of the user's module at which loading it stopped."""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.name == "<module>":
            return f"{frame.filename}:{frame.lineno}"
    return name
