"""`linesvc changes`: who changed what decides a verdict, when and why."""

import click

from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.cli._period import period_options
from linesvc.config import Settings
from linesvc.domain.period import Period
from linesvc.domain.text import printable
from linesvc.quality.record_words import describe_version
from linesvc.records.versions import VersionStore


@click.command()
@_options.config
@period_options
@_options.as_json
def command(settings: Settings, period: Period, as_json: bool) -> None:
    """List each change to what decides a verdict, oldest first: who, when, why and what."""
    changes, troubles = VersionStore(settings.station.data_dir).during(period)
    for change in changes:
        if as_json:
            print_json(
                change.model_dump(mode="json", exclude={"criteria", "trial", "first_number"})
            )
        else:
            for line in (describe_version(change), *(f"  {key}" for key in change.keys)):
                click.echo(printable(line))
    if not changes:
        note("No change is on record for this period.")
    for trouble in troubles:
        note(f"Error: {printable(trouble)}")
    if troubles:
        raise click.exceptions.Exit(1)
