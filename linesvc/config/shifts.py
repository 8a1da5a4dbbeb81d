"""The [station.shifts] table: when each of the plant's shifts begins."""

from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field


def _as_typed(start: object) -> object:
    """People write 6:00 and 24:00. A bare 6 would be read as six seconds past midnight."""
    if isinstance(start, str):
        return "00:00" if start.strip() == "24:00" else start.strip().zfill(len("06:00"))
    if not isinstance(start, time):
        raise ValueError('write a time of day, such as "06:00"')
    return start


def _one_at_a_time(shifts: dict[str, time]) -> dict[str, time]:
    if any(start.tzinfo for start in shifts.values()):
        raise ValueError("write local times, without a time zone")
    if len(set(shifts.values())) < len(shifts):
        raise ValueError("two shifts begin at the same time")
    if {"last", "current"} & {name.casefold() for name in shifts}:
        raise ValueError("'last' and 'current' cannot name a shift: --shift gives them a meaning")
    return shifts


Shifts = Annotated[
    dict[
        Annotated[str, Field(min_length=1, max_length=32)],
        Annotated[time, BeforeValidator(_as_typed)],
    ],
    AfterValidator(_one_at_a_time),
]
