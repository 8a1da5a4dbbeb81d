"""Turns what people say of a shift or a period into exact times."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from linesvc.domain.errors import ConfigError
from linesvc.domain.period import Period, recent_shifts

_DAY = timedelta(days=1)
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": _DAY}


def parse_period(start: str | None, end: str | None, last: str | None, now: datetime) -> Period:
    """Times without an offset are local. A bare time of day is its latest past occurrence, except
    that an end follows its start: 22:00 to 06:00 is the latest night shift. 24:00 ends the
    day of the start, or today.

    A period with a start and no end ends now, so records from a clock that was ahead stay out.
    """
    if last and start:
        raise ConfigError("give --last or --from, not both")
    first = _moment("--from", start, _wall(now), None) if start else None
    final = _moment("--to", end, _wall(now), first) if end else None
    period = Period(first and first.astimezone(), final and final.astimezone())
    if last:
        until = period.end or now
        return Period((until - _length(last)).astimezone(), until.astimezone())
    if period.start and period.end is None:
        return Period(period.start, max(period.start, now))
    if period.start and period.end and period.start >= period.end:
        raise ConfigError("--to must be later than --from")
    return period


def parse_shift(which: str, starts: Mapping[str, time], now: datetime) -> Period:
    """`which` is current, last, or a name, for the latest shift of that name that has begun."""
    if not starts:
        raise ConfigError('--shift: name the shifts in [station.shifts], as in early = "06:00"')
    shifts = list(recent_shifts(starts, now))
    choices = {str(shift.shift).casefold(): shift for shift in reversed(shifts)}
    choices |= {"current": shifts[0], "last": shifts[1]}
    try:
        return choices[which.strip().casefold()]
    except KeyError:
        raise ConfigError(f"--shift {which!r}: write last, current, {', '.join(starts)}") from None


def _wall(moment: datetime) -> datetime:
    """As the plant's clock shows it. Days are added to this, since some have 23 or 25 hours."""
    return moment.astimezone().replace(tzinfo=None)


def _moment(option: str, text: str, now: datetime, after: datetime | None) -> datetime:
    text = re.sub(r"(^| )(\d:)", r"\g<1>0\2", text.strip())
    try:
        if midnight := re.fullmatch(r"(?:(.+)[ T])?24:00(:00)?", text):
            day = date.fromisoformat(midnight[1]) if midnight[1] else _wall(after or now).date()
            return _moment("--to", day.isoformat(), now, None)
        if re.fullmatch(r"\d\d:\d\d(:\d\d)?", text):
            since = _wall(after) if after else now - _DAY
            moment = datetime.combine(since.date(), time.fromisoformat(text))
            return moment if moment > since else moment + _DAY
        if not re.match(r"(19[7-9]\d|2\d\d\d)-\d\d-\d\d", text):
            raise ValueError
        if len(text) == len("2026-03-14") and option == "--to":
            return datetime.combine(date.fromisoformat(text) + _DAY, time())
        return datetime.fromisoformat(text)
    except ValueError:
        raise ConfigError(
            f"{option} {text!r}: write a time as 2026-03-14, '2026-03-14 06:00' or 06:00"
        ) from None


def _length(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([mhd])", text.strip().lower())
    if not match or not float(match[1]):
        raise ConfigError(f"--last {text!r}: write a length as 30m, 8h or 7d")
    return float(match[1]) * _UNITS[match[2]]
