from pathlib import Path

import click

from linesvc.cli import _options
from sim.faults import SimFault
from sim.folder import SimFolder

_NAMES = click.Choice([fault.value for fault in SimFault], case_sensitive=False)


@click.command("fault")
@click.argument("name", type=_NAMES, required=False, metavar="[NAME]")
@click.argument("on", type=bool, default=True, metavar="[on|off]")
@click.option("--data-dir", type=_options.PATH, default="linesvc-sim", show_default=True)
def command(name: str | None, on: bool, data_dir: Path) -> None:
    """Switch a fault of a running 'linesvc sim' on or off. With no name, list them all."""
    folder = SimFolder(data_dir)
    if name:
        folder.switch(SimFault(name), on)
    switched_on = folder.switched_on()
    for fault in [SimFault(name)] if name else SimFault:
        click.echo(f"{fault:<26}{'ON' if fault in switched_on else 'off'}")
