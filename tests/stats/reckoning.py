"""The figures of `stats`, worked out the slow way: from each case's view and events."""

from collections import Counter, defaultdict
from dataclasses import asdict
from statistics import median, quantiles

import pytest

_COUNTED = {
    "PlanItemOpened": "fired",
    "PlanItemCompleted": "completed",
    "PlanItemFailed": "failed",
    "PlanItemDeclined": "declined",
    "UndoCompleted": "undone",
    "TaskExpired": "overdue",
}


async def check_stats(hub, name):
    """Gives the statistics, once they have been found right."""
    stats, views = await hub.stats(name), await hub.cases(definition=name, limit=None)
    whole = [view for view in views if not view.erased]
    logs = [await hub.case(view.id).events() for view in whole]
    lives = [(each.at - log[0].at) for log in logs for each in log if each.type == "CaseEnded"]
    missed = Counter(name for log in logs for name in _missed(log))

    assert (stats.cases, stats.erased, stats.damaged) == (len(views), len(views) - len(whole), 0)
    assert stats.by_status == Counter(view.status for view in views)
    assert +Counter(stats.by_goal) == _holding(whole, "goals")
    assert (stats.median_seconds, stats.p90_seconds) == pytest.approx(percentiles(lives))
    milestones = stats.milestones.items()
    assert +Counter({n: each.reached for n, each in milestones}) == _holding(whole, "milestones")
    assert +Counter({n: each.missed for n, each in milestones}) == missed
    expected = _by_binding(logs, hub.now())
    assert expected.keys() <= stats.bindings.keys()
    for binding, found in stats.bindings.items():
        figures = {key: value for key, value in asdict(found).items() if value}
        for usage in "input_tokens", "output_tokens", "cost":
            figures.pop(usage, None)
        assert figures == pytest.approx(dict(+expected[binding])), binding
    return stats


def percentiles(durations):
    seconds = [each.total_seconds() for each in durations]
    if len(seconds) < 2:
        return (*seconds, *seconds) or (None, None)
    return median(seconds), quantiles(seconds, n=10, method="inclusive")[-1]


def _holding(views, kind):
    return Counter(name for view in views for name in view.episodic[kind])


def _missed(log):
    return {event.data["milestone"] for event in log if event.type == "MilestoneOverdue"}


def _by_binding(logs, now):
    figures, waits = defaultdict(Counter), defaultdict(list)
    for log in logs:
        spans = defaultdict(list)
        for event in log:
            if counts := _counts(event):
                figures[event.binding].update(counts)
            if event.type == "PlanItemOpened":
                end = next((each for each in log[event.seq :] if _ends(each, event)), None)
                spans[event.binding].append((event.at, end.at if end else now))
                figures[event.binding]["open"] += end is None
                if end and end.type == "PlanItemCompleted":
                    waits[event.binding].append(end.at - event.at)
        for binding, own in spans.items():
            figures[binding]["total_seconds"] += _covered(own)
    for binding, own in waits.items():
        figures[binding]["median_seconds"], figures[binding]["p90_seconds"] = percentiles(own)
    return figures


def _counts(event):
    match event.type, event.data:
        case "BindingRetracted", data:
            return {"retracted": len(data.get("keys", [""]))}
        case "GateAnswered", {"approved": False}:
            return ["declined"]
        case "WaitOverdue", {"kind": "ask"}:
            return ["overdue"]
    return [_COUNTED[event.type]] if event.type in _COUNTED else []


def _ends(event, opened):
    match event.type, event.data:
        case "PlanItemCompleted" | "PlanItemWithdrawn" | "ReroutesExhausted", {"item": item}:
            return item == opened.seq
        case "GateAnswered", {"approved": False, "item": item}:
            return item == opened.seq
        case "BindingRetracted", data:
            is_its_key = opened.data.get("key", "") in data.get("keys", [""])
            return event.binding == opened.binding and is_its_key
    return event.type == "CaseEnded"


def _covered(spans):
    """In order of their beginnings."""
    seconds, reached = 0, spans[0][0]
    for begin, end in spans:
        seconds += max((end - max(begin, reached)).total_seconds(), 0)
        reached = max(reached, end)
    return seconds
