"""Finds, beside a definition's file, the definitions that its sub-cases need."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from casehub import Definition, DefinitionError, InvalidInput, load_definition
from casehub.cli.inputs.plans import definitions_in
from casehub.definition import SubCase
from casehub.hub.catalog import Catalog
from casehub.limits import DEFAULT_LIMITS
from casehub.textfile import read_text

_SUFFIXES = (".yaml", ".yml", ".json")


def with_sub_cases(definitions: Iterable[Definition]) -> list[Definition]:
    """These, and all that they may start. A sub-case not found is refused."""
    family, broken = _gather(list(definitions))
    catalog = Catalog(family)
    try:
        for each in family:
            catalog.pins(each)
    except DefinitionError as error:
        advice = "Put its definition in the same folder."
        raise DefinitionError("\n".join([f"{error} {advice}", *broken])) from None
    return family


def with_sub_cases_at_hand(*definitions: Definition) -> list[Definition]:
    """The same, leaving out what is not found."""
    return _gather(list(definitions))[0]


def missing_sub_case(definition: Definition, files: Iterable[str]) -> str | None:
    """What is wrong, if a sub-case is neither beside the definition nor among `files`."""
    family = with_sub_cases_at_hand(definition)
    wanted = [each.action for each in definition.bindings.values()]
    if not any(isinstance(each, SubCase) for each in wanted):
        return None
    for file in files:
        with suppress(DefinitionError):  # It is reported in its own turn.
            for other in definitions_in([file]):
                if other.name not in {each.name for each in family}:
                    family += with_sub_cases_at_hand(other)
    try:
        Catalog(family).pins(definition)
    except DefinitionError as error:
        return str(error)
    return None


def _gather(family: list[Definition]) -> tuple[list[Definition], list[str]]:
    """Also gives the errors of files that mention a wanted name but do not load."""
    neighbours: dict[Path, list[Definition]] = {}
    errors: dict[Path, str] = {}
    wanted_names: set[str] = set()
    for parent in family:
        folder = Path(parent.file).parent
        for wanted in (each.action for each in parent.bindings.values()):
            if not isinstance(wanted, SubCase) or any(_serves(each, wanted) for each in family):
                continue
            if folder not in neighbours:
                neighbours[folder] = _definitions_in(folder, errors)
            family += [each for each in neighbours[folder] if _serves(each, wanted)]
            wanted_names.add(wanted.name)
    return family, [error for path, error in errors.items() if _mentions(path, wanted_names)]


def _serves(definition: Definition, wanted: SubCase) -> bool:
    return (
        definition.name == wanted.name
        and wanted.namespace in (None, definition.namespace)
        and wanted.version in (None, definition.version)
    )


def _definitions_in(folder: Path, errors: dict[Path, str]) -> list[Definition]:
    found = []
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() in _SUFFIXES and path.is_file():
            try:
                found.append(load_definition(path))
            except DefinitionError as error:
                errors[path] = str(error)  # It may well be an input, or some other tool's file.
    return found


def _mentions(path: Path, names: Iterable[str]) -> bool:
    try:
        text = read_text(path, max_bytes=DEFAULT_LIMITS.definition_bytes)
    except InvalidInput:
        return False
    return "spec" in text and any(name in text for name in names)
