"""Where a task's answer lands, found by putting trial answers through its output mapping.

Two trials that differ only in who answered show where the mapping keeps that, in any wording.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TypeAlias

from casehub.definition.model import Binding, HumanTask
from casehub.errors import CasehubError
from casehub.expr import Expression, Path, Trail
from casehub.values import Json, same

Writes: TypeAlias = dict[Path, Json]
"""Values by their panel-first paths."""
Pattern: TypeAlias = Trail
"""A panel-first path in which None stands for the key of a fan-out's element."""

# No name can hold a control character, so these meet no real person, field or key.
SOMEONE = "\x01someone"
_SOMEONE_ELSE = "\x02another"
_FIELD = "\x01field"
_KEY = "\x01key"

_USUAL_OUTCOMES = ("APPROVED", "REJECTED")
# A mapping may compute with the answer's data. One of these usually lets it.
_STAND_INS: tuple[Json, ...] = (None, 1, "1", [], {})


class AnswerLayout:
    """For one element of a fan-out, whose `$item` and `$key` are the `variables`."""

    def __init__(
        self,
        mapping: Expression,
        outcomes: tuple[str, ...],
        variables: Mapping[str, Json] | None,
    ) -> None:
        self._mapping = mapping
        self._outcomes = outcomes or _USUAL_OUTCOMES
        self._variables = variables

    @cached_property
    def is_known(self) -> bool:
        """False if the mapping fails on every trial."""
        return any(self._trials.values())

    @cached_property
    def wholes(self) -> list[Path]:
        """Where the answer lies as it was given, with its data."""
        paths = {path: None for trial in self._trials.values() for path in trial}
        return [path[:-1] for path in paths if path[-1] == _FIELD]

    @cached_property
    def verdicts(self) -> dict[str, Writes]:
        """For each outcome, the writes that depend on the outcome."""
        trials = [*self._trials.values(), self._trial(None, SOMEONE)]
        varying = {path for one in trials for other in trials for path in _unlike(one, other)}
        varying -= self.signature(SOMEONE).keys()
        return {
            outcome: {p: value for p, value in trial.items() if p in varying and p[-1] != _FIELD}
            for outcome, trial in self._trials.items()
        }

    def signature(self, person: str, *, certain: bool = False) -> Writes:
        """The writes that say who answered: of any outcome, or if `certain`, of every one."""
        signatures = [
            _unlike(self._trial(outcome, person), self._trial(outcome, _SOMEONE_ELSE))
            for outcome in self._outcomes
        ]
        return {
            path: value
            for signature in signatures
            for path, value in signature.items()
            if not certain or all(path in other for other in signatures)
        }

    @cached_property
    def places(self) -> list[Path]:
        """Wherever the answer, its outcome or its author lands."""
        verdicts = (path for writes in self.verdicts.values() for path in writes)
        apart = {
            path: None
            for path in (*verdicts, *self.signature(SOMEONE))
            if not any(len(whole) > 1 and path[: len(whole)] == whole for whole in self.wholes)
        }
        return [*(whole for whole in self.wholes if len(whole) > 1), *apart]

    @cached_property
    def _trials(self) -> dict[str, Writes]:
        return {outcome: self._trial(outcome, SOMEONE) for outcome in self._outcomes}

    def _trial(self, outcome: str | None, person: str) -> Writes:
        fields = [path[0] for path in self._mapping.reads if path]
        for stand_in in _STAND_INS:
            data = dict.fromkeys(fields, stand_in)
            answer = {**data, _FIELD: True, "outcome": outcome, "completedBy": person}
            with suppress(CasehubError):
                output = self._mapping.value(answer, self._variables)
                return _leaves(output, ("working",)) if type(output) is dict else {}
        return {}


def layout_of(binding: Binding, variables: Mapping[str, Json] | None) -> AnswerLayout:
    assert isinstance(binding.action, HumanTask)
    return AnswerLayout(binding.output, binding.action.outcomes, variables)


def layout_for_any_key(binding: Binding) -> AnswerLayout:
    """Make its paths into patterns with `pattern_of`."""
    assert isinstance(binding.action, HumanTask)
    return _layout_for_any_key(binding.output, binding.action.outcomes)


@lru_cache(maxsize=1024)
def _layout_for_any_key(mapping: Expression, outcomes: tuple[str, ...]) -> AnswerLayout:
    return AnswerLayout(mapping, outcomes, {"item": None, "key": _KEY})


def pattern_of(path: Path) -> Pattern:
    return tuple(None if key == _KEY else key for key in path)


def result_places(binding: Binding) -> list[Pattern]:
    """Where a binding puts its result. For a task, also where it copies the outcome or author."""
    places: list[Pattern] = [(binding.output_panel, *place) for place in binding.output.places]
    if isinstance(binding.action, HumanTask):
        for pattern in map(pattern_of, layout_for_any_key(binding).places):
            if not any(pattern[: len(place)] == place for place in places):
                places.append(pattern)
    return places


def _leaves(data: dict[str, Json], at: Path) -> Writes:
    found: Writes = {}
    for key, value in data.items():
        found |= _leaves(value, (*at, key)) if type(value) is dict else {(*at, key): value}
    return found


def _unlike(one: Writes, other: Writes) -> Writes:
    """The writes of `one` that `other` does not have."""
    return {p: value for p, value in one.items() if p not in other or not same(value, other[p])}
