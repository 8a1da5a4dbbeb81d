"""`linesvc setup`: the pages that commission a station, and tend its molds and repairs."""

import time
from pathlib import Path

import click

from linesvc.app.rewriting import settle
from linesvc.cli import _options
from linesvc.cli._priority import give_way
from linesvc.cli._signals import stop_requested
from linesvc.domain.errors import ConfigError
from linesvc.files.scratch import scratch_folder
from linesvc.setup.desk import Desk
from linesvc.setup.site import make_setup_app
from linesvc.setup.station_files import StationFiles
from linesvc.setup.survey import Survey
from linesvc.web.server import Server

# Whoever reaches these pages can rewrite the config, which no password for viewing should allow.
_HOST = "127.0.0.1"
_LARGEST_FORM_BYTES = 400_000


@click.command()
@click.option(
    "--config",
    "config_path",
    type=_options.PATH,
    default="linesvc.toml",
    show_default=True,
    help="The config file. It is made if there is none.",
)
@click.option("--by", default="", metavar="NAME", help="Who makes the changes; else the page asks.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8082,
    show_default=True,
    help="On this PC only. 0 picks a free one.",
)
def command(config_path: Path, by: str, port: int) -> None:
    """Set a station up in a browser, and tend its molds and repairs. The service may be running."""
    if not config_path.parent.is_dir():
        raise ConfigError(f"{config_path.parent}: there is no such folder")
    stopping = stop_requested()
    settle(config_path, click.echo)
    give_way()
    files = StationFiles(config_path)
    with scratch_folder() as scratch:
        desk = Desk(files, Survey(files, scratch))
        app = make_setup_app(desk, " ".join(by.split()), scratch)
        with Server(app, _HOST, port, 1, _LARGEST_FORM_BYTES) as server:
            click.echo(f"Open {server.url} in a browser on this PC. Ctrl+C stops.")
            while not stopping():
                time.sleep(0.1)
        if desk.jobs.busy:
            click.echo("Waiting for the change that is under way.")
        desk.jobs.wait()
        desk.viewfinder.close()
