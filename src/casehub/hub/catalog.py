"""The definitions that a hub was given, by name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from casehub.definition import Definition, Problem, SubCase, load_definition
from casehub.definition.model import version_order
from casehub.errors import CasehubError, DefinitionError, InvalidInput, NotFound
from casehub.jobs.worker import Worker
from casehub.limits import Limits
from casehub.plans.plan import CasePlan, with_sub_plans, workers_of

DefinitionSource: TypeAlias = str | os.PathLike[str] | Definition | CasePlan[Any]


def loaded(source: DefinitionSource, limits: Limits) -> Definition:
    if isinstance(source, Definition):
        return source
    if isinstance(source, CasePlan):
        return source.definition
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(
            f"A definition is a path or a CasePlan, or comes from load_definition: {source!r:.80}"
        )
    return load_definition(source, limits=limits)


def family_of(source: DefinitionSource, limits: Limits) -> list[Definition]:
    """Its definition, and then those of the sub-cases that a plan brings."""
    plans = with_sub_plans([source]) if isinstance(source, CasePlan) else []
    return [plan.definition for plan in plans] or [loaded(source, limits)]


def with_workers(
    sources: list[DefinitionSource], limits: Limits
) -> tuple["Catalog", list[Worker[..., Any]]]:
    """A plan brings its workers, and the plans of its sub-cases."""
    plans = with_sub_plans(each for each in sources if isinstance(each, CasePlan))
    catalog = Catalog([loaded(each, limits) for each in (*sources, *plans)])
    return catalog, workers_of(plans)


class Catalog:
    def __init__(self, definitions: Iterable[Definition]) -> None:
        known: dict[tuple[str, str], Definition] = {}
        for each in definitions:
            other = known.setdefault((each.qualified_name, each.version), each)
            if other.hash != each.hash:
                raise DefinitionError(
                    f"{each.file}:1: {each.qualified_name} {each.version} is also defined, "
                    f"differently, in {other.file}. Give one of them another version."
                )
        self.definitions = sorted(known.values(), key=version_order)
        self._found: dict[tuple[str, str | None], Definition] = {}
        self._pins: dict[str, dict[str, str]] = {}

    def find(self, name: str, version: str | None = None) -> Definition:
        """By `name` or `namespace/name`. With no version, the highest."""
        if (name, version) not in self._found:
            self._found[name, version] = self._search(name, version)
        return self._found[name, version]

    def of_plan(self, plan: CasePlan[Any]) -> Definition:
        wanted = plan.definition
        found = self.find(wanted.qualified_name, wanted.version)
        if found.hash != wanted.hash:
            raise InvalidInput(
                f'The plan "{wanted.name}" is not the one that this hub was opened with. '
                "Declare all its steps before you open the hub."
            )
        return found

    def _search(self, name: str, version: str | None) -> Definition:
        named = [each for each in self.definitions if name in (each.name, each.qualified_name)]
        if not named:
            known = ", ".join(sorted({each.name for each in self.definitions})) or "none"
            raise NotFound(f'There is no definition "{name}". This hub has: {known}.')
        if len(meanings := sorted({each.qualified_name for each in named})) > 1:
            raise InvalidInput(f'The name "{name}" is ambiguous. Write {" or ".join(meanings)}.')
        for each in reversed(named):
            if version in (None, each.version):
                return each
        versions = ", ".join(each.version for each in named)
        raise NotFound(f'"{name}" has no version {version}. This hub has: {versions}.')

    def pins(self, definition: Definition, kept: dict[str, str] | None = None) -> dict[str, str]:
        """The hash of each definition that a case may come to start, however deep.

        `kept` stands in for definitions that this catalog lacks.
        """
        if kept is None and definition.hash in self._pins:
            return self._pins[definition.hash]
        pins: dict[str, str] = {}
        parents = [definition]
        for parent in parents:
            for binding in parent.bindings.values():
                wanted = binding.action
                if not isinstance(wanted, SubCase) or wanted.reference in pins:
                    continue
                try:
                    child = self._child(wanted)
                except CasehubError as error:
                    if kept and wanted.reference in kept:
                        pins = {**kept, **pins}
                        continue
                    raise DefinitionError(
                        f'{parent.file}:{binding.line}: binding "{binding.name}" needs a '
                        f"sub-case. {error}"
                    ) from None
                pins[wanted.reference] = child.hash
                parents.append(child)
        if kept is None:
            self._pins[definition.hash] = pins
        return pins

    def warnings(self) -> Iterator[Problem]:
        """Each definition's own, and those that show only beside its sub-cases."""
        for definition in self.definitions:
            yield from definition.warnings
            if definition.strict:
                yield from self._lenient_children(definition)

    def _lenient_children(self, parent: Definition) -> Iterator[Problem]:
        for binding in parent.bindings.values():
            with suppress(CasehubError):  # A start reports a child that is missing.
                if isinstance(binding.action, SubCase) and not self._child(binding.action).strict:
                    message = (
                        f'binding "{binding.name}" starts "{binding.action.name}", which is not '
                        "strict, so a signal to that sub-case can stand in for its work."
                    )
                    yield Problem(
                        file=parent.file, line=binding.line, message=message, code="lenient-child"
                    )

    def _child(self, wanted: SubCase) -> Definition:
        name = f"{wanted.namespace}/{wanted.name}" if wanted.namespace else wanted.name
        return self.find(name, wanted.version)

    def with_first(self, *definitions: Definition) -> "Catalog":
        """This catalog, with `definitions` in place of any other versions of them."""
        names = {each.qualified_name for each in definitions}
        others = (each for each in self.definitions if each.qualified_name not in names)
        return Catalog([*definitions, *others])
