"""What a case takes from outside: the schemas of its input and signals, and `strict`."""

from collections.abc import Iterator

from casehub.case.model import ledger
from casehub.case.model.panels import ABSENT, Panels, lookup, put
from casehub.case.model.reader import Variables, is_expected
from casehub.case.model.state import State
from casehub.definition import Binding, Definition, ExpectedSignal
from casehub.definition.analysis.flow import overlap
from casehub.definition.analysis.ownership import ownership_of
from casehub.definition.forms import check_value
from casehub.definition.report import advice
from casehub.errors import CasehubError, Conflict, InvalidInput
from casehub.expr import Path
from casehub.values import Json, same, show


def check_start(definition: Definition, panels: Panels, *, strict: bool) -> None:
    """`panels` are those that the case would start with."""
    if definition.input is not None:
        check_value(definition.input, panels["working"], "The input", _schema_of(definition))
    if strict:
        for path, binding in _filled_results(definition, panels, or_null=definition.has_stages):
            raise InvalidInput(
                f"The input cannot hold {_dotted(path)}: that is for binding {show(binding)} to "
                "write, and the case is strict. Leave it out."
            )
    for path, signals in _declared(definition).items():
        if _holds_value(panels, path):
            _check_declared(definition, signals, put(panels, path, ABSENT), panels)


def check_signal(definition: Definition, state: State, path: Path, after: Panels) -> None:
    before = state.panels
    if definition.strict:
        _check_allowed(definition, path, after)
    for declared, signals in _declared(definition).items():
        value = lookup(after, declared)
        carried = _is_under(declared, path) and not same(lookup(before, declared), value)
        if _is_under(path, declared) or (carried and _holds_value(after, declared)):
            _check_declared(definition, signals, before, after)
    if definition.input is not None and _is_in_input(definition, path):
        given = put(_from_outside(state), path, lookup(after, path))
        _check_input(definition, given, f"After a signal to {_dotted(path)}, the input")


def check_answer(
    definition: Definition, binding: Binding, answer: Json, variables: Variables
) -> None:
    """A mapping such as `.` writes whatever keys an answer's data has."""
    places = ownership_of(definition).within_reach(binding)
    try:
        output = {"working": binding.output.value(answer, variables) if places else None}
    except CasehubError:
        return  # The answer is kept, and the case faults.
    for place in places:
        if lookup(output, place) is not ABSENT:
            raise InvalidInput(
                f"An answer for {show(binding.name)} cannot write {_dotted(place)}: that comes "
                "from elsewhere, and the case is strict. Leave it out of the data."
            )


def check_migration(definition: Definition, state: State) -> None:
    """A case may move only to a definition that would have taken what it was given."""
    if not definition.strict and definition.input is None:
        return
    given = _from_outside(state)
    if definition.input is not None:
        try:
            _check_input(definition, given, "The case's input")
        except InvalidInput as error:
            raise Conflict(f"{error} Correct it with a signal first.") from None
    for path, binding in _filled_results(definition, given) if definition.strict else ():
        if same(lookup(given, path), lookup(state.panels, path)):
            raise Conflict(
                f"{_dotted(path)} came from outside, and {definition.file} is strict and leaves it "
                f"to binding {show(binding)}. Clear it with a signal of null first."
            )


def _check_allowed(definition: Definition, path: Path, after: Panels) -> None:
    declared, owned = _declared(definition), ownership_of(definition)
    if any(_is_under(path, each) for each in declared):
        return
    for place, binding in owned.results.items():
        is_declared = any(_is_under(place, each) for each in declared)
        carried = overlap(path, place) and _holds_value(after, place) and not is_declared
        if carried or _is_under(path, place):
            raise InvalidInput(
                f"A signal cannot write {_dotted(place)}: that is for binding {show(binding)} to "
                "write, and the case is strict. In YAML, listing it under spec.signals allows it."
            )
    if not _is_in_input(definition, path):
        known = [*map(_dotted, declared), *owned.input_fields]
        raise InvalidInput(
            f"A signal cannot write {_dotted(path)}: the case is strict, and takes only the "
            f"signals that it declares and the fields of its input. {advice(_dotted(path), known)}"
        )


def _check_declared(
    definition: Definition, signals: list[ExpectedSignal], before: Panels, after: Panels
) -> None:
    """`signals` share a path. Those that are expected now decide which schemas apply."""
    path = signals[0].path
    enforces_when = definition.strict and not ownership_of(definition).is_input(path)
    if not enforces_when and all(signal.schema is None for signal in signals):
        return
    expected = [signal for signal in signals if is_expected(signal, before)]
    if enforces_when and not expected:
        conditions = " or ".join(f"`{signal.when.source}`" for signal in signals if signal.when)
        raise Conflict(f"The signal {_dotted(path)} is taken only while {conditions} holds.")
    for signal in expected or signals:
        if signal.schema is not None:
            what = f"The value of {_dotted(path)}"
            check_value(signal.schema, lookup(after, path), what, "its schema")


def _check_input(definition: Definition, given: Panels, what: str) -> None:
    """Signals and results that lie among the input's fields are no part of the input."""
    owned = ownership_of(definition)
    for path in (*_declared(definition), *owned.results):
        if not owned.is_input(path) and lookup(given, path) is not ABSENT:
            given = put(given, path, ABSENT)
    working = given["working"]
    fields = {name: working[name] for name in owned.input_fields if name in working}
    check_value(definition.input, fields, what, _schema_of(definition))


def _from_outside(state: State) -> Panels:
    """The context without what bindings have written."""
    return ledger.replayed(state.panels, ledger.less(state.ledger, lambda owner: True))


def _filled_results(
    definition: Definition, panels: Panels, *, or_null: bool = False
) -> Iterator[tuple[Path, str]]:
    """Where work can be skipped, a null passes for a result of null."""
    owned = ownership_of(definition)
    for path, binding in (*owned.results.items(), *owned.awaited.items()):
        if _holds_value(panels, path) or (or_null and lookup(panels, path) is None):
            yield path, binding


def _declared(definition: Definition) -> dict[Path, list[ExpectedSignal]]:
    by_path: dict[Path, list[ExpectedSignal]] = {}
    for signal in definition.signals:
        by_path.setdefault(signal.path, []).append(signal)
    return by_path


def _is_in_input(definition: Definition, path: Path) -> bool:
    return ownership_of(definition).is_input(path[:2])


def _is_under(path: Path, other: Path) -> bool:
    """At it, or below it."""
    return path[: len(other)] == other


def _holds_value(panels: Panels, path: Path) -> bool:
    value: Json = lookup(panels, path)
    return value is not ABSENT and value is not None


def _schema_of(definition: Definition) -> str:
    return f"the schema of {show(definition.name)}"


def _dotted(path: Path) -> str:
    return ".".join(path).removeprefix("working.")
