import time
from datetime import datetime

import pytest

from linesvc.domain.errors import ConfigError
from linesvc.quality.period import parse_period

NOW = datetime(2026, 3, 14, 7, 30).astimezone()


@pytest.mark.parametrize(
    ("given", "start", "end"),
    [
        ((None, None, None), None, None),
        (("22:00", "6:00", None), "13 22:00", "14 06:00"),
        (("06:00", "14:00", None), "14 06:00", "14 14:00"),
        (("2026-03-10 22:00", "06:00", None), "10 22:00", "11 06:00"),
        (("2026-03-10", "2026-03-10", None), "10 00:00", "11 00:00"),
        ((None, None, "8h"), "13 23:30", None),
        ((None, "06:00", "8h"), "13 22:00", "14 06:00"),
    ],
)
def test_periods_as_a_shift_leader_says_them(given, start, end):
    period = parse_period(*given, NOW)
    assert [at and f"{at:%d %H:%M}" for at in (period.start, period.end)] == [start, end]


@pytest.mark.parametrize(
    "given",
    [
        ("01/02/2026", None, None),
        ("25:00", None, None),
        ("0001-01-01", None, None),
        ("2026-03-02", "2026-03-01 12:00", None),
        (None, None, "8"),
        ("06:00", None, "8h"),
    ],
)
def test_a_doubtful_period_is_refused(given):
    with pytest.raises(ConfigError):
        parse_period(*given, NOW)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")
def test_the_night_when_the_clocks_go_back_has_nine_hours(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        period = parse_period("2026-10-24 22:00", "06:00", None, NOW)
    time.tzset()
    assert (period.end - period.start).total_seconds() == 9 * 3600
