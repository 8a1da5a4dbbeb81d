import time
from datetime import datetime
from datetime import time as clock

import pytest

from linesvc.domain.errors import ConfigError
from linesvc.quality.period import parse_period, parse_shift
from tests.quality.samples import Site

NOW = datetime(2026, 3, 14, 7, 30).astimezone()


@pytest.mark.parametrize(
    ("given", "start", "end"),
    [
        ((None, None, None), None, None),
        (("22:00", "6:00", None), "13 22:00", "14 06:00"),
        (("06:00", "14:00", None), "14 06:00", "14 14:00"),
        (("2026-03-10 22:00", "06:00", None), "10 22:00", "11 06:00"),
        (("2026-03-10", "2026-03-10", None), "10 00:00", "11 00:00"),
        ((None, None, "8h"), "13 23:30", "14 07:30"),
        (("06:00", None, None), "14 06:00", "14 07:30"),
        (("16:00", "24:00", None), "13 16:00", "14 00:00"),
        ((None, "24:00", None), None, "15 00:00"),
        (("2026-03-10 16:00", "2026-03-11 24:00", None), "10 16:00", "12 00:00"),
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
        (None, "24:01", None),
        (None, "9999-12-31 24:00", None),
        ("0001-01-01", None, None),
        ("2026-03-02", "2026-03-01 12:00", None),
        (None, None, "8"),
        ("06:00", None, "8h"),
    ],
)
def test_a_doubtful_period_is_refused(given):
    with pytest.raises(ConfigError):
        parse_period(*given, NOW)


@pytest.mark.parametrize(
    ("which", "shift"),
    [
        ("current", "early 14 06:00 14 14:00"),
        ("last", "Night 13 22:00 14 06:00"),
        (" LATE", "late 13 14:00 13 22:00"),
        ("early", "early 14 06:00 14 14:00"),
    ],
)
def test_shifts_as_the_config_names_them(tmp_path, which, shift):
    site = Site(tmp_path, 'station.shifts = {Night = 22:00:00, early = "6:00", late = "14:00"}')
    period = parse_shift(which, site.settings.station.shifts, NOW)
    assert f"{period.shift} {period.start:%d %H:%M} {period.end:%d %H:%M}" == shift


@pytest.mark.parametrize(
    "table", ["{}", "{a = 6}", '{a = "6"}', '{a = "6:00", b = "06:00"}', '{last = "06:00"}']
)
def test_doubtful_shifts_are_refused(tmp_path, table):
    with pytest.raises(ConfigError, match="shifts"):
        parse_shift(
            "last", Site(tmp_path, f"station.shifts = {table}").settings.station.shifts, NOW
        )


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")
def test_the_night_when_the_clocks_go_back_has_nine_hours(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        period = parse_period("2026-10-24 22:00", "06:00", None, NOW)
        night = parse_shift("last", {"day": clock(6), "night": clock(22)}, period.end)
    time.tzset()
    assert (night.start, night.end) == (period.start, period.end)
    assert (period.end - period.start).total_seconds() == 9 * 3600
