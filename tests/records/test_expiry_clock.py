from datetime import UTC, datetime, timedelta

from linesvc.domain import faults
from linesvc.records.expiry_clock import ExpiryClock

HOUR, DAY, DECADE = timedelta(hours=1), timedelta(days=1), timedelta(days=3650)
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def run(root, start, hours):
    """One life of the service. Returns the time by which it last swept, and its warning."""
    clock = ExpiryClock(root, start)
    times = [clock.follow(start + hour * HOUR) for hour in range(hours + 1)]
    clock.save()
    return times[-1], clock.warning and clock.warning.fault


def test_a_day_spent_years_ahead_or_behind_expires_nothing_and_warns(tmp_path):
    assert run(tmp_path, NOW, 24) == (NOW + DAY, None)
    assert run(tmp_path, NOW + DECADE, 24) == (NOW + DAY, faults.CLOCK_JUMPED)
    assert run(tmp_path, NOW - DECADE, 1)[1] == faults.CLOCK_JUMPED
    assert run(tmp_path, NOW + 2 * DAY, 48) == (NOW + 4 * DAY, None)


def test_a_weekend_is_no_jump_and_a_long_shutdown_is_caught_up_with(tmp_path):
    run(tmp_path, NOW, 0)
    assert run(tmp_path, NOW + 3 * DAY, 0) == (NOW + 3 * DAY, None)
    trusted, warning = run(tmp_path, NOW + 33 * DAY, 24 * 4)
    assert (trusted < NOW + 6 * DAY, warning) == (True, None)
    assert run(tmp_path, NOW + 37 * DAY, 24 * 40) == (NOW + 77 * DAY, None)


def test_with_no_memory_the_last_picture_says_what_day_it_was(tmp_path):
    (tmp_path / "tires" / "2026-01-01").mkdir(parents=True)
    assert run(tmp_path, datetime.now(UTC) + DECADE, 1)[1] == faults.CLOCK_JUMPED
