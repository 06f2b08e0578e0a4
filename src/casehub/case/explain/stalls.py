"""Whether anything is known that would move a waiting case."""

from casehub.case.model.panels import ABSENT, lookup
from casehub.case.model.reader import is_expected
from casehub.case.model.state import State, Status
from casehub.definition import Definition, ExpectedSignal


def is_stalled(definition: Definition, state: State) -> bool:
    """Waiting, with no task, timer, child or expected signal.

    A schedule that rests is still a timer: it rests only to keep idle ticks out of the log.
    """
    if state.live or state.timers or state.stopped_schedules or state.status is not Status.WAITING:
        return False
    return not expected_signals(definition, state)


def expected_signals(definition: Definition, state: State) -> list[ExpectedSignal]:
    signals = [signal for signal in definition.signals if is_expected(signal, state.panels)]
    if definition.completion.settled:
        # One that has come may still be corrected, but nothing waits for that.
        return [s for s in signals if s.when or lookup(state.panels, s.path) in (ABSENT, None)]
    return signals
