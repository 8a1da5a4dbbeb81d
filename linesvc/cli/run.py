import re
import sys
from pathlib import Path

import click

from linesvc.app.rewriting import settle
from linesvc.app.service import Swaps, run_service
from linesvc.cli import _options, _simulation
from linesvc.cli._signals import stop_requested
from linesvc.config import load_station_config
from linesvc.domain.errors import ConfigError

_DEVICES = ("camera", "strobe", "plc", "mes")


def _devices(words: list[str]) -> list[str]:
    """Named by repeating the option, or after it with commas or spaces between."""
    named = set(re.split(r"\s*,\s*|\s+", ",".join(words).lower())) if words else set()
    for word in sorted(named - set(_DEVICES)):
        raise ConfigError(f"--simulate {word!r}: choose from {', '.join(_DEVICES)}")
    return [device for device in _DEVICES if device in named]


@click.command("run", context_settings={"allow_extra_args": True})
@_options.config
@click.option(
    "--simulate",
    multiple=True,
    metavar="DEVICE",
    help="Swap camera, strobe, plc or mes, or several, for a simulator in this run.",
)
@_simulation.expect
@click.option("--barcode", multiple=True, help="A code for the simulated PLC's tires to carry.")
@click.option(
    "--interval-ms",
    type=_simulation.INTERVAL_MS,
    help="How often the simulated PLC reports a tire. Default: twice timing.deadline_ms.",
)
@click.pass_context
def command(
    ctx: click.Context,
    config_path: Path,
    simulate: tuple[str, ...],
    expect: tuple[tuple[str, str], ...],
    barcode: tuple[str, ...],
    interval_ms: float | None,
) -> None:
    """Run the service: inspect every tire until stopped."""
    if ctx.args and not simulate:
        raise click.UsageError(f"Got unexpected extra argument ({ctx.args[0]})")
    devices = _devices([*simulate, *ctx.args])
    if expect and "mes" not in devices:
        raise ConfigError("--expect goes with --simulate mes")
    if (barcode or interval_ms) and "plc" not in devices:
        raise ConfigError("--barcode and --interval-ms go with --simulate plc")
    stopping = stop_requested()
    settle(config_path, click.echo)
    config = load_station_config(config_path)
    # Unbuffered: Python cannot exit while a thread holds the buffer's lock on a blocked pipe.
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as console:
        if not devices:
            run_service(config, console.write, stopping)
            return

        from linesvc.app.swap import Swap  # A real line never loads the simulators.

        with Swap(config, devices) as swap:
            interval_s = (interval_ms or 2 * config.timing.deadline_ms) / 1000
            swap.start(_simulation.expected_marks(expect), barcode, interval_s)
            click.echo(f"Simulating: {', '.join(devices)}. Every result is flagged.")
            for note in swap.notes:
                click.echo(note)
            swaps = Swaps(config, swap.overhear, stand_in_plc="plc" in devices)
            run_service(swap.config, console.write, stopping, swaps)
