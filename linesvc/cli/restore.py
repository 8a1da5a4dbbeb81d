from pathlib import Path

import click

from linesvc.app.backup import restore
from linesvc.cli import _options


@click.command("restore")
@click.argument("archive", type=_options.PATH, metavar="FILE.zip")
@click.option(
    "--config", "config_path", type=_options.PATH, required=True, help="Where the config file goes."
)
def command(archive: Path, config_path: Path) -> None:
    """Put a backup back, keeping any newer records. Stop the service first."""
    for line in restore(archive, config_path):
        click.echo(line)
    click.echo(
        f"Next, put back any token or password, and run: linesvc check --config {config_path}"
    )
