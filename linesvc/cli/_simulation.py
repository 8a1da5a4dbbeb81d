"""What `sim`, `demo` and `run --simulate` share."""

from collections.abc import Iterable

import click

from linesvc.cli import _options
from linesvc.domain.burst import BURST_LIGHTS
from linesvc.domain.errors import ConfigError
from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.recipe import Shape
from sim.camera.shim import genicam_available
from sim.line import Pace
from sim.plc.wirings import WIRINGS

_POOL_SIZE = 30
_BURST_POOL_SIZE = 10  # Each shot takes as long to render, and as much memory, as a whole tire.
_BURST_DELAY_MS = 250  # Its last shot then comes when one picture does, at the latest.
INTERVAL_MS = _options.FiniteRange(100, 60_000)

seed = click.option(
    "--seed", type=click.IntRange(0), default=1, show_default=True, help="Picks the tires."
)
camera = click.option(
    "--camera",
    type=click.Choice(["genicam", "direct"]),
    help="The simulated camera's face. Default: genicam if there is a C compiler.",
)
wiring = click.option(
    "--wiring",
    type=click.Choice(list(WIRINGS), case_sensitive=False),
    default="function-block",
    show_default=True,
    callback=lambda _context, _option, name: WIRINGS[name],
    help="How the station is wired to the PLC.",
)
lights = click.option(
    "--lights",
    type=click.Choice([1, *BURST_LIGHTS]),
    default=1,
    show_default=True,
    help="With 3 or 4, each tire has a shot under each light.",
)
expect = click.option(
    "--expect",
    type=(str, click.Choice([each.value for each in Shape if each is not Shape.UNKNOWN], False)),
    multiple=True,
    metavar="COLOR SHAPE",
    help="A mark that the simulated MES expects on every tire. Repeat it for each mark.",
)


def pace(interval_ms: float, lights: int) -> Pace:
    return Pace(interval_ms) if lights == 1 else Pace(interval_ms, _BURST_DELAY_MS)


def pool_size(lights: int) -> int:
    return _POOL_SIZE if lights == 1 else _BURST_POOL_SIZE


def expected_marks(pairs: Iterable[tuple[str, str]]) -> tuple[ExpectedMark, ...]:
    return tuple(ExpectedMark(color.lower(), Shape(shape)) for color, shape in pairs)


def pick_camera(asked: str | None) -> str:
    if asked != "direct" and genicam_available():
        return "genicam"
    if asked == "genicam":
        raise ConfigError("--camera genicam needs a C compiler; install one or use --camera direct")
    return "direct"
