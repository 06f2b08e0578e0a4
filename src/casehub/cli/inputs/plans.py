"""Reads a definition's file, which is YAML, or Python that declares plans."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from casehub import CasePlan, Definition, DefinitionError, InvalidInput, load_definition
from casehub.cli.inputs.workers import load_module
from casehub.cli.options import SharedOptions
from casehub.definition.report import advice, listing
from casehub.plans.plan import with_sub_plans

_PYTHON = re.compile(r"(?P<path>.*\.py)(:(?P<name>[^:/]+))?", re.DOTALL)


def definitions_in(files: Iterable[str | Path]) -> list[Definition]:
    """All of them, with those of their sub-plans."""
    found = []
    for file in files:
        plans = with_sub_plans(_plans_in(file))
        found += [plan.definition for plan in plans] or [load_definition(file)]
    return found


def main_definition_in(file: str) -> Definition:
    """Of several plans, the one that is no other's sub-case."""
    plans = _plans_in(file)
    if not plans:
        return load_definition(file)
    below = {each for plan in plans for each in with_sub_plans([plan])[1:]}
    main, *others = [plan for plan in plans if plan not in below] or plans
    if others:
        names = listing((f'"{plan.name}"' for plan in (main, *others)), "and")
        raise InvalidInput(f"{file} has the plans {names}. Name one, as in {file}:{main.name}.")
    return main.definition


def main_and_all_in(file: str) -> tuple[Definition, list[Definition]]:
    """YAML is read only once, since it may come through a pipe."""
    main = main_definition_in(file)
    return main, definitions_in([file]) if _PYTHON.fullmatch(file) else [main]


def with_their_workers(shared: SharedOptions, files: Iterable[str | Path]) -> SharedOptions:
    """A file of plans counts as one that `--workers` names."""
    paths = [Path(found["path"]) for file in files if (found := _PYTHON.fullmatch(str(file)))]
    return replace(shared, workers=[*(shared.workers or ()), *paths])


def _plans_in(file: str | Path) -> list[CasePlan[Any]]:
    """Those at its top level, or the one named after a colon. A file of YAML has none."""
    found = _PYTHON.fullmatch(str(file))
    if found is None:
        return []
    path, wanted = found["path"], found["name"]
    try:
        members = vars(load_module(Path(path)))
    except InvalidInput as error:
        raise DefinitionError(str(error)) from None
    plans = {name: each for name, each in members.items() if isinstance(each, CasePlan)}
    if not plans:
        raise DefinitionError(f"{path}: there is no CasePlan at its top level.")
    if wanted is None:
        return list(dict.fromkeys(plans.values()))
    plans = {**{plan.name: plan for plan in plans.values()}, **plans}
    if wanted not in plans:
        raise DefinitionError(f'{path}: there is no plan "{wanted}". {advice(wanted, plans)}')
    return [plans[wanted]]
