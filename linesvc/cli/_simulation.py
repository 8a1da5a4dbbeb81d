"""What `sim` and `demo` share."""

import click

from linesvc.domain.errors import ConfigError
from sim.camera.shim import genicam_available

POOL_SIZE = 30
INTERVAL_MS = click.FloatRange(100, 60_000)

seed = click.option(
    "--seed", type=click.IntRange(0), default=1, show_default=True, help="Picks the tires."
)
camera = click.option(
    "--camera",
    type=click.Choice(["genicam", "direct"]),
    help="The simulated camera's face. Default: genicam if there is a C compiler.",
)


def pick_camera(asked: str | None) -> str:
    if asked != "direct" and genicam_available():
        return "genicam"
    if asked == "genicam":
        raise ConfigError("--camera genicam needs a C compiler; install one or use --camera direct")
    return "direct"
