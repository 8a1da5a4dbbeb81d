from pathlib import Path

import click

from linesvc.app.backup import back_up
from linesvc.cli import _options
from linesvc.domain.errors import ConfigError
from linesvc.files.atomic import unused_name


@click.command("backup")
@click.argument("archive", type=_options.PATH, metavar="FILE.zip|FOLDER")
@_options.config
def command(archive: Path, config_path: Path) -> None:
    """Save the records, recipe, model and config in one file. The service may be running."""
    if archive.is_dir():
        archive = unused_name(archive / "linesvc.zip")
    elif archive.suffix.lower() != ".zip":
        raise ConfigError(f"{archive}: name a .zip file, or a folder that exists")
    for path in back_up(config_path, archive):
        click.echo(f"Saved {path}")
    click.echo(f"Wrote {archive}. It holds no pictures, and no token or password.")
