"""The options that choose a period."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import click

from linesvc.quality.period import parse_period


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --from, --to and --last, and hand the command their meaning as `period`."""

    @click.option(
        "--from",
        "start",
        metavar="TIME",
        help="Local time: 2026-03-14, '2026-03-14 06:00', or 06:00 for the latest.",
    )
    @click.option("--to", "end", metavar="TIME", help="Likewise. A date includes that whole day.")
    @click.option("--last", metavar="LENGTH", help="Instead of --from: 30m, 8h or 7d.")
    @functools.wraps(command)
    def with_period(start: str | None, end: str | None, last: str | None, **others: Any) -> None:
        command(period=parse_period(start, end, last, datetime.now(UTC)), **others)

    return with_period
