"""The options that choose a period."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from linesvc.config import load_settings
from linesvc.domain.errors import ConfigError
from linesvc.quality.period import parse_period, parse_shift


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --from, --to, --last and --shift. The command gets `settings` and a `period`."""

    @click.option(
        "--from",
        "start",
        metavar="TIME",
        help="Local time: 2026-03-14, '2026-03-14 06:00', or 06:00 for the latest.",
    )
    @click.option("--to", "end", metavar="TIME", help="Likewise. A date includes that whole day.")
    @click.option("--last", metavar="LENGTH", help="Instead of --from: 30m, 8h or 7d.")
    @click.option("--shift", metavar="NAME", help="Instead of times: last, current, or its name.")
    @functools.wraps(command)
    def with_period(
        config_path: Path,
        start: str | None,
        end: str | None,
        last: str | None,
        shift: str | None,
        **others: Any,
    ) -> None:
        settings, now = load_settings(config_path), datetime.now(UTC)
        if shift is None:
            period = parse_period(start, end, last, now)
        elif start or end or last:
            raise ConfigError("give --shift alone, without --from, --to or --last")
        else:
            period = parse_shift(shift, settings.station.shifts, now)
        command(settings=settings, period=period, **others)

    return with_period
