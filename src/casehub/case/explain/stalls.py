"""Whether anything is known that would move a waiting case."""

from casehub.case.model.panels import ABSENT, lookup
from casehub.case.model.state import State, Status
from casehub.definition import Definition, ExpectedSignal
from casehub.errors import CasehubError


def is_stalled(definition: Definition, state: State) -> bool:
    """Waiting, with no task, timer, child or expected signal."""
    if state.live or state.timers or state.status is not Status.WAITING:
        return False
    return not expected_signals(definition, state)


def expected_signals(definition: Definition, state: State) -> list[ExpectedSignal]:
    signals = [signal for signal in definition.signals if _is_expected(signal, state)]
    if definition.completion.settled:
        # One that has come may still be corrected, but nothing waits for that.
        return [s for s in signals if s.when or lookup(state.panels, s.path) in (ABSENT, None)]
    return signals


def _is_expected(signal: ExpectedSignal, state: State) -> bool:
    try:
        return signal.when is None or signal.when.holds(state.panels)
    except CasehubError:
        return False  # Better to show the case as stalled than to hide it.
