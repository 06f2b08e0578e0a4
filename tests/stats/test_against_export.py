"""`stats` agrees with what an analyst would work out from the CSV export."""

import csv
import io
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

from tests.stats.history import CLAIM, WORKERS, live_through
from tests.stats.reckoning import percentiles

_TRANSITIONS = {
    "fired": "start",
    "completed": "complete",
    "failed": "ate_abort",
    "overdue": "overdue",
}


async def test_the_figures_are_those_of_the_exported_event_log(stage):
    hub = await stage.open(CLAIM, workers=WORKERS)
    await live_through(hub, stage.clock, days=12)
    await hub.case((await hub.tasks())[0].case_id).cancel()
    stats = await hub.stats("claim")
    file = b"".join([piece async for piece in hub.export_csv(definition="claim")])
    rows = list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))

    times = defaultdict(dict)
    for row in rows:
        of = row["case:concept:name"], row["concept:instance"]
        times[row["concept:name"], row["lifecycle:transition"]][of] = _time(row)
    started, ended = (_by_case(rows, name) for name in ("(started)", "(ended)"))
    statuses = {row["case:concept:name"]: row["case:casehub:status"] for row in rows}

    assert len(stats.by_status) >= 4
    assert (stats.cases, stats.by_status) == (len(started), Counter(statuses.values()))
    assert stats.by_goal == {
        goal: len(_by_case(rows, f"(goal {goal})")) for goal in ("paid", "refused")
    }
    assert stats.milestones["decided"].reached == len(times["(milestone decided)", "complete"])
    assert _percentiles_of(stats) == _between(started, ended)
    for name, binding in stats.bindings.items():
        for figure, transition in _TRANSITIONS.items():
            assert getattr(binding, figure) == len(times[name, transition]), (name, figure)
        assert _percentiles_of(binding) == _between(times[name, "start"], times[name, "complete"])
    assert sum(week.cases for week in stats.weeks) == len(started)
    for week in stats.weeks:
        own = {id: at for id, at in started.items() if _monday(at) == week.start}
        assert (week.cases, _percentiles_of(week)) == (len(own), _between(own, ended))


def _time(row):
    return datetime.fromisoformat(row["time:timestamp"])


def _by_case(rows, activity):
    return {row["case:concept:name"]: _time(row) for row in rows if row["concept:name"] == activity}


def _between(starts, ends):
    return pytest.approx(
        percentiles(ends[each] - at for each, at in starts.items() if each in ends)
    )


def _percentiles_of(figures):
    return figures.median_seconds, figures.p90_seconds


def _monday(at):
    return at.date() - timedelta(days=at.weekday())
