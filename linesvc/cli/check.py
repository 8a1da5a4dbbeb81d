import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from linesvc.app.checks.item import Item
from linesvc.app.checks.runner import run_checks
from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.config import load_station_config
from linesvc.domain.errors import ConfigError
from linesvc.domain.text import printable


@click.command("check")
@_options.config
@click.option(
    "--picture",
    type=_options.PATH,
    metavar="FILE",
    help="Save a picture of the next tire, and judge its light, focus, color and delay. "
    "Name a .png file, or with several lights a .tif file.",
)
@click.option(
    "--wait-s",
    type=click.IntRange(0, 3600),
    default=30,
    show_default=True,
    help="How long --picture waits for a tire.",
)
@click.option("--barcode", help="Also show what this tire should carry, and the MES's reply.")
@_options.as_json
def command(
    config_path: Path, picture: Path | None, wait_s: int, barcode: str | None, as_json: bool
) -> None:
    """Try every link, and list all that is wrong with its remedy.

    It changes nothing in the PLC.
    """
    config = load_station_config(config_path)
    if picture:
        suffixes = (".png",) if config.strobe.lights == 1 else (".tif", ".tiff")
        if picture.suffix.lower() not in suffixes or not picture.parent.is_dir():
            raise ConfigError(
                f"--picture {picture}: name a {suffixes[0]} file in a folder that exists"
            )
        note(f"Waiting up to {wait_s} s for a tire. The light will flash.")
    items = run_checks(config, picture, wait_s, barcode)
    for item in items:
        if as_json:
            print_json(asdict(item))
        else:
            _show(item)
    failures = [item.device for item in items if not item.ok]
    note(f"Failed: {', '.join(failures)}." if failures else "Every check passed.")
    raise SystemExit(1 if failures else 0)


def _show(item: Item) -> None:
    status = click.style("ok  ", fg="green") if item.ok else click.style("FAIL", fg="red")
    wrapper = textwrap.TextWrapper(84, break_long_words=False, break_on_hyphens=False)
    message = item.message + " (simulated)" * item.simulated
    lines = [line for part in message.split("\n") for line in wrapper.wrap(printable(part))]
    click.echo(f"{status}  {item.device:<9} " + f"\n{'':16}".join(lines))
