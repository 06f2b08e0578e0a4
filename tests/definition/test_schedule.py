from datetime import UTC, datetime, timedelta

import pytest

from tests.definition.writing import binding


def schedule(keys):
    return binding(f"capability: work, on: {{schedule: {{{keys}}}}}").schedule


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def ticks(schedule, start, count):
    now, found = utc(start), []
    for _ in range(count):
        now = schedule.next_after(now, now if found else None)
        found.append(f"{now:%d %H:%M:%S}")
    return found


def test_an_interval_starts_from_now():
    assert ticks(schedule("every: PT1H"), "2025-01-01 08:10", 2) == ["01 09:10:00", "01 10:10:00"]


@pytest.mark.parametrize(
    ("now", "due"), [("08:00", "09:00"), ("11:20", "12:00"), ("07:00", "09:00")]
)
def test_an_interval_stays_on_the_grid_of_its_last_tick(now, due):
    tick = schedule("every: PT1H").next_after(utc(f"2025-01-01 {now}"), utc("2025-01-01 08:00"))

    assert tick == utc(f"2025-01-01 {due}")


@pytest.mark.parametrize("seconds", ["", "0 "])
def test_a_time_that_spring_skips_fires_once(seconds):
    nightly = schedule(f"cron: {seconds}30 2 * * *, timezone: Europe/Paris")

    assert ticks(nightly, "2025-03-29 00:00", 3) == ["29 01:30:00", "30 01:00:00", "31 00:30:00"]


@pytest.mark.parametrize("seconds", ["", "0 "])
def test_a_time_that_autumn_repeats_fires_once(seconds):
    nightly = schedule(f"cron: {seconds}30 2 * * *, timezone: Europe/Paris")

    assert ticks(nightly, "2025-10-25 00:00", 3) == ["25 00:30:00", "26 00:30:00", "27 01:30:00"]


def test_asking_within_the_repeated_hour_does_not_bring_its_tick_back():
    nightly = schedule("cron: 30 2 * * *, timezone: Europe/Paris")

    assert ticks(nightly, "2025-10-26 01:10", 1) == ["27 01:30:00"]


def test_an_hourly_line_keeps_its_pace_through_the_repeated_hour():
    hourly = schedule("cron: 0 * * * *, timezone: Europe/Paris")

    assert ticks(hourly, "2025-10-25 23:30", 3) == ["26 00:00:00", "26 01:00:00", "26 02:00:00"]


def test_a_quartz_line_has_seconds():
    line = schedule("cron: '*/20 * * * * ?'")

    assert ticks(line, "2025-01-01 08:00:20.5", 2) == ["01 08:00:40", "01 08:01:00"]


def test_a_tick_is_in_utc():
    tick = schedule("cron: 0 9 * * *, timezone: Asia/Tokyo").next_after(utc("2025-01-01"), None)

    assert (tick, tick.utcoffset()) == (utc("2025-01-02 00:00"), timedelta(0))


def test_a_schedule_reads_as_words():
    assert str(schedule("every: PT90M")) == "every 1 hour 30 minutes"
    assert str(schedule("cron: 30 9 * * MON")) == "at 09:30 on Monday (UTC)"
