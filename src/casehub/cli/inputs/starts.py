"""The cases that `run` is to start, all checked before the first one is."""

from contextlib import suppress
from typing import NamedTuple

from casehub import CasehubError, Conflict, Definition, InvalidInput
from casehub.case.model.facts import CaseStarted
from casehub.case.model.fold.lifecycle import first_panels
from casehub.case.model.panels import Panels
from casehub.case.model.reader import names
from casehub.case.model.state import State
from casehub.case.rules.admission import check_start
from casehub.cli.inputs.arguments import refuse_lines
from casehub.cli.inputs.batches import Batch, read_batch
from casehub.cli.inputs.spreadsheet.columns import Habits
from casehub.expr import Expression, ExpressionSyntaxError, compile_expression
from casehub.values import Json, same, show


class Start(NamedTuple):
    unit: str
    """What `number` counts in the file: `line`, `item` or `row`."""
    number: int
    input: dict[str, Json]
    key: str | None
    recalls: list[str]
    """The entities whose memories it begins with."""


def read_starts(
    definition: Definition,
    file: str | None,
    key: str | None,
    semantic: dict[str, Json],
    habits: Habits,
) -> list[Start]:
    keyed = _compiled(key)
    starts, problems, first_with_key = [], [], dict[str, Start]()
    unit, inputs = (
        Batch("line", [(1, {})]) if file is None else read_batch(file, definition.input, habits)
    )
    for number, value in inputs:
        try:
            if not isinstance(value, dict):
                raise InvalidInput(f"a case's input is an object, not {show(value, 40)}.")
            panels = _panels(definition, value, semantic)
            with suppress(Conflict):  # That may turn on what the case recalls.
                check_start(definition, panels, strict=definition.strict)
            start = Start(unit, number, value, _key(keyed, value), _recalls(definition, panels))
            first = first_with_key.setdefault(start.key, start) if start.key else start
            if not same(first.input, value):
                raise InvalidInput(f"{unit} {first.number} has the same key, and other input.")
            starts.append(start)
        except CasehubError as error:
            problems.append((number if unit == "line" else f"{unit} {number}", error))
    refuse_lines(file or "--input", problems)
    return starts


def _compiled(key: str | None) -> Expression | None:
    try:
        return None if key is None else compile_expression(key, panels=None, label="--key")
    except ExpressionSyntaxError as error:
        raise InvalidInput(f"--key takes a jq expression, such as .order.id: {error}") from None


def _key(keyed: Expression | None, value: Json) -> str | None:
    if keyed is None:
        return None
    key = keyed.value(value)
    if type(key) not in (str, int) or key == "":
        raise InvalidInput(f"--key must give text or a whole number, not {show(key, 40)}.")
    return str(key)


def _panels(definition: Definition, value: dict[str, Json], overlay: dict[str, Json]) -> Panels:
    """Those that a case would start with, before it has an id or has recalled anything."""
    semantic = dict(definition.semantic)
    started = CaseStarted(definition.hash, "", value, semantic, overlay, definition.panels)
    return first_panels(State("", ""), started)


def _recalls(definition: Definition, panels: Panels) -> list[str]:
    if definition.recall is None:
        return []
    try:
        return names(definition.recall.entity, panels)
    except CasehubError:
        return []  # The case itself says what is wrong, once it starts.
