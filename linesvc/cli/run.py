import sys
from pathlib import Path

import click

from linesvc.app.service import run_service
from linesvc.cli import _options
from linesvc.cli._signals import stop_requested
from linesvc.config import load_station_config


@click.command("run")
@_options.config
def command(config_path: Path) -> None:
    """Run the service: inspect every tire until stopped."""
    stopping = stop_requested()
    # Unbuffered: Python cannot exit while a thread holds the buffer's lock on a blocked pipe.
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as console:
        run_service(load_station_config(config_path), console.write, stopping)
