from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import note
from linesvc.cli._period import period_options
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.period import Period
from linesvc.files.atomic import replacing
from linesvc.quality.export import EXCEL_ROWS, write_csv
from linesvc.records.history import open_history


@click.command()
@_options.config
@click.option("--out", type=_options.PATH, required=True, help="The CSV file to write.")
@_options.product
@period_options
@click.option(
    "--separator",
    type=click.Choice([",", ";"]),
    default=",",
    help="';' suits an Excel that writes decimals with a comma.",
)
def command(
    settings: Settings, out: Path, product: str | None, period: Period, separator: str
) -> None:
    """Write records as a CSV file for Excel: all of them, unless a period is given."""
    if out.suffix.lower() not in (".csv", ".txt"):
        raise ConfigError(f"--out {out}: the name must end in .csv")
    with (
        open_history(settings.station.data_dir) as history,
        replacing(out) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        rows = write_csv(history.during(period, product), file, separator)
    click.echo(f"Wrote {rows:,} records to {out}")
    if rows > EXCEL_ROWS:
        note(f"Excel opens only the first {EXCEL_ROWS:,}; choose a shorter period for it.")
    name_damage(history.damage)
