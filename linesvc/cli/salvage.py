from pathlib import Path

import click

from linesvc.app.lock import only_copy
from linesvc.cli import _options
from linesvc.config import load_settings
from linesvc.domain.errors import InputError
from linesvc.records.database import database_path, has_records
from linesvc.records.live import damage_in, rebuild
from linesvc.records.replacement import install


@click.command("salvage")
@_options.config
def command(config_path: Path) -> None:
    """Rebuild a damaged records file from all that can be read. Stop the service first."""
    settings = load_settings(config_path)
    data_dir = settings.station.data_dir
    if not has_records(data_dir):
        raise InputError(f"{database_path(data_dir)}: no records here; check station.data_dir")
    with only_copy(data_dir):
        install(data_dir)
        if damage := damage_in(data_dir):
            click.echo(f"Damaged: {damage}.")
            click.echo(f"Rebuilt: {rebuild(data_dir, settings.destinations)}.")
        else:
            click.echo(f"{database_path(data_dir)} is sound. Nothing was changed.")
