"""Turns what people say of a shift or a period into exact times."""

import re
from datetime import date, datetime, time, timedelta

from linesvc.domain.errors import ConfigError
from linesvc.records.history import Period

_DAY = timedelta(days=1)
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": _DAY}


def parse_period(start: str | None, end: str | None, last: str | None, now: datetime) -> Period:
    """Times without an offset are local. A bare time of day is its latest past occurrence, except
    that an end follows its start: 22:00 to 06:00 is the latest night shift.
    """
    if last and start:
        raise ConfigError("give --last or --from, not both")
    now = _wall(now)
    first = _moment("--from", start, now, None) if start else None
    final = _moment("--to", end, now, first) if end else None
    period = Period(first and first.astimezone(), final and final.astimezone())
    if last:
        return Period((period.end or now.astimezone()) - _length(last), period.end)
    if period.start and period.end and period.start >= period.end:
        raise ConfigError("--to must be later than --from")
    return period


def _wall(moment: datetime) -> datetime:
    """As the plant's clock shows it. Days are added to this, since some have 23 or 25 hours."""
    return moment.astimezone().replace(tzinfo=None)


def _moment(option: str, text: str, now: datetime, after: datetime | None) -> datetime:
    text = re.sub(r"(^| )(\d:)", r"\g<1>0\2", text.strip())
    try:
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
